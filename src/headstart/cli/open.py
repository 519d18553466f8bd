"""`headstart open`."""

import os
import secrets
import webbrowser
from collections.abc import Iterator
from contextlib import ExitStack, closing, contextmanager, nullcontext
from pathlib import Path
from tempfile import TemporaryDirectory
from threading import Thread
from typing import Annotated

from typer import Argument, Option

from headstart.cli import options as o
from headstart.cli.printing import notify
from headstart.errors import InputError
from headstart.importing import loading_libraries
from headstart.workflows.options import Columns, File, Fitting, Knowledge, Wishes

_REDIRECT = """<!doctype html>
<meta http-equiv="refresh" content="0; url={address}">
<title>headstart</title>
<a href="{address}">Open headstart</a>
"""


def open_page(
    file: Annotated[Path | None, Argument(metavar="FILE", help=o.FORMATS)] = None,
    demo: Annotated[
        bool, Option("--demo", help="Try it on made-up tickets, in place of a file of your own.")
    ] = False,
    target: Annotated[
        str | None,
        Option(
            metavar="COLUMN", help="The column of labels, or a new one. Or pick it on the page."
        ),
    ] = None,
    port: Annotated[
        int,
        Option(metavar="N", min=0, max=65535, show_default=False, help="By default any free one."),
    ] = 0,
    no_browser: Annotated[bool, Option("--no-browser", help="Only print the address.")] = False,
    accuracy: o.Accuracy = None,
    classes: o.Classes = None,
    guesses: o.Guesses = None,
    guess_confidence: o.GuessConfidence = None,
    llm: o.Llm = None,
    llm_url: o.LlmUrl = None,
    llm_limit: o.LlmLimit = None,
    codebook: o.CodebookFile = None,
    task: o.TaskKind = None,
    margin: o.Margin = None,
    by: o.By = None,
    find: o.Find = None,
    recall: o.Recall = None,
    learn_from: o.LearnFrom = None,
    clean: o.Clean = False,
    second_look: o.SecondLook = True,
    invite: Annotated[
        list[str] | None,
        Option(metavar="NAMES", help="Print a link for each, as Ana,Ben.", rich_help_panel=o.TEAM),
    ] = None,
    host: Annotated[
        str | None,
        Option(metavar="ADDRESS", help="This machine's name, for others.", rich_help_panel=o.TEAM),
    ] = None,
    certificate: Annotated[
        Path | None, Option(metavar="FILE", help="For --host, as PEM.", rich_help_panel=o.TEAM)
    ] = None,
    key: Annotated[
        Path | None, Option(metavar="FILE", help="The certificate's key.", rich_help_panel=o.TEAM)
    ] = None,
    raters: o.Raters = None,
    rules: o.RulesFile = None,
    ignore: o.Ignore = None,
    use: o.Use = None,
    categorical: o.Categorical = None,
    numeric: o.Numeric = None,
    text: o.Text = None,
    images: o.Images = None,
    group: o.Group = None,
    missing_label: o.MissingLabel = None,
    start: o.StartName = "auto",
    encoder: o.EncoderName = "auto",
    class_weight: o.ClassWeight = None,
    seed: o.Seed = 0,
    device: o.Device = "auto",
    sheet: o.Sheet = None,
    encoding: o.Encoding = None,
    decimal: o.Decimal = None,
    header: o.Header = None,
) -> None:
    """Label a table in your browser, with a model that learns from every key press.

    Example: headstart open tickets.xlsx
    """
    if demo == (file is not None):
        raise InputError("Name one file to label, or give --demo alone to try made-up tickets.")
    with loading_libraries():
        from headstart.app import server
        from headstart.app.team import read_names
        from headstart.app.workspace import Workspace
        from headstart.workflows import demo_file

    if file is None:
        file, target = demo_file.demo_file(), target or demo_file.TARGET
        encoder = "ngrams" if encoder == "auto" else encoder  # so that nothing is downloaded
        if not demo_file.has_begun() and not (accuracy or find or margin or clean):
            accuracy, classes = demo_file.ACCURACY, classes or list(demo_file.CLASSES)
    place, names = server.Place.of(host, certificate, key), read_names(invite or ())
    kinds = (
        ignore,
        use,
        categorical,
        group,
        task and task.value,
        missing_label,
        text,
        images,
        numeric,
        guesses,
        guess_confidence,
        raters,
    )
    weighting = class_weight and class_weight.value
    arguments = (
        File(file, sheet, encoding, decimal, header),
        Columns.given(target or "", *kinds),
        Fitting(start, seed, weighting, device, False, encoder),
        Knowledge(classes or (), rules, llm, llm_url, llm_limit, codebook, learn_from or ()),
        Wishes(
            accuracy=accuracy,
            find=find,
            recall=recall,
            margin=margin,
            by=by,
            clean=clean,
            second_look=second_look,
        ),
    )
    with closing(Workspace(*arguments)) as workspace, ExitStack() as stack:
        # The links of a team outlast a restart, so their port does too.
        port = port or (names and workspace.store.get("", "port")) or 0
        listener = stack.enter_context(server.listen(port, place.host))
        token, port = secrets.token_urlsafe(24), listener.getsockname()[1]
        print(address := place.address(port, token), flush=True)
        if names:
            with workspace.lock:
                workspace.store.put("", port=port)
                for name, own in workspace.team.invite(names).items():
                    print(f"{name}: {place.address(port, own)}", flush=True)
            if not host:
                notify("These links work on this machine only. For others, give --host.")
        for notice in workspace.file.document.notices:
            if " --" in notice.text:  # the page leaves out the option that would change this
                notify(notice.text)
        if workspace.job and workspace.llm:
            if requests := workspace.job.announcement(workspace.llm):
                notify(requests)
            with workspace.lock:
                workspace.job.consult(workspace.llm)
        notify(f"Each label is saved at once in {workspace.store.path}. Ctrl-C stops the page.")
        with nullcontext() if no_browser else _shown_in_browser(address):
            server.serve(server.application(workspace, token, place), listener, place)


@contextmanager
def _shown_in_browser(address: str) -> Iterator[None]:
    """Through a private file that leads there, since every user can read a command line."""
    # A browser that is a snap, as on Ubuntu, sees neither /tmp nor hidden folders in the home.
    home = Path.home()
    parent = home if (home / "snap").is_dir() and os.access(home, os.W_OK) else None
    with TemporaryDirectory(prefix="headstart-", dir=parent, ignore_cleanup_errors=True) as folder:
        page = Path(folder, "open.html")
        page.touch(0o600)
        page.write_text(_REDIRECT.format(address=address), "utf-8")
        Thread(target=webbrowser.open, args=[page.as_uri()], daemon=True).start()
        yield
