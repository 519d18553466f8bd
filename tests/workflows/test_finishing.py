"""From the first labels to a promise, on the command line."""

import re
import shutil
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

from headstart import read_table
from headstart.workflows.reading import table as reading
from headstart.workflows.store import row_ids

ROWS, PROMISE = 1200, ("--accuracy", "0.95")


@pytest.fixture
def truth():
    """By ID, labels that a line gets right on about 90% of the rows."""
    rng = np.random.default_rng(0)
    table = pd.DataFrame(rng.normal(size=(ROWS, 2)).round(3), columns=["length", "weight"])
    pear = table["length"] + rng.logistic(0, 0.2, ROWS) > 0.3
    return table.assign(kind=np.where(pear, "pear", "apple")).rename_axis("id")


@pytest.fixture
def start(truth):
    return truth.assign(kind=truth["kind"][::4]).reset_index()


@pytest.fixture
def answer(truth):
    def answer(table):
        asked = table["kind_label_next"].notna()
        return table.assign(kind=table["kind"].mask(asked, table["id"].map(truth["kind"])))

    return answer


@pytest.fixture(scope="module")
def made(tmp_path_factory):
    """Folders that take several runs to make, and are the same for every test."""
    return tmp_path_factory.mktemp("made")


@pytest.fixture
def reach(label, start, answer, made):
    """The first copy that has this action, with its store."""

    def reach(action):
        if not (made / action).exists():
            summary, table = label(start, *PROMISE)
            while summary["action"] != action:
                assert summary["action"] != "stop"
                summary, table = label(answer(table), *PROMISE)
            shutil.copytree(".", made / action)
        shutil.copytree(made / action, ".", dirs_exist_ok=True)
        return read_table("out.csv")

    return reach


@pytest.fixture
def audit(reach, answer):
    """The file with the audit's first rows labeled, and not yet run again."""
    return answer(reach("audit"))


@pytest.fixture
def long(monkeypatch):
    monkeypatch.setattr(reading, "SAMPLE_ROWS", 200)
    monkeypatch.setattr(row_ids, "MAX_ROWS", 200)


def answers(table):
    return table.set_index("id")["kind_predicted"].sort_index()


@pytest.mark.parametrize("suffix", ["csv", "xlsx"])
def test_round_by_round_the_file_gets_finished(label, truth, answer, no_pretraining, suffix):
    table, actions = truth.drop(columns="kind").reset_index(), []
    while "stop" not in actions:
        shuffled = table.sample(frac=1, random_state=len(actions))
        getattr(shuffled, "to_csv" if suffix == "csv" else "to_excel")(f"in.{suffix}", index=False)
        summary, table = label(f"in.{suffix}", *PROMISE, out=f"out.{suffix}")
        assert len(summary["label_next"]) == table["kind_label_next"].count()
        table, actions = answer(table), [*actions, summary["action"]]
        assert len(actions) < 20
    assert actions[0] == "teach" and "audit" in actions
    assert np.mean(answers(table) == truth["kind"]) >= 0.95
    assert summary["promise"]["accepted"] == summary["unlabeled"] > ROWS / 2
    assert summary["next_step"].startswith("You may stop.")
    assert summary["columns"] == ["length", "weight"]
    assert summary["verdict"][0] == "The file is at least 95% accurate, with 90% confidence."
    assert not [text for text in summary["warnings"] if "Check your label" not in text]


def test_an_audit_without_labels_is_asked_for_again(label, reach):
    table = reach("audit")
    summary, again = label(table, *PROMISE)
    assert summary["action"] == "audit" and summary["promise"] is None
    pd.testing.assert_frame_equal(again, table)


@pytest.mark.parametrize("action", ["audit", "review"])
def test_no_guess_is_shown_on_a_row_that_checks_the_model(label, reach, action):
    summary, table = label(reach(action), *PROMISE, "--probabilities", "--report", "report.html")
    checking = table.dropna(subset="kind_label_next")
    assert summary["action"] == action and len(checking)
    shown = checking.filter(like="kind_").dropna(axis=1, how="all")
    assert list(shown) == ["kind_label_next", "kind_note"]
    assert not shown["kind_note"].str.contains("apple|pear").any()
    listed = re.findall(r"<tr>\s*<td[^>]*>(\d+)</td>", Path("report.html").read_text())
    assert listed or action == "review"
    assert not set(map(int, listed)) & set(summary["label_next"])


def test_the_file_holds_no_audit_records_hashes_or_check_digits(reach, start):
    table = reach("stop")
    added = ["kind_predicted", "kind_confidence", "kind_label_next", "kind_note"]
    assert list(table) == [*start, *added]
    assert table["kind_confidence"].equals(table["kind_confidence"].round(3))
    assert not table["kind_note"].str.contains(r"[0-9a-f]{8}").any()


def test_another_accuracy_and_back_changes_nothing(label, reach):
    table = reach("stop")
    finished = label(table, *PROMISE)[0]
    stricter, other = label(table, "--accuracy", "0.99")
    assert stricter["action"] != "stop" and stricter["bound"] == finished["bound"]
    assert stricter["promise"]["skipped"] == 0 and "no label" not in str(stricter["verdict"])
    summary, again = label(other, *PROMISE)
    assert summary | {"counts": None, "notices": []} == finished | {"counts": None}
    pd.testing.assert_frame_equal(again, table)


def test_a_looser_accuracy_is_promised_only_as_far_as_the_bound_goes(label, audit):
    bound = label(audit, *PROMISE)[0]["bound"]
    for accuracy in (bound - 0.01, bound + 0.01):
        summary, _ = label(audit, "--accuracy", accuracy)
        assert summary["bound"] == bound and (summary["action"] == "stop") == (accuracy < bound)


def test_an_audit_goes_on_without_the_option(label, audit):
    assert label(audit, *PROMISE)[0] == label(audit)[0]


def test_labels_picked_beside_the_audit_s_first_do_not_change_the_checked_answers(label, audit):
    shown = answers(audit)
    picked = audit["kind"].isna() & audit["length"].between(-0.5, 0.3)
    _, table = label(audit.assign(kind=audit["kind"].mask(picked, "pear")), *PROMISE)
    unlabeled = table["kind"].isna() & table["kind_label_next"].isna()
    assert answers(table)[unlabeled].equals(shown[unlabeled])


def test_audit_labels_typed_into_the_empty_predictions_count(label, audit):
    drawn = audit["kind_label_next"].notna()
    typed = audit["kind_predicted"].mask(drawn, audit["kind"])
    summary, _ = label(audit.assign(kind=audit["kind"].mask(drawn), kind_predicted=typed), *PROMISE)
    assert summary["promise"]["audited"] == drawn.sum()


@pytest.mark.parametrize("damage", ["skip", "delete"])
def test_a_lost_audit_row_counts_as_a_mistake(label, reach, audit, damage):
    whole, lost = label(audit, *PROMISE)[0], audit["kind_label_next"].isin(range(1, 31))
    reach("audit")
    damaged = audit.assign(kind=audit["kind"].mask(lost)) if damage == "skip" else audit[~lost]
    summary, table = label(damaged, *PROMISE)
    assert summary["action"] != "stop" and summary["bound"] < whole["bound"] - 0.1
    if damage == "skip":
        assert "count as wrong until you label them: 30." in summary["verdict"][1]
        assert table["kind_label_next"].notna().tolist() == lost.tolist()
    else:
        assert "Deleted rows of the audit that count as mistakes: 30." in summary["warnings"]


@pytest.mark.parametrize(
    "change",
    [
        lambda table: table.sort_values("weight").assign(id=np.arange(ROWS)),
        lambda table: table.assign(comment=pd.Series(["ask Bo", "odd"] * 50)),
        lambda table: table.round({"weight": 2}),
        lambda table: table.drop(columns="weight"),
        lambda table: table.drop(columns=["kind_predicted", "kind_note"]),
        lambda table: table[table.columns[::-1]],
        lambda table: table.rename(columns=str.upper),
        lambda table: table.rename(columns=lambda name: name.replace("_", " ").title()),
    ],
    ids=["renumbered", "comments", "rounded", "dropped", "no results", "moved", "upper", "title"],
)
def test_a_promise_survives_changes_to_the_columns(label, reach, change):
    table = reach("stop")
    whole, summary = (label(x, *PROMISE)[0] for x in (table, change(table)))
    assert summary["promise"] == whole["promise"] and summary["action"] == "stop"
    assert not [name for name in summary["columns"] if name.lower().startswith("kind")]


@pytest.mark.parametrize("name", ["quince", "PEAR"])
@pytest.mark.parametrize("columns", [["kind"], ["kind", "kind_predicted"]])
def test_a_renamed_class_keeps_the_promise(label, reach, name, columns):
    table = reach("stop")
    whole = label(table, *PROMISE)[0]
    summary, again = label(table.replace({x: {"pear": name} for x in columns}), *PROMISE)
    assert summary["promise"] == whole["promise"] and summary["action"] == "stop"
    assert answers(again).equals(answers(table).replace("pear", name))


def test_a_copy_without_its_store_promises_nothing(label, reach):
    table = reach("stop")
    Path("in.csv.headstart.db").unlink()
    summary, again = label("out.csv", *PROMISE, out="again.csv")
    assert summary["promise"] is None and "the audit, later" in summary["warnings"][0]
    assert again["kind"].equals(table["kind"])


def test_original_columns_with_names_like_the_results_are_kept(label, start):
    own = {"Kind Predicted": start["weight"] > 0, "Kind Confidence": start["weight"].abs()}
    summary, table = label(start.assign(**own, kind_audit=start["weight"] > 1))
    assert {*own, "kind_audit"} < set(summary["columns"]) and "kind_predicted" in table
    assert table["Kind Confidence"].equals(own["Kind Confidence"])


def test_predict_leaves_no_promise_and_no_outdated_probabilities(headstart, label, audit):
    _, table = label(audit, *PROMISE, "--probabilities", "--save-model", "m.headstart")
    table.assign(kind_probability_plum=0.5).to_csv("finished.csv", index=False)
    run = headstart("predict", "m.headstart", "finished.csv", "--out", "p.csv", "--json").json
    assert "no promise" in run["notices"][-1]
    table = read_table("p.csv")
    likeliest = table[["kind_probability_apple", "kind_probability_pear"]].max(axis=1)
    np.testing.assert_allclose(likeliest, table["kind_confidence"], atol=2e-3)
    assert table["kind_probability_plum"].isna().all()


def test_the_checked_answer_is_the_likeliest_class(label, reach):
    _, table = label(reach("stop"), *PROMISE, "--probabilities")
    assert (table["kind_probability_pear"] > 0.5).equals(table["kind_predicted"] == "pear")


def test_a_long_file_is_finished_through_sorts_and_corrections(label, start, answer, truth, long):
    (summary, table), actions = label(start, *PROMISE), []
    assert sum(line["count"] for line in summary["classes"]) == ROWS
    while summary["action"] != "stop":
        table = answer(table).sort_values(["kind_label_next", "weight"])
        given = table["kind"].count()
        summary, table = label(table, *PROMISE)
        actions.append(summary["action"])
        assert summary["labeled"] == given and len(actions) < 12
    assert summary["promise"]["accepted"] == summary["unlabeled"] > 400
    assert np.mean(answers(table) == truth["kind"]) >= 0.95
    wrong = table.index[table["kind_predicted"] != table["id"].map(truth["kind"])][:3]
    table.loc[wrong, "kind_predicted"] = table["id"].map(truth["kind"])
    summary, again = label(table, *PROMISE)
    assert summary["labeled"] == given + 3 and summary["action"] == "stop"
    assert answers(again).equals(answers(table))


def test_a_long_file_s_oldest_copy_takes_nothing_back(label, truth, answer, long):
    clear = truth[truth["length"].abs() > 0.8].reset_index()
    _, first = label(clear.assign(kind=clear["kind"][::2]), "--suggest", 2)
    table = first
    for _ in range(3):
        _, table = label(answer(table), "--suggest", 2)
    first.to_csv("backup.csv", index=False)
    assert label("backup.csv")[1]["kind"].equals(table["kind"])


def test_a_plain_run_shows_costs_counts_and_reasons(headstart, label, start, truth):
    summary, table = label(start, "--report", "report.html")
    assert [line["accuracy"] for line in summary["costs"]] == [0.9, 0.95, 0.99]
    true, report = truth["kind"].value_counts(), Path("report.html").read_text()
    printed = headstart("label", "in.csv", "--target", "kind", "--start", "logistic").out
    for line in summary["classes"]:
        assert line["low"] <= true[line["label"]] <= line["high"]
        assert all(f"{line['low']} to {line['high']}" in text for text in (report, printed))
    assert "What a promise would cost" in report and "More labels until you may stop" in printed
    asked = table.dropna(subset="kind_label_next")
    for _, row in asked[~asked["kind_note"].str.contains("random")].iterrows():
        assert f"Points to {row['kind_predicted']}" in row["kind_note"]
    assert "Points to" not in "".join(
        table.loc[table["kind"].isna()].drop(asked.index)["kind_note"].dropna()
    )


def test_rows_that_a_search_asked_for_without_a_model_do_not_count(label, truth, answer):
    pears = truth["kind"].where(truth["length"] > 2)
    _, table = label(truth.assign(kind=pears).reset_index(), "--find", "pear", "--suggest", "100")
    summary, again = label(answer(table), "--find", "pear")
    sought = table["kind_note"].fillna("").str.contains("likeliest")
    assert sought.sum() == 100 and not again["kind_note"][sought].str.contains("Counts").any()
    assert summary["estimate"] is None and "shares differ" not in str(summary)


def test_probabilities_get_a_column_each_and_are_never_learned_from(headstart, label, start):
    start = start.assign(kind_probability_old=start["weight"] ** 2)
    start.loc[:3, "kind"] = "plum"
    _, table = label(start, "--probabilities", "--save-model", "m.headstart")
    names = [f"kind_probability_{kind}" for kind in ("apple", "pear", "plum")]
    assert list(table)[-3:] == names and (table.loc[:3, names[2]] == 1).all()
    np.testing.assert_allclose(table[names].sum(axis=1), 1, atol=1e-5)
    np.testing.assert_allclose(table[names].max(axis=1), table["kind_confidence"], atol=2e-3)
    headstart("predict", "m.headstart", "in.csv", "--probabilities", "--out", "p.csv")
    pd.testing.assert_frame_equal(read_table("p.csv")[names][5::4], table[names][5::4], atol=1e-4)
    summary, again = label(table.replace({"kind": {"plum": "apple"}}))
    assert summary["columns"] == ["length", "weight", "kind_probability_old"]
    assert again[names[2]].isna().all() and again["kind_probability_old"].notna().all()
    np.testing.assert_allclose(again[names[:2]].sum(axis=1), 1, atol=1e-5)


def test_labels_keep_counting_after_predict_has_noted_rows(headstart, label, start):
    label(start, "--save-model", "m.headstart")
    start.assign(length=start["length"].mask(start.index >= ROWS - 5, 1e4)).to_csv(
        "far.csv", index=False
    )
    assert (
        headstart("predict", "m.headstart", "far.csv", "--out", "p.csv", "--json").json[
            "unfamiliar"
        ]
        >= 5
    )
    assert label("p.csv")[0]["estimate"]["n_labels"] == 300


@pytest.mark.parametrize(
    ("column", "options", "message"),
    [
        ("x", ("--accuracy", "95"), "between 0 and 1, such as 0.95 for 95%"),
        ("x", ("--accuracy", "95%"), "such as 0.95 for 95%"),
        ("x", ("--find", "plum"), "no row has that label. The classes are 'apple', 'pear'"),
        ("x", ("--find", "pear", *PROMISE), "two goals"),
        ("x", ("--target=length", *PROMISE), "--accuracy is for classes"),
        ("x", ("--target=length", "--probabilities"), "--task classification"),
        ("kind_probability_pear", ("--probabilities",), "'kind_probability_pear' of its own"),
    ],
)
def test_a_goal_that_cannot_be_had_is_refused(headstart, fruit, column, options, message):
    fruit.assign(**{column: fruit["farm"]}).to_csv("in.csv", index=False)
    target = () if "--target=length" in options else ("--target", "kind")
    assert message in headstart("label", "in.csv", *target, *options).error
    assert [path.name for path in Path().iterdir()] == ["in.csv"]
