"""The package as a user installs it, away from the checkout."""

import shutil
import subprocess
import sys
from pathlib import Path

ROOT = Path(__file__).parents[2]
PIP = sys.executable, "-m", "pip"
OFFLINE = "--no-deps", "--no-build-isolation", "--no-index", "--quiet"


def run(*command):
    done = subprocess.run(list(map(str, command)), capture_output=True, text=True)
    assert done.returncode == 0, done.stderr
    return done.stdout


def files(folder):
    found = (x for x in folder.rglob("*") if x.is_file() and "__pycache__" not in x.parts)
    return {path.relative_to(folder): path.read_bytes() for path in found}


def test_a_wheel_and_a_git_url_give_the_whole_package_and_it_runs(
    tmp_path, monkeypatch, scattered, serve
):
    monkeypatch.chdir(tmp_path)
    shutil.copytree(ROOT / "src", "repository/src")
    for name in ("pyproject.toml", "README.md", "LICENSE", ".gitignore"):
        shutil.copy(ROOT / name, "repository")
    git = "git", "-C", "repository", "-c", "user.name=test", "-c", "user.email=test@example.org"
    for words in (["init"], ["add", "."], ["commit", "--no-gpg-sign", "--no-verify", "-m", "All"]):
        run(*git, *words)
    run(*PIP, "wheel", *OFFLINE, "./repository")
    sources = {"wheel": next(Path().glob("*.whl")), "git": f"git+{tmp_path.as_uri()}/repository"}
    for folder, source in sources.items():
        run(*PIP, "install", *OFFLINE, "--no-compile", "--target", folder, source)
        assert files(Path(folder, "headstart")) == files(ROOT / "src" / "headstart")

    monkeypatch.setenv("PYTHONPATH", str(tmp_path / "wheel"))
    where = run(sys.executable, "-c", "import headstart; print(headstart.__file__)")
    assert Path(where.strip()).is_relative_to(tmp_path)
    scattered.to_csv("fruit.csv", index=False)
    script, options = shutil.which("headstart", path="wheel/bin"), ("--start", "logistic")
    printed = run(script, "label", "fruit.csv", "--target", "kind", "--report", "r.html", *options)
    assert "Next:" in printed and "<h1>" in Path("r.html").read_text("utf-8")
    page = serve("fruit.csv", "--target", "kind", *options)
    assert page.request("/static/main.js").status == 200
    assert page.call("state")["job"]["labeled"] == 32
