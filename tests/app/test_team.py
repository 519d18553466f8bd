import http.client
import json
import ssl
import subprocess
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from threading import Event
from urllib.parse import urlsplit

import pytest

from headstart.app import next_row
from headstart.app.guard import GUEST_PATHS
from headstart.app.views import ROUTES
from headstart.app.views.team import team as team_view
from headstart.labeling import slips
from headstart.workflows.store.database import Store
from tests.pages import Guest, wait_until

NAMES = [f"P{i}" for i in range(10)]
QUICK = "--target=kind", "--start=logistic", "--classes=apple,pear"


@pytest.fixture
def working(open_tab, blurred):
    """The host's tab, and those of Ana and Ben."""
    blurred.drop(columns="kind").to_csv("fruit.csv", index=False)
    host = open_tab("fruit.csv", learn=True, classes=["apple,pear"])
    host.workspace.team.invite(["Ana", "Ben"])
    return host, Guest(host.workspace, "Ana"), Guest(host.workspace, "Ben")


@pytest.mark.parametrize("accuracy", [None, 0.9])
def test_nobody_gets_anothers_row_but_for_a_blind_overlap(working, blurred, accuracy):
    host, *guests = working
    host.aim(accuracy)
    seen = {"Ana": [], "Ben": []}
    for _ in range(25):
        host.settle()
        cards = [x.card() for x in (*guests, host)]
        assert len({x["row"] for x in cards}) == 3
        for guest, card in zip(guests, cards, strict=False):
            if card["position"] in host.labels:
                assert (card["label"], card["guess"], card["answers"]) == (None, None, [])
            guest.label(card["position"], blurred["kind"][card["position"]], card["why"])
            seen[guest.name].append(card["position"])
    assert [len(set(rows)) for rows in seen.values()] == [25, 25]
    assert 2 <= len(set(seen["Ana"]) & set(seen["Ben"])) <= 5
    authors = [x.author for x in host.workspace.store.annotations("kind")]
    assert authors == ["Ana", "Ben"] * 25


def test_the_row_of_someone_who_has_left_is_free_again(working, monkeypatch):
    host, ana, ben = working
    host.settle()
    row = ana.card()["row"]
    assert ben.card()["row"] != row
    monkeypatch.setattr(next_row, "HELD_SECONDS", (0, 0))
    assert host.card()["row"] == row


def test_nobody_waits_long_for_a_row_that_another_has(working, blurred, monkeypatch):
    host, ana, _ = working
    truth = blurred["kind"]
    monkeypatch.setattr(slips, "LABELS_PER_OVERLAP", len(blurred))
    host.aim(0.95)
    host.settle()
    host.label_until(truth, "audit")
    host.label_each(truth[host.asked[:-1]], "audit")
    row = host.card()["row"]
    assert ana.card() is None
    monkeypatch.setattr(next_row, "HELD_SECONDS", (300, 0))
    assert ana.card()["row"] == row


def test_a_dispute_is_decided_by_the_host_and_each_undoes_only_their_own(working):
    host, ana, ben = working
    ana.label(5, "apple"), ben.label(5, "pear"), ana.label(6, "pear"), ben.label(6, "pear")
    [dispute] = team_view(host.workspace)["disputes"]
    assert [x["people"] for x in dispute["answers"]] == [["Ana"], ["Ben"]]
    host.label(5, "pear")
    assert host.labels == {5: "pear", 6: "pear"} and not team_view(host.workspace)["disputes"]
    assert ana.undo()["card"]["label"] is None and host.labels == {5: "pear", 6: "pear"}
    host.opened = host.workspace.store.latest_action()
    host.undo()
    assert host.labels == {5: "apple", 6: "pear"}
    with pytest.raises(ValueError, match="nothing to undo"):
        host.undo()
    with pytest.raises(ValueError, match="one row at a time"):
        ana.label([7, 8], "pear")


def test_a_link_opens_only_the_labeling_and_none_once_it_is_withdrawn(serve, whole, tmp_path):
    whole.drop(columns="kind").to_csv(path := tmp_path / "fruit.csv", index=False)
    server = serve(path, *QUICK, "--invite", "Ana,Ben")
    tokens = server.invited(2)

    def status(path, token, body=None):
        return server.request(path, body, Authorization=f"Bearer {token}").status

    for known in ROUTES:
        path, body = known.path.replace("{name}", "out"), {} if "POST" in known.methods else None
        assert status(path, "", body) == status(path, tokens["Ana"][:-1], body) == 403
        assert (status(path, tokens["Ana"], body) == 403) == (path not in GUEST_PATHS)
    state = server.call("state", token=tokens["Ana"])
    assert state["guest"] == "Ana" and "export" not in state and str(tmp_path) not in str(state)
    server.call("withdraw", {"name": "Ana"})
    assert [status("/api/state", x) for x in tokens.values()] == [403, 200]
    assert not any(x.encode() in server.store(tmp_path).read_bytes() for x in tokens.values())


def test_ten_people_lose_no_label_in_a_kill_and_go_on_with_their_links(serve, blurred, tmp_path):
    truth = blurred.pop("kind")
    blurred.to_csv(path := tmp_path / "fruit.csv", index=False)
    options, saved, done = (path, *QUICK, "--invite", ",".join(NAMES)), [], Event()
    servers = [serve(*options)]
    tokens = servers[0].invited(10)

    def work(name):
        while not done.is_set():
            with suppress(OSError, http.client.HTTPException):
                server, token = servers[-1], tokens[name]
                found = server.call("next", {}, token=token)
                while (card := found["card"]) and not done.is_set():
                    own = {"key": found["state"]["job"]["key"], "tab": "", "seen": 0}
                    own |= {"rows": [card["row"]], "label": truth[card["line"] - 2]}
                    found = server.call("label", own | {"why": card["why"]}, token=token)
                    saved.append((name, card["row"], own["label"]))
            done.wait(0.05)

    with ThreadPoolExecutor(10) as pool:
        workers = [pool.submit(work, name) for name in NAMES]
        try:
            wait_until(lambda: len(saved) >= 80 or any(x.done() for x in workers))
            servers[0].process.kill()
            servers[0].stop()
            before = len(saved)
            servers.append(serve(*options))
            wait_until(lambda: len(saved) >= before + 80 or any(x.done() for x in workers))
        finally:
            done.set()
    assert [x.exception() for x in workers] == [None] * 10 and servers[0].port == servers[1].port
    store = Store(servers[1].store(tmp_path))
    stored = {(x.author, x.row, x.label) for x in store.annotations("kind")}
    store.close()
    assert set(saved) <= stored and {x[0] for x in saved[before:]} == set(NAMES)


def test_another_address_is_served_only_with_a_certificate(serve, headstart, whole, tmp_path):
    whole.to_csv("fruit.csv", index=False)
    assert "go together" in headstart("open", "fruit.csv", "--host", "localhost").error
    files = "--certificate", tmp_path / "own.pem", "--key", tmp_path / "own.key"
    assert "not a certificate" in headstart("open", "fruit.csv", "--host=localhost", *files).error
    names = "-subj", "/CN=localhost", "-addext", "subjectAltName=DNS:localhost"
    outputs = "-out", files[1], "-keyout", files[3]
    making = ["openssl", "req", "-x509", "-newkey", "rsa:2048", "-nodes", *names, *outputs]
    subprocess.run(making, check=True, capture_output=True)
    server = serve(tmp_path / "fruit.csv", "--host=localhost", *files)
    assert urlsplit(server.url)[:2] == ("https", f"localhost:{server.port}")
    context = ssl.create_default_context(cafile=files[1])
    connection = http.client.HTTPSConnection("localhost", server.port, context=context)
    own = {"Authorization": f"Bearer {server.token}", "Origin": f"https://localhost:{server.port}"}
    connection.request("GET", "/api/state", headers=own)
    assert json.loads(connection.getresponse().read())["rows"] == 160
    connection.close()


@pytest.mark.parametrize("names", ["Ana,,Ben", "Ana,ana", "You"])
def test_each_person_needs_a_name_of_their_own(headstart, whole, names):
    whole.to_csv("fruit.csv", index=False)
    assert "--invite" in headstart("open", "fruit.csv", "--invite", names).error
