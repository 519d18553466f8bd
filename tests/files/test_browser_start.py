"""`headstart open` starts a browser without showing the token to other users."""

import os
import subprocess
import sys
from pathlib import Path
from urllib.parse import urlsplit
from urllib.request import url2pathname

from tests.pages import PATIENCE_SECONDS, wait_until


def test_the_browser_is_given_a_private_file_that_leads_to_the_page(fruit, browser, tmp_path):
    fruit.to_csv(table := tmp_path / "fruit.csv", index=False)
    (fake := tmp_path / "browser").write_text(f'#!/bin/sh\necho "$@" > "{tmp_path}/arguments"\n')
    fake.chmod(0o700)
    (arguments := tmp_path / "arguments").touch()
    command = [sys.executable, "-m", "headstart", "open", table]
    environment = os.environ | {"BROWSER": str(fake)}
    with subprocess.Popen(command, env=environment, stdout=subprocess.PIPE, text=True) as server:
        try:
            address = server.stdout.readline().strip()
            given = wait_until(arguments.read_text).strip()
            assert address.partition("token=")[2] not in given
            file = Path(url2pathname(urlsplit(given).path))
            assert not (file.stat().st_mode | file.parent.stat().st_mode) & 0o077
            page = browser.new_page()
            with page.expect_response("**/api/**", timeout=1000 * PATIENCE_SECONDS) as first:
                page.goto(given, wait_until="commit")
            assert first.value.status == 200 and page.url.startswith(address.partition("?")[0])
            page.close()
        finally:
            server.terminate()
    assert not file.parent.exists()
