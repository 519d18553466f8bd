import shutil
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

from headstart import read_table
from headstart.workflows.reading import table as reading

FIXTURES = Path(__file__).parent.parent / "fixtures"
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
    return truth.assign(kind=truth["kind"][:300]).reset_index()


@pytest.fixture
def answer(truth):
    def answer(table):
        asked = table["kind_label_next"].notna()
        return table.assign(kind=table["kind"].mask(asked, table["id"].map(truth["kind"])))

    return answer


@pytest.fixture(scope="module")
def made():
    """Tables that take several runs to make, and are the same for every test."""
    return {}


@pytest.fixture
def audit(label, start, answer, made):
    """Her file with the audit's rows labeled, and not yet run again."""
    if "audit" not in made:
        summary, table = label(start, *PROMISE)
        while summary["action"] == "teach":
            summary, table = label(answer(table), *PROMISE)
        assert summary["action"] == "audit" and summary["promise"] is None
        made["audit"] = answer(table)
    return made["audit"].copy()


def accepted(table):
    waiting = table["kind"].isna() & ~table["kind_note"].fillna("").str.contains("review|audit")
    return table[waiting].set_index("id")["kind_predicted"].sort_index()


@pytest.mark.parametrize("suffix", ["csv", "xlsx"])
def test_round_by_round_she_gets_a_finished_file(label, truth, answer, no_pretraining, suffix):
    table, actions = truth.drop(columns="kind").reset_index(), []
    while "stop" not in actions:
        shuffled = table.sample(frac=1, random_state=len(actions))
        getattr(shuffled, "to_csv" if suffix == "csv" else "to_excel")(f"in.{suffix}", index=False)
        summary, table = label(f"in.{suffix}", *PROMISE, out=f"out.{suffix}")
        assert len(summary["label_next"]) == table["kind_label_next"].count()
        table, actions = answer(table), [*actions, summary["action"]]
        assert len(actions) < 15
    assert actions[0] == "teach" and "audit" in actions
    assert np.mean(table["kind_predicted"] == table["id"].map(truth["kind"])) >= 0.95
    assert summary["promise"]["accepted"] == summary["unlabeled"] > ROWS / 2
    assert summary["next_step"].startswith("You may stop.") and summary["columns"] == [
        "length",
        "weight",
    ]
    assert summary["verdict"][0] == "The file is at least 95% accurate, with 90% confidence."
    assert not [text for text in summary["warnings"] if "Check your label" not in text]


def test_an_audit_without_labels_is_asked_for_again(label, audit):
    asked = audit["kind_label_next"].notna()
    assert audit.loc[asked, "kind_note"].str.startswith("For the audit").all()
    assert not audit.loc[asked, "kind_note"].str.contains("Points to").any()
    summary, again = label(audit.assign(kind=audit["kind"].mask(asked)), *PROMISE)
    assert summary["action"] == "audit" and summary["promise"] is None
    pd.testing.assert_series_equal(again["kind_label_next"], audit["kind_label_next"])
    pd.testing.assert_series_equal(again["kind_audit"], audit["kind_audit"])


def test_accepted_rows_keep_their_answers_while_the_model_changes(label, audit):
    table = label(audit, *PROMISE)[1]
    taught = table["kind_audit"].isna() & (table["length"].abs() < 1) & (table.index % 3 > 0)
    summary, later = label(table.assign(kind=table["kind"].mask(taught, "pear")), *PROMISE)
    pd.testing.assert_series_equal(accepted(later), accepted(table))
    assert summary["promise"]["accepted"] == len(accepted(table)) > 400
    summary, unpromised = label(later)
    assert (
        unpromised.set_index("id")["kind_predicted"][accepted(table).index] != accepted(table)
    ).any()
    assert any("Nothing is promised without --accuracy" in text for text in summary["warnings"])
    pd.testing.assert_series_equal(accepted(label(unpromised, *PROMISE)[1]), accepted(table))


@pytest.mark.parametrize("damage", ["skip", "delete", "erase", "repeat"])
def test_a_lost_audit_row_counts_as_a_mistake(label, audit, damage):
    whole, lost = label(audit, *PROMISE)[0]["promise"], audit["kind_label_next"].isin(range(1, 31))
    damaged = {
        "skip": lambda: audit.assign(kind=audit["kind"].mask(lost)),
        "delete": lambda: audit[~lost],
        "erase": lambda: audit.assign(kind_audit=audit["kind_audit"].mask(lost)),
        "repeat": lambda: pd.concat([audit, audit[lost]]),
    }[damage]()
    summary, table = label(damaged, *PROMISE)
    assert summary["action"] in ("audit", "teach")
    assert summary["promise"] is None or summary["promise"]["accepted"] < whole["accepted"] / 2
    assert ("has lost 30 of" in str(summary["warnings"])) == (damage != "skip")
    if damage == "skip":
        assert "30 more rows of the audit had no label" in summary["verdict"][1]
        assert table["kind_label_next"].notna().tolist() == lost.tolist()


def test_a_new_audit_says_how_the_last_one_came_out(label, audit):
    stricter = np.where(audit["length"] > 1, "pear", "apple")
    changed = audit.assign(kind=audit["kind"].mask(audit["kind"].notna(), stricter))
    drawn = changed[changed["kind_label_next"].notna()]
    wrong = (drawn["kind"] != drawn["kind_predicted"]).sum()
    summary, _ = label(changed, *PROMISE)
    assert f"found the model wrong on {wrong} of {len(drawn)} rows" in str(summary["warnings"])


def test_rows_that_she_adds_are_not_accepted(label, audit, start):
    added = start[-10:].assign(id=np.arange(10) + ROWS)
    summary, table = label(pd.concat([audit, added]), *PROMISE)
    assert summary["promise"]["accepted"] > 400 and accepted(table).index.max() < ROWS


@pytest.mark.parametrize("rows", [10, ROWS // 3, ROWS])
def test_records_that_were_sorted_apart_are_put_back(label, audit, rows):
    whole, table = label(audit, *PROMISE)
    moved = audit["kind_audit"].copy()
    moved[-rows:] = np.roll(moved[-rows:], 3)
    summary, mended = label(audit.assign(kind_audit=moved), *PROMISE)
    assert any("sorted apart" in text for text in summary["warnings"])
    assert summary["promise"] == whole["promise"]
    pd.testing.assert_frame_equal(mended, table)


@pytest.mark.parametrize(
    "change",
    [
        lambda table: table.assign(comment=pd.Series(["ask Bo", "odd"] * 50)),
        lambda table: table.assign(heavy=table["weight"] > 0),
        lambda table: table.drop(columns="weight"),
        lambda table: table.round({"length": 1, "weight": 1}),
    ],
    ids=["comments", "a column more", "a column less", "rounded"],
)
def test_a_partial_sort_is_seen_although_the_columns_have_changed(label, audit, change):
    whole, moved = label(audit, *PROMISE)[0], audit["kind_audit"].copy()
    moved[-200:] = np.roll(moved[-200:], 3)
    summary, _ = label(change(audit).assign(kind_audit=moved), *PROMISE)
    [warning] = [text for text in summary["warnings"] if "sorted apart" in text]
    if "comment" in change(audit):
        assert summary["promise"] == whole["promise"]
    else:
        assert summary["promise"] is None and "It is void. To keep the audit, undo" in warning


def test_rows_that_she_has_numbered_anew_keep_their_records(label, audit):
    renumbered = audit.sort_values("weight").assign(id=np.arange(ROWS))
    whole, summary = (label(table, *PROMISE)[0] for table in (audit, renumbered))
    assert summary["promise"] == whole["promise"] and "sorted" not in str(summary["warnings"])


def test_records_that_no_hash_can_check_are_said_to_be_so(label, audit):
    changed = audit.drop(columns="id").assign(weight=audit["weight"] + 10)
    changed["length"] += 1e-4
    summary, _ = label(changed, *PROMISE)
    assert summary["promise"] and "cannot be checked against" in str(summary["warnings"])
    moved = audit["kind_audit"].sample(frac=1, random_state=0).to_numpy()
    summary, _ = label(changed.assign(kind_audit=moved), *PROMISE)
    assert summary["promise"] is None and "It is void" in str(summary["warnings"])


def test_a_sort_among_repeated_rows_is_named_as_the_cause(label, start):
    coarse = start.drop(columns="id").round(0)
    summary, table = label(coarse, "--accuracy", "0.8")
    assert summary["action"] == "audit"
    moved = table.assign(kind_audit=table["kind_audit"].sample(frac=1, random_state=0).to_numpy())
    warnings = str(label(moved, "--accuracy", "0.8")[0]["warnings"])
    assert "sorted apart" in warnings and "undo that sort" in warnings


def test_an_audit_whose_column_is_gone_is_not_replaced_in_silence(label, audit, start):
    for table in (audit.drop(columns="kind_audit"), audit.assign(kind_audit=np.nan)):
        assert "'kind_audit' is missing or empty" in str(label(table, *PROMISE)[0]["warnings"])
    assert "kind_audit" not in str(label(label(start)[1], *PROMISE)[0]["warnings"])


@pytest.mark.parametrize("rename", [str.upper, lambda name: name.replace("_", " ").title()])
def test_results_are_still_results_under_a_respelled_header(label, audit, rename):
    whole, table = label(audit, *PROMISE, "--probabilities")
    summary, again = label(table.rename(columns=rename), *PROMISE)
    assert summary["columns"] == [rename("length"), rename("weight")]
    assert summary["promise"] == whole["promise"]
    assert again[rename("kind_audit")].equals(table["kind_audit"])
    assert len(again.columns) <= len(table.columns) + 2


def test_her_own_columns_with_names_like_the_results_are_kept(label, start):
    own = {"Kind Predicted": start["weight"] > 0, "Kind Confidence": start["weight"].abs()}
    summary, table = label(start.assign(**own))
    assert set(own) < set(summary["columns"]) and "kind_predicted" in table
    assert table["Kind Confidence"].equals(own["Kind Confidence"])


@pytest.mark.parametrize(
    "change",
    [
        lambda table: table.round({"weight": 2}),
        lambda table: table.drop(columns="weight"),
        lambda table: table.drop(columns="kind_predicted"),
        lambda table: table[table.columns[::-1]],
    ],
    ids=["rounded", "without a column", "without predictions", "reordered"],
)
def test_the_audit_survives_changes_to_the_columns(label, audit, change):
    whole, summary = (label(table, *PROMISE)[0] for table in (audit, change(audit)))
    assert summary["promise"] == whole["promise"] and not summary["left_out"].keys() - {"id"}
    assert not [text for text in summary["warnings"] if "audit" in text]


def test_rows_drawn_for_a_longer_audit_are_not_called_skipped(label, audit):
    for accuracy in ("0.96", "0.97", "0.98", "0.99"):
        summary, table = label(audit, "--accuracy", accuracy, "--suggest", "0")
        if summary["action"] == "audit":
            break
    assert summary["action"] == "audit" and summary["promise"]["skipped"] == 0
    assert summary["verdict"][0].startswith("As it stands") and "no label" not in str(summary)
    assert min(line["accuracy"] for line in summary["costs"]) == float(accuracy)
    assert table["kind_label_next"].notna().any()


def test_a_renamed_class_is_named_as_the_cause_of_a_new_audit(label, audit):
    whole, renamed = label(audit, *PROMISE)[0], audit.replace({"kind": {"pear": "quince"}})
    assert "predictions of 'pear', which no label" in str(label(renamed, *PROMISE)[0]["warnings"])
    renamed["kind_audit"] = audit["kind_audit"].str.replace("pear", "quince")
    assert label(renamed, *PROMISE)[0]["promise"] == whole["promise"]


def test_predict_leaves_no_promise_and_no_outdated_probabilities(headstart, label, audit, start):
    label(start[100:], "--save-model", "m.headstart")
    finished = label(audit, *PROMISE, "--probabilities")[1].assign(kind_probability_plum=0.5)
    finished.to_csv("finished.csv", index=False)
    run = headstart("predict", "m.headstart", "finished.csv", "--out", "p.csv", "--json").json
    assert "nothing is promised" in run["warnings"][-1]
    table = read_table("p.csv")
    likeliest = table[["kind_probability_apple", "kind_probability_pear"]].max(axis=1)
    np.testing.assert_allclose(likeliest, table["kind_confidence"], atol=2e-3)
    assert table["kind_probability_plum"].isna().all()


def test_classes_keep_their_audit_when_a_spreadsheet_respells_them(label, audit):
    whole = label(audit, *PROMISE)[0]["promise"]
    assert label(audit.assign(kind=audit["kind"].str.upper()), *PROMISE)[0]["promise"] == whole


def test_the_promise_covers_the_rows_that_a_session_does_not_hold(
    label, start, answer, truth, monkeypatch
):
    monkeypatch.setattr(reading, "SAMPLE_ROWS", 200)
    summary, table = label(start, *PROMISE)
    assert sum(line["count"] for line in summary["classes"]) == ROWS
    while summary["action"] != "stop":
        summary, table = label(answer(table), *PROMISE)
    assert summary["promise"]["accepted"] == summary["unlabeled"] > 400
    assert np.mean(table["kind_predicted"] == table["id"].map(truth["kind"])) >= 0.95


def test_rows_to_review_do_not_tilt_the_sample_of_a_long_file(label, audit, monkeypatch):
    table = label(audit, *PROMISE)[1]
    apples = table["kind"].isna() & (table["length"] < 0)
    table["kind_label_next"] = apples.cumsum().where(apples)
    monkeypatch.setattr(reading, "SAMPLE_ROWS", 200)
    counts = [label(x)[0]["classes"] for x in (table, table.drop(columns="kind_label_next"))]
    assert abs(counts[0][0]["count"] - counts[1][0]["count"]) < 0.04 * ROWS


def test_the_first_layout_of_the_audit_column_is_still_read(label):
    shutil.copy(FIXTURES / "labeled-audit-A.csv", "in.csv")
    summary, table = label("in.csv", "--accuracy", "0.9")
    stored = read_table("in.csv")
    assert {name: summary["promise"][name] for name in ("accepted", "audited", "mistakes")} == {
        "accepted": 192,
        "audited": 39,
        "mistakes": 3,
    }
    rows = table["id"].isin(accepted(table).index)
    assert (
        table["kind_predicted"][rows] == stored["kind_audit"][rows].str.split(":").str[-1]
    ).all()


def test_a_plain_run_shows_costs_counts_and_reasons(headstart, label, start, truth):
    summary, table = label(start, "--report", "report.html")
    assert [line["accuracy"] for line in summary["costs"]] == [0.9, 0.95, 0.99]
    true, report = truth["kind"].value_counts(), Path("report.html").read_text()
    printed = headstart("label", "in.csv", "--target", "kind", "--start", "logistic").out
    for line in summary["classes"]:
        assert line["low"] <= true[line["label"]] <= line["high"]
        assert all(f"{line['low']} to {line['high']}" in text for text in (report, printed))
    assert "What a promise would cost" in report and "if you teach first" in printed
    asked = table.dropna(subset="kind_label_next")
    for _, row in asked[~asked["kind_note"].str.contains("random")].iterrows():
        assert f"Points to {row['kind_predicted']}" in row["kind_note"]
    assert "Points to" not in "".join(
        table.loc[table["kind"].isna()].drop(asked.index)["kind_note"].dropna()
    )


def test_with_every_label_she_may_stop(label, whole):
    for options in ((), PROMISE, ("--find", "pear")):
        summary, _ = label(whole, *options)
        assert summary["next_step"] == "You may stop. Every row has your label."
        assert summary["promise"] is None


def test_find_asks_for_the_likeliest_rows_and_tells_how_many_are_left(label, start, truth):
    summary, table = label(start, "--find", "PEAR")
    asked = table.dropna(subset="kind_label_next").sort_values("kind_label_next")
    assert asked["kind_note"].str.contains("random").tolist() == [False] * 16 + [True] * 4
    assert set(truth["kind"][asked["id"][:16]]) == {"pear"}
    search, pears = summary["find"], truth["kind"] == "pear"
    assert search["found"] == pears[:300].sum()
    assert search["low"] <= pears[300:].sum() <= search["high"]
    assert f"About {search['unfound']} are still unfound" in summary["verdict"][0]


def test_rows_that_a_search_asked_for_without_a_model_do_not_count(label, truth, answer):
    pears = truth["kind"].where(truth["length"] > 2)
    _, table = label(truth.assign(kind=pears).reset_index(), "--find", "pear", "--suggest", "100")
    summary, again = label(answer(table), "--find", "pear")
    sought = table["kind_note"].fillna("").str.contains("likeliest")
    assert sought.sum() == 80 and not again["kind_note"][sought].str.contains("Counts").any()
    assert summary["estimate"]["n_labels"] == 20 and "shares differ" not in str(summary)


def test_probabilities_get_a_column_each_and_are_never_learned_from(headstart, label, start):
    start = start.assign(kind_probability_old=start["weight"] ** 2)
    start.loc[:3, "kind"] = "plum"
    _, table = label(start, "--probabilities", "--save-model", "m.headstart")
    names = [f"kind_probability_{kind}" for kind in ("apple", "pear", "plum")]
    assert list(table)[-3:] == names and (table.loc[:3, names[2]] == 1).all()
    np.testing.assert_allclose(table[names].sum(axis=1), 1, atol=1e-5)
    np.testing.assert_allclose(table[names].max(axis=1), table["kind_confidence"], atol=2e-3)
    headstart("predict", "m.headstart", "in.csv", "--probabilities", "--out", "p.csv")
    pd.testing.assert_frame_equal(read_table("p.csv")[names][300:], table[names][300:])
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
        ("x", ("--target", "length", *PROMISE), "--accuracy is for classes"),
        ("x", ("--target", "length", "--probabilities"), "--task classification"),
        ("kind_audit", PROMISE, "'kind_audit' of its own"),
        ("kind_probability_pear", ("--probabilities",), "'kind_probability_pear' of its own"),
    ],
)
def test_a_goal_that_cannot_be_had_is_refused(headstart, fruit, column, options, message):
    fruit.assign(**{column: fruit["farm"]}).to_csv("in.csv", index=False)
    assert message in headstart("label", "in.csv", "--target", "kind", *options).error
