"""What loading an encoder runs, sends and shows. The hub is a server of the test's own."""

import hashlib
import json
import os
import subprocess
import sys
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from threading import Thread

import pytest

from headstart import InputError
from headstart.encoding.vectors import images, pretrained

PIXELS = {"image_mean": [0.5] * 3, "image_std": [0.5] * 3, "size": 8}
LOAD = """
import sys, torch
from headstart.encoding.vectors import images, pretrained
sys.stderr.isatty = lambda: True
images._shared(*pretrained.locate("some/encoder", "images"), torch.device("cpu"))
"""


@pytest.fixture
def hub(tmp_path):
    """Serves a small vision model. Gives the environment that leads there, and the requests."""
    from transformers import ViTConfig, ViTModel

    sizes = {"hidden_size": 8, "intermediate_size": 8, "image_size": 8, "patch_size": 4}
    config = ViTConfig(num_hidden_layers=1, num_attention_heads=1, **sizes)
    ViTModel(config).save_pretrained(folder := tmp_path / "served")
    (folder / "preprocessor_config.json").write_text(json.dumps(PIXELS))
    files = {path.name: path.read_bytes() for path in folder.iterdir()}
    requests = []

    class Hub(BaseHTTPRequestHandler):
        def do_HEAD(self):
            requests.append(self.path)
            content = files.get(self.path.rpartition("/")[2])
            self.send_response(200 if content else 404)
            self.send_header("X-Repo-Commit", "a" * 40)
            self.send_header("X-Error-Code", "" if content else "EntryNotFound")
            self.send_header("ETag", hashlib.sha1(content or b"").hexdigest())
            self.send_header("Content-Length", str(len(content or b"")))
            self.end_headers()
            return content or b""

        def do_GET(self):
            self.wfile.write(self.do_HEAD())

        def log_message(self, *arguments):
            pass

    with ThreadingHTTPServer(("127.0.0.1", 0), Hub) as server:
        Thread(target=server.serve_forever, daemon=True).start()
        own = {name: x for name, x in os.environ.items() if not name.startswith("HF_")}
        address = f"http://127.0.0.1:{server.server_port}"
        yield own | {"HF_ENDPOINT": address, "HF_HOME": str(tmp_path / "home")}, requests
        server.shutdown()


def test_a_download_shows_a_bar_and_the_next_run_sends_nothing(hub):
    environment, requests = hub

    def run():
        command = [sys.executable, "-c", LOAD]
        done = subprocess.run(command, env=environment, capture_output=True, check=False)
        assert done.returncode == 0, done.stderr
        return done.stderr.decode()

    assert "model.safetensors: 100%" in run()
    requests.clear()
    assert (run(), requests) == ("", [])


def test_a_picture_encoder_s_own_code_is_neither_offered_nor_run(tmp_path, monkeypatch):
    own = {"AutoConfig": "own.Config", "AutoModel": "own.Model"}
    (tmp_path / "config.json").write_text(json.dumps({"model_type": "own", "auto_map": own}))
    (tmp_path / "preprocessor_config.json").write_text(json.dumps(PIXELS))
    (tmp_path / "own.py").write_text("")
    questions = []
    monkeypatch.setattr("builtins.input", lambda question: questions.append(question) or "no")
    with pytest.raises(InputError, match="custom code"):
        pretrained.load(*pretrained.locate(str(tmp_path), "images"), "images", images._VisionModel)
    assert not questions
