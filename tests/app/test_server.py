"""The real server: who may use it, how it fails to start, and a kill."""

import http.client
import os
import socket
from io import BytesIO
from threading import Thread

import pandas as pd
import pytest
from PIL import Image

from headstart.app import open_file
from headstart.workflows.store import row_ids
from tests.pages import Server, wait_until
from tests.texts import write_pictures


@pytest.fixture
def headstart(headstart, monkeypatch):
    """A command that is wrongly not refused must fail its test, and not serve for ever."""
    monkeypatch.setattr("headstart.app.server.serve", lambda *arguments: None)
    return headstart


@pytest.fixture(scope="module")
def server(tmp_path_factory):
    folder = tmp_path_factory.mktemp("pictures")
    names = write_pictures(folder, 31)[0][:30]
    (folder / "secret.txt").write_text("a secret")
    names[1:3] = ["secret.txt", "absent.png"]
    table = pd.DataFrame(
        {"photo": names, "note": ["30.png", "other"] * 15, "size": range(0, 90, 3)}
    )
    table.to_csv(folder / "table.csv", index=False)
    server = Server(folder / "table.csv", "--target", "kind", "--ignore", "photo")
    yield server
    assert "Traceback" not in server.stop()
    assert server.process.returncode == 0
    assert sorted(path.name for path in folder.glob("*table*")) == [
        "table.csv",
        "table.csv.headstart.db",
    ]


def test_only_her_browser_is_answered(server):
    assert server.url.startswith("http://127.0.0.1:")
    bearer, own = {"Authorization": f"Bearer {server.token}"}, f"localhost:{server.port}"
    for path in ("/", "/api/state", "/picture?row=0&column=photo", "/saved/out", "/?token=%C3%A9"):
        assert server.request(path).status == 403
        assert server.request(path, Authorization="Bearer wrong").status == 403
    assert server.request("/api/state", Host=own, Origin=f"http://{own}", **bearer).status == 200
    assert server.request("/api/state", Host=f"site.test:{server.port}", **bearer).status == 403
    for origin in ("http://site.test", "null", "http://127.0.0.1:1"):
        assert server.request("/api/next", {}, Origin=origin, **bearer).status == 403
    assert server.request(f"/api/next?token={server.token}", {}).status == 403
    assert server.request("/static/../server.py").status == 404

    policy = server.request(f"/?token={server.token}").getheader("Content-Security-Policy")
    assert policy.startswith("default-src 'none'") and "unsafe" not in policy and "*" not in policy


def test_only_pictures_that_her_table_names_are_served(server):
    def picture(row, column="photo"):
        return server.request(f"/picture?token={server.token}&row={row}&column={column}")

    assert Image.open(BytesIO(picture(0).content)).size == (48, 48)
    refused = [
        picture(1),
        picture(2),
        picture(30),
        picture(-1),
        picture("30.png"),
        picture(0, "note"),
    ]
    assert {(x.status, b"a secret" in x.content) for x in refused} == {(404, False)}


@pytest.mark.parametrize(
    "changes", [{"rows": [999]}, {"rows": [2**70]}, {"rows": "0"}, {"label": 3}, {"key": "old"}]
)
def test_a_wrong_request_is_refused_and_changes_nothing(server, changes):
    key = server.call("state")["job"]["key"]
    body = {"key": key, "tab": "t", "rows": [0], "label": "a", "seen": 0} | changes
    assert server.request("/api/label", body, Authorization=f"Bearer {server.token}").status == 400
    assert server.call("state")["job"]["labeled"] == 0


def test_every_acknowledged_label_outlasts_a_kill(serve, whole, tmp_path):
    table = pd.concat([whole.drop(columns="kind")] * 30, ignore_index=True)
    table.to_csv(path := tmp_path / "fruit.csv", index=False)
    before, acknowledged = path.read_bytes(), {}

    def keep_labeling(server, key, rows):
        for row in rows:
            body = {
                "key": key,
                "tab": str(rows[0]),
                "rows": [row],
                "label": f"c{row % 7}",
                "seen": 0,
            }
            try:
                server.call("label", body)
            except (OSError, http.client.HTTPException):
                return
            acknowledged[row] = body["label"]

    for turn in (0, 1):
        server = serve(path, "--target", "kind")
        key = server.call("state")["job"]["key"]
        shares = [range(3 * turn + i, len(table), 6) for i in range(3)]
        tabs = [Thread(target=keep_labeling, args=(server, key, rows)) for rows in shares]
        enough = len(acknowledged) + 60
        for tab in tabs:
            tab.start()
        wait_until(lambda enough=enough: len(acknowledged) >= enough)
        assert all(tab.is_alive() for tab in tabs)
        server.process.kill()
        for tab in tabs:
            tab.join()
        server.stop()

    server, rows = serve(path), sorted(acknowledged)
    parts = (server.call("rows", {"rows": rows[i : i + 500]}) for i in range(0, len(rows), 500))
    assert {row["row"]: row["label"] for part in parts for row in part} == acknowledged
    assert path.read_bytes() == before


def test_a_port_in_use_gets_one_line(headstart, fruit):
    fruit.to_csv("fruit.csv")
    with socket.create_server(("127.0.0.1", 0)) as taken:
        port = taken.getsockname()[1]
        assert f"Port {port} is in use" in headstart("open", "fruit.csv", "--port", port).error


def test_what_cannot_be_opened_gets_one_line_and_leaves_nothing(
    headstart, fruit, tmp_path, monkeypatch
):
    fruit.to_csv("fruit.csv", index=False)
    (tmp_path / "broken.xlsx").write_text("no workbook")
    assert "No such file" in headstart("open", "absent.csv").error
    assert "not a workbook" in headstart("open", "broken.xlsx").error
    assert "Did you mean 'kind'" in headstart("open", "fruit.csv", "--target", "kinds").error
    assert "--ignore 'x'" in headstart("open", "fruit.csv", "--ignore", "x").error
    assert "--text 'x'" in headstart("open", "fruit.csv", "--text", "x").error
    for module in (open_file, row_ids):
        monkeypatch.setattr(module, "MAX_ROWS", 100)
    assert "at most 100 rows" in headstart("open", "fruit.csv").error
    assert sorted(os.listdir()) == ["broken.xlsx", "fruit.csv"]  # noqa: PTH208


def test_a_read_only_folder_gets_one_line(headstart, fruit, monkeypatch):
    def refuse(*arguments):
        raise PermissionError(13, "Permission denied")

    fruit.to_csv("fruit.csv")
    monkeypatch.setattr("os.mkdir", refuse)  # no mode stops an administrator
    error = headstart("open", "fruit.csv").error
    assert "fruit.csv.headstart.db cannot be written: Permission denied" in error


def test_a_file_is_open_only_once(headstart, open_tab, fruit):
    fruit.to_csv("fruit.csv")
    tab = open_tab("fruit.csv")
    assert "open already" in headstart("open", "fruit.csv").error
    assert tab.label(40, "fig")["changed"] == 1
