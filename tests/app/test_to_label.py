"""`label` takes in the page's labels, and writes them into a copy of her file."""

import shutil
from pathlib import Path

import numpy as np
import openpyxl
import pandas as pd
import pytest

from headstart import read_table
from headstart.app.export import label_options
from headstart.app.views import state
from headstart.files import open_table
from headstart.workflows.added_columns import COUNTED, DRAWN
from headstart.workflows.options import Columns, File, Fitting, Knowledge, Wishes
from headstart.workflows.reading import table as reading

FIXTURES = Path(__file__).parent.parent / "fixtures"


def save(frame, path):
    writers = {
        "csv": lambda: frame.to_csv(path, index=False),
        "xlsx": lambda: frame.to_excel(path, index=False),
        "parquet": lambda: frame.to_parquet(path),
        "jsonl": lambda: frame.to_json(path, orient="records", lines=True),
    }
    writers[path.rpartition(".")[2]]()


@pytest.mark.parametrize("suffix", ["csv", "xlsx", "parquet", "jsonl"])
@pytest.mark.parametrize(
    ("own", "typed"),
    [
        (None, ["pear", "apple"]),
        ([None, None], ["1", "2"]),
        (["pear", "apple"], ["fig", "pear"]),
        ([1, 2], ["2", "other"]),
        ([True, False], ["true", "false"]),
    ],
    ids=["new", "empty", "words", "numbers", "booleans"],
)
def test_every_label_is_in_the_new_file(open_tab, label, whole, suffix, own, typed):
    frame = whole.drop(columns="kind")[:40]
    save(frame.assign(kind=pd.Series(own * 5)) if own else frame, name := f"in.{suffix}")
    before, tab = Path(name).read_bytes(), open_tab(name)
    for i, text in enumerate(typed):
        tab.label([i, 20 + i, 22 + i], text)
    tab.label(2, None)
    summary, _ = label(name, out=f"out.{suffix}")
    rows = open_table(f"out.{suffix}").read()
    for column in ("kind", "kind_predicted"):
        cells = rows.cells(column)[list(tab.labels)].str.lower().str.removesuffix(".0")
        assert cells.to_dict() == {
            row: text.lower().removesuffix(".0") for row, text in tab.labels.items()
        }
    assert rows.cells("kind").count() == summary["labeled"] == len(tab.labels)
    assert Path(name).read_bytes() == before


def test_numbers_are_written_as_numbers(open_tab, label, whole):
    save(whole.drop(columns="kind"), "in.xlsx")
    tab = open_tab("in.xlsx", task="regression")
    for row in range(8):
        tab.label(row, str(row + 0.5 * (row == 1)))
    summary, _ = label("in.xlsx", start="least_squares", out="out.xlsx")
    assert summary["task"] == "regression"
    cells = openpyxl.load_workbook("out.xlsx").active["D"]
    assert [cell.value for cell in cells[:4]] == ["kind", 0, 1.5, 2]


def test_only_labels_that_no_model_picked_count(open_tab, label, whole):
    save(whole.assign(kind=whole["kind"][4::5]), "in.csv")
    tab = open_tab("in.csv")
    for row, why in {40: "random", 41: "typical", 42: "uncertain", 43: "opened"}.items():
        tab.label(row, whole["kind"][row], why)
    summary, written = label("in.csv")
    assert written["kind_note"][40:44].fillna("").tolist() == [DRAWN, COUNTED, "", ""]
    assert summary["estimate"]["n_labels"] == 32 + 2


def test_a_sample_of_a_long_file_has_every_label(open_tab, label, whole, monkeypatch):
    monkeypatch.setattr(reading, "SAMPLE_ROWS", 30)
    save(whole.drop(columns="kind"), "in.csv")
    tab = open_tab("in.csv")
    tab.label(list(range(0, 80, 2)), "apple")
    tab.label(list(range(81, 160, 2)), "pear")
    summary, written = label("in.csv")
    assert summary["labeled"] == 80
    assert (written["kind_predicted"] == whole["kind"]).mean() > 0.95


def test_label_matches_the_rows_itself_and_warns_of_lost_ones(open_tab, label, fruit):
    save(fruit, "in.csv")
    open_tab("in.csv").label_each({40: "fig", 41: "fig"})
    save(fruit.drop(index=41)[::-1], "in.csv")
    summary, written = label("in.csv")
    assert written.query("kind == 'fig'")["weight"].tolist() == [fruit["weight"][40]]
    assert any("could not be matched" in text and "row 43" in text for text in summary["warnings"])


def test_the_command_that_the_page_shows_has_its_settings(headstart, untrained, whole):
    sizes = np.where(np.arange(160) % 5, (np.arange(160) % 7).astype(str), "big")
    save(whole.assign(size=sizes, kind=whole["kind"][:30]), "in.csv")
    columns = Columns("kind", ignore=["farm"], task="classification", numeric=["size"])
    fitting = Fitting("logistic", seed=3, tuning=False)
    file, wishes = File(Path("in.csv"), header=True), Wishes(accuracy=0.9)
    options = label_options(file, columns, fitting, wishes, Knowledge())
    result = headstart("label", "in.csv", *options, "--json").json
    assert result["columns"] == ["length", "weight", "size"]
    assert any("'size' holds numbers" in text for text in result["warnings"])
    assert result["action"] in ("teach", "audit") and 0.9 in [
        x["accuracy"] for x in result["costs"]
    ]


def test_a_store_of_format_1_opens_whole(open_tab, label):
    for suffix in ("csv", "csv.headstart.db"):
        shutil.copy(FIXTURES / f"store-1.{suffix}", f"in.{suffix}")
    expected = read_table(FIXTURES / "store-1-labels.csv").set_index("row")
    tab = open_tab("in.csv", target="")
    record, settings = tab.job.record, tab.job.settings
    assert tab.labels == expected["label"].dropna().to_dict()
    reasons = expected["reason"][list(record.labels)].to_dict()
    assert {row: x.ask.reason for row, x in record.labels.items()} == reasons
    assert record.skipped == expected.index[expected["skipped"]].tolist()
    drawn = expected["turn"].dropna().sort_values().index.tolist()
    assert tab.job.standing.audit.rows_within(record.terms.reach).tolist() == drawn
    waiting = [row for row in drawn if row not in record.answers]
    assert (tab.step["action"], tab.job.standing.step.rows.tolist()) == ("audit", waiting)
    assert (settings.classes, settings.kinds) == (["pear", "apple"], {"shelf": "category"})
    assert (settings.accuracy, settings.find, len(tab.job.rules.rules)) == (0.95, "pear", 2)
    assert [answer.label for answer in tab.job.opened.unmatched] == ["pear"]
    assert len(tab.workspace.store.estimates("kind")) > 2
    assert label("in.csv")[1]["kind"].dropna().to_dict() == tab.labels
    before = tab.labels
    assert tab.undo()["changed"] == 1 and len(tab.labels.items() ^ before.items()) == 1


def test_every_copy_and_an_open_page_have_the_labels_of_every_round(open_tab, headstart, whole):
    save(whole.drop(columns="kind"), path := "in.csv")
    tab, given, paths = open_tab(path), {0: "apple", 1: "pear"}, [path]
    tab.label_each(given)
    for _ in range(3):
        result = headstart("label", path, "--target=kind", "--start=logistic", "--json").json
        assert tab.state["job"]["labeled"] == len(given) and tab.labels == given
        paths.append(path := result["out"])
        written, rows = pd.read_csv(path, dtype=str), np.array(result["label_next"]) - 2
        if len(paths) < 4:
            written.loc[rows, "kind"] = whole["kind"]
            written.to_csv(path, index=False)
            given |= whole["kind"][rows].to_dict()
    assert len(given) > 20
    for path in paths:
        assert open_tab(path).labels == given


@pytest.mark.parametrize("on_the_page", [True, False])
def test_a_rule_may_give_a_word_beside_labels_that_are_digits(open_tab, label, whole, on_the_page):
    save(whole.assign(kind=pd.Series([1, 2] * 10)), "in.xlsx")
    Path("rules.txt").write_text('if weight > 175 then "other" if length > 8.75 then 2 else 1')
    if on_the_page:
        open_tab("in.xlsx").label(40, "1")
    summary, _ = label("in.xlsx", "--rules", "rules.txt", start="auto", out="out.xlsx")
    assert sorted(line["label"] for line in summary["classes"]) == ["1", "2", "other"]


@pytest.mark.parametrize(
    ("fitting", "offered"),
    [(Fitting(), True), (Fitting(encoder="ngrams"), False), (Fitting("logistic"), False)],
)
def test_saving_offers_tuning_only_where_it_would_be_tried(open_tab, monkeypatch, fitting, offered):
    monkeypatch.setattr(state, "is_installed", lambda extra: True)
    save(pd.DataFrame({"note": [f"parcel {i} came late" for i in range(30)]}), "in.csv")
    workspace = open_tab("in.csv", text=["note"]).workspace
    workspace.fitting = fitting
    assert state.state(workspace)["job"]["tunable"] is offered
