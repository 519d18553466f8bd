"""Nothing is lost to another program, another run, a signal or a power cut."""

import os
import signal
import stat
import subprocess
import sys
from pathlib import Path

import pytest

from headstart import HeadstartClassifier, read_table
from headstart.errors import InputError
from headstart.files import atomic, check_writable, open_table, private_as, replacing
from headstart.files.atomic import STAGE_PREFIX
from headstart.workflows import label as workflow

LABEL = ("--target", "kind", "--start", "logistic", "--json")
posix_only = pytest.mark.skipif(os.name != "posix", reason="Windows has no such modes and links")
SAVE = {
    "csv": lambda table, path: table.to_csv(path, index=False),
    "xlsx": lambda table, path: table.to_excel(path, index=False),
    "parquet": lambda table, path: table.to_parquet(path, index=False),
    "jsonl": lambda table, path: table.to_json(path, orient="records", lines=True),
}


@pytest.fixture
def during_the_fit(monkeypatch, untrained):
    """Arranges for a function to be called once, after the file is read and before writing."""

    def arrange(function):
        waiting, write = [function], workflow.write_copy

        def call_and_write(*arguments, **options):
            if waiting:
                waiting.pop()()
            return write(*arguments, **options)

        monkeypatch.setattr(workflow, "write_copy", call_and_write)

    return arrange


@pytest.mark.parametrize("suffix", SAVE)
def test_a_file_that_is_sorted_during_the_fit_misplaces_no_answer(
    headstart, during_the_fit, fruit, suffix
):
    SAVE[suffix](fruit, path := Path(f"in.{suffix}"))
    before = path.stat()

    def sort_and_save():
        SAVE[suffix](fruit.sort_values("length"), path)
        os.utime(path, ns=(before.st_atime_ns, before.st_mtime_ns))

    during_the_fit(sort_and_save)
    run = headstart("label", path, *LABEL)
    if suffix in ("csv", "parquet"):
        assert f"{path} was changed during the run" in run.error
        assert list(Path().iterdir()) == [path]
    else:
        out = read_table(run.json["out"])
        assert out["length"].tolist() == fruit["length"].tolist()
        assert out["kind_predicted"][:30].tolist() == fruit["kind"][:30].tolist()


def test_two_runs_at_once_both_keep_their_result(headstart, during_the_fit, fruit):
    fruit.to_csv("in.csv", index=False)
    other = []
    during_the_fit(lambda: other.append(headstart("label", "in.csv", *LABEL, "--suggest", 3).json))
    outs = [headstart("label", "in.csv", *LABEL, "--suggest", 7).json["out"], other[0]["out"]]
    assert [read_table(out)["kind_label_next"].count() for out in outs] == [7, 3]


@posix_only
def test_a_replaced_file_keeps_its_mode_and_a_link_stays_a_link(save, add, tmp_path):
    (private := save("old", "private.csv")).chmod(0o600)
    (link := tmp_path / "link.csv").symlink_to(private)
    open_table(save("a,b\n1,2\n")).write(link, add)
    assert link.is_symlink()
    assert stat.S_IMODE(private.stat().st_mode) == 0o600
    assert "y_guess" in private.read_text()


def mode(path):
    return stat.S_IMODE(path.stat().st_mode)


@pytest.fixture
def usual_umask():
    if os.name != "posix":
        pytest.skip("On Windows a new file has the permissions of its folder")
    before = os.umask(0o022)
    yield
    os.umask(before)


@pytest.mark.parametrize("old", [False, True])
@pytest.mark.parametrize(("own", "expected"), [(0o600, 0o600), (0o640, 0o640), (0o444, 0o644)])
def test_the_output_is_as_private_as_the_table_from_its_creation(
    usual_umask, save, add, tmp_path, own, expected, old
):
    (table := save("a,b\n1,2\n")).chmod(own)
    out, modes = save("old", "out.csv") if old else None, []

    def watched(rows):
        modes.extend(mode(path) & 0o666 for path in tmp_path.glob(f"{STAGE_PREFIX}*/**/*"))
        return add(rows)

    assert mode(open_table(table).write(out, watched).path) == expected
    assert set(modes) == {expected}


def test_a_folder_of_private_files_gives_a_private_folder(usual_umask, fruit, add, tmp_path):
    fruit.to_parquet(parts := tmp_path / "parts", partition_cols=["farm"])
    next(parts.rglob("*.parquet")).chmod(0o600)
    out = open_table(parts).write(None, add).path
    assert mode(out) == 0o700 and {mode(path) for path in out.rglob("*.parquet")} == {0o600}


def test_a_model_is_private_inside_the_context_and_only_there(usual_umask, save, tmp_path):
    (table := save("a,b\n1,2\n")).chmod(0o600)
    model = HeadstartClassifier("logistic", epochs=0).fit([[0], [1], [8], [9]], [0, 0, 1, 1])
    with private_as(table):
        model.save(tmp_path / "model")
        model.to_onnx(tmp_path / "model.onnx")
    model.save(tmp_path / "later")
    modes = [mode(tmp_path / name) for name in ("model", "model.onnx", "later")]
    assert modes == [0o600, 0o600, 0o644]


def test_no_other_group_takes_the_place_of_the_table_s(usual_umask, save, tmp_path, monkeypatch):
    def not_a_member(*arguments):
        raise PermissionError

    (table := save("a,b\n1,2\n")).chmod(0o640)
    monkeypatch.setattr(os, "chown", not_a_member)
    with private_as(table), replacing(tmp_path / "out") as temporary:
        assert mode(temporary.parent) == 0o700
    assert mode(tmp_path / "out") == 0o600


@pytest.mark.parametrize("name", ["SIGTERM", "SIGHUP"])
def test_a_signal_during_the_write_leaves_nothing_behind(save, tmp_path, name):
    if not hasattr(signal, name):
        pytest.skip(f"Windows has no {name}")
    path = save("a,b\n1,2\n")
    code = (
        "import pathlib, signal, sys; from headstart.files import open_table; "
        f"signal.signal(signal.{name}, signal.SIG_DFL); "
        f"add = lambda rows: signal.raise_signal(signal.{name}); "
        "open_table(sys.argv[1]).write(pathlib.Path(sys.argv[2]), add)"
    )
    done = subprocess.run([sys.executable, "-c", code, path, tmp_path / "out.csv"], check=False)
    assert list(tmp_path.iterdir()) == [path]
    assert done.returncode == 128 + getattr(signal, name)


def test_the_data_is_on_disk_before_it_has_its_name(save, add, tmp_path, monkeypatch):
    out, synced = tmp_path / "out.csv", []
    monkeypatch.setattr(os, "fsync", lambda file: synced.append((os.fstat(file), out.exists())))
    open_table(save("a,b\n1,2\n")).write(out, add)
    files = [(found.st_ino, found.st_size, named) for found, named in synced]
    assert (out.stat().st_ino, out.stat().st_size, False) in files
    if os.name == "posix":  # Windows cannot sync a folder
        assert (synced[-1][0].st_ino, synced[-1][1]) == (tmp_path.stat().st_ino, True)


@pytest.mark.parametrize("out", ["empty", pytest.param("link", marks=posix_only)])
def test_an_empty_or_linked_folder_takes_the_output(headstart, untrained, fruit, monkeypatch, out):
    replace = os.replace

    def as_on_windows(source, target):
        if Path(target).is_dir():
            raise PermissionError(5, "Access is denied")
        replace(source, target)

    monkeypatch.setattr(os, "replace", as_on_windows)
    fruit.to_parquet("parts", partition_cols=["farm"])
    Path("empty").mkdir()
    if out == "link":
        Path("link").symlink_to("empty")
    assert headstart("label", "parts", *LABEL, "--out", out).json["rows"] == 160
    assert len(read_table("empty")) == 160


@posix_only
@pytest.mark.parametrize(("out", "cause"), [(".", "in use"), ("../astray", "cannot be written")])
def test_a_folder_that_cannot_be_made_is_refused_before_the_fit(
    headstart, fruit, monkeypatch, out, cause
):
    monkeypatch.setattr(HeadstartClassifier, "fit", None)
    fruit.to_parquet("parts", partition_cols=["farm"])
    Path("astray").symlink_to("absent/folder")
    Path("here").mkdir()
    monkeypatch.chdir("here")
    assert cause in headstart("label", "../parts", *LABEL, "--out", out).error


def test_all_that_the_commands_make_of_a_private_table_is_private(
    usual_umask, headstart, untrained, fruit
):
    fruit.to_csv("in.csv", index=False)
    Path("in.csv").chmod(0o600)
    assert headstart("label", "in.csv", *LABEL, "--save-model", "m", "--report", "r.html").json
    assert headstart("export", "m", "--out", "m.onnx").status == 0
    assert headstart("predict", "m", "in.csv", "--out", "p.csv").status == 0
    made = {"in_labeled.csv", "in.csv.headstart.db", "m", "r.html", "m.onnx", "p.csv"}
    assert {x.name: mode(x) for x in Path().iterdir()} == dict.fromkeys({"in.csv", *made}, 0o600)


@pytest.fixture
def hold(monkeypatch):
    """Keeps a file from being written or replaced, as Excel does on Windows."""
    monkeypatch.setattr(atomic, "PAUSES", (0, 0))
    handles = []

    def hold_on_windows(path):
        import _winapi as api

        only_readers = 1
        arguments = api.GENERIC_READ, only_readers, api.NULL, api.OPEN_EXISTING, 0, api.NULL
        handles.append(subprocess.Handle(api.CreateFile(str(path), *arguments)))

    def imitate(path):
        held, replace, open_path = Path(path).resolve(), os.replace, Path.open

        def refuse(target):
            if Path(target).resolve() == held:
                raise PermissionError(13, "Permission denied")

        def checked_replace(source, target):
            refuse(target)
            replace(source, target)

        def checked_open(path, mode="r", *arguments, **options):
            if mode not in ("r", "rb"):
                refuse(path)
            return open_path(path, mode, *arguments, **options)

        monkeypatch.setattr(os, "replace", checked_replace)
        monkeypatch.setattr(Path, "open", checked_open)

    yield imitate if os.name == "posix" else hold_on_windows
    for handle in handles:
        handle.Close()


def test_a_file_that_excel_holds_is_refused_before_the_fit(headstart, fruit, hold, monkeypatch):
    monkeypatch.setattr(HeadstartClassifier, "fit", None)
    fruit.to_csv("in.csv", index=False)
    Path("out.xlsx").write_text("earlier work")
    hold("out.xlsx")
    error = headstart("label", "in.csv", *LABEL, "--out", "out.xlsx").error
    assert "out.xlsx cannot be written: it is read-only, or open in another program" in error


def test_a_file_that_excel_opens_during_the_fit_loses_no_result(
    headstart, during_the_fit, fruit, hold
):
    fruit.to_csv("in.csv", index=False)
    Path("out.xlsx").write_text("earlier work")
    during_the_fit(lambda: hold("out.xlsx"))
    summary = headstart("label", "in.csv", *LABEL, "--out", "out.xlsx").json
    assert Path(summary["out"]).name == "out_new.xlsx"
    assert any("out.xlsx could not be replaced" in text for text in summary["warnings"])
    assert read_table("out_new.xlsx")["kind_predicted"].count() == 160
    assert Path("out.xlsx").read_text() == "earlier work"
    assert len(list(Path().iterdir())) == 4  # with the table and its store


def test_a_model_or_report_whose_name_is_held_is_kept_and_named(save, hold, tmp_path):
    hold(path := save("old", "report.html"))
    taken = save("another", "report_new.html")
    with pytest.raises(OSError, match=r"report_new_2\.html"), replacing(path) as temporary:
        temporary.write_text("new")
    found = {file.name: file.read_text() for file in tmp_path.iterdir()}
    assert found == {path.name: "old", taken.name: "another", "report_new_2.html": "new"}


@pytest.mark.parametrize("old", [False, True])
def test_a_refusal_that_passes_changes_nothing(save, add, tmp_path, monkeypatch, old):
    """A virus scanner opens each new file, and some drives have no links."""
    replace, refused = os.replace, set()

    def refuse_once(source, target):
        if source not in refused:
            refused.add(source)
            raise PermissionError(13, "Permission denied")
        replace(source, target)

    def no_links(*arguments):
        raise PermissionError(1, "Operation not permitted")

    monkeypatch.setattr(os, "replace", refuse_once)
    monkeypatch.setattr(os, "link", no_links)
    path, out = save("a,b\n1,2\n"), save("old", "table_labeled.csv") if old else None
    written = open_table(path).write(out, add).path
    assert written.name == "table_labeled.csv" and "y_guess" in written.read_text()
    assert set(tmp_path.iterdir()) == {path, written}


def test_writing_takes_no_longer_path_than_the_store_does(save, add, tmp_path):
    lengths = []

    def watched(rows):
        lengths.extend(len(str(path)) for path in tmp_path.rglob("*"))
        return add(rows)

    path = save("a,b\n1,2\n", "in.csv")
    open_table(path).write(None, watched)
    assert len(lengths) > 2 and max(lengths) <= len(f"{path}.headstart.db-journal")


def test_a_path_that_is_too_long_for_windows_is_called_so(tmp_path, monkeypatch):
    def missing(*arguments):
        raise FileNotFoundError(2, "No such file or directory")

    with pytest.raises(InputError, match=r"cannot be written: (?!its path is too long)"):
        check_writable(tmp_path / "absent" / "out.csv")
    monkeypatch.setattr(Path, "touch", missing)
    with pytest.raises(InputError, match="its path is too long"):
        check_writable(tmp_path / "out.csv")
