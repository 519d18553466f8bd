"""Labels that a column gives away, and labels whose classes have other shares than the table's."""

import numpy as np
import pandas as pd
import pytest

from headstart import HeadstartClassifier, Session
from headstart.findings import LabeledBlock, MissedClasses, PossibleLeak, Shift, SkewedShares

QUICK = {"start": "logistic", "epochs": 0, "random_state": 0}
PICKED = np.arange(0, 1200, 20)


def table(share=0.5, signal=0.0, seed=0):
    rng = np.random.default_rng(seed)
    yes = rng.random(1200) < share
    X = pd.DataFrame(rng.normal(size=(1200, 4)) + signal * yes[:, None]).add_prefix("x")
    return X, pd.Series(np.where(yes, "yes", "no"))


def leaked(y):
    """The labels on the picked rows, and other rows' labels on the rest."""
    return y.where(y.index.isin(PICKED), np.random.default_rng(1).permutation(y))


def session_of(X, y, rows, **options):
    return Session(X, y.iloc[rows].reindex(y.index), **QUICK | options)


def found(session, kind):
    return [finding for finding in session.findings() if isinstance(finding, kind)]


def label_random_rows(session, y, count):
    rows, reasons = zip(*session.explain_suggestions(count), strict=True)
    assert set(reasons) == {"random"}
    session.label(rows, y[list(rows)])


def covers(session, y):
    low, high = session.evaluation.interval
    return low <= (session.predict() == y).drop(session.labels.index).mean() <= high


@pytest.mark.parametrize(
    "coding", [{"yes": "yes", "no": "no"}, {"yes": 0, "no": 1}, {"yes": "x", "no": None}]
)
def test_a_copy_of_the_labels_gives_no_estimate_until_random_rows_expose_it(coding):
    X, y = table()
    session = session_of(X.assign(status=leaked(y).map(coding)), y, PICKED)
    assert found(session, PossibleLeak) == [PossibleLeak("status", confirmed=False)]
    assert session.evaluation is None and session.model().evaluation_ is None
    assert not session.labels["representative"].any()
    label_random_rows(session, y, 30)
    assert found(session, PossibleLeak) == [PossibleLeak("status", confirmed=True)]
    assert session.evaluation.n_labels == 30 and covers(session, y)


def test_random_rows_clear_a_column_that_is_honestly_perfect():
    X, y = table()
    session = session_of(X.assign(status=y == "yes"), y, PICKED)
    label_random_rows(session, y, 20)
    assert not found(session, PossibleLeak) and not session.left_out
    assert session.model().evaluation_.n_labels == 80 and covers(session, y)


def test_a_near_copy_is_suspect_only_where_it_loses_its_relation_to_the_other_columns():
    X, y = table(signal=1)
    noise = np.random.default_rng(2).normal(0, 0.2, len(y))
    leaky = session_of(X.assign(score=(leaked(y) == "yes") + noise), y, PICKED)
    assert found(leaky, PossibleLeak) == [PossibleLeak("score", confirmed=False)]
    assert session_of(X.assign(score=(y == "yes") + noise), y, PICKED).evaluation.n_labels == 60


def test_random_rows_do_not_condemn_an_honest_column_for_a_rare_class():
    for seed in range(20):
        X, y = table(share=0.08, signal=3.3, seed=seed)
        session = session_of(X[["x0"]], y, np.arange(300))
        session.label(range(300, 340), y[300:340], reason="random")
        assert session._job.state.leak is None


def test_a_copy_of_a_number_in_other_units_gives_no_estimate():
    X, _ = table()
    y = X.pop("x0")
    session = session_of(X.assign(cents=100 * leaked(y)), y, PICKED, start="least_squares")
    assert found(session, PossibleLeak) == [PossibleLeak("cents", confirmed=False)]
    assert session.evaluation is None


def enriched(y, yes=45, no=25):
    y = y[:1100].sample(frac=1, random_state=0)
    return np.r_[y.index[y == "yes"][:yes], y.index[y == "no"][:no]]


def test_too_many_labels_of_a_rare_class_give_no_estimate_until_random_rows_do():
    X, y = table(share=0.06, signal=0.7)
    session = session_of(X, y, enriched(y))
    assert found(session, SkewedShares) == [SkewedShares("yes", 45 / 70)]
    assert session.evaluation is None and not session.labels["representative"].any()
    label_random_rows(session, y, 30)
    assert session.evaluation.n_labels == 30 and covers(session, y)


def test_random_rows_show_the_skew_where_no_column_does():
    X, y = table(share=0.06)
    session = session_of(X, y, enriched(y))
    assert not found(session, SkewedShares)
    session.label(range(1100, 1120), y[1100:1120], reason="random")
    assert found(session, SkewedShares) and session.evaluation.n_labels == 20


def test_a_quota_is_noted_and_counts_only_where_the_start_corrects_for_it():
    X, y = table(share=0.06, signal=1)
    for start, counts in (("auto", True), ("logistic", False)):
        session = session_of(X, y, enriched(y, 30, 30), start=start)
        assert session._job.state.skew == SkewedShares("yes", 0.5)
        assert (session.labels["representative"] == counts).all()


def test_random_labels_seldom_raise_an_alarm():
    tables = [table(0.3, signal, seed) for signal in (0, 0.5, 2) for seed in range(20)]
    order = np.arange(1200).reshape(20, 60).T.ravel()  # which spreads the first 60 rows evenly
    tables = [[part.iloc[order].reset_index(drop=True) for part in pair] for pair in tables]
    assert sum(session_of(X, y, PICKED)._job.state.bias is not None for X, y in tables) <= 3


def test_an_estimator_warns_and_gives_an_estimate_only_from_marked_rows():
    X, y = table(share=0.06, signal=0.7)
    model, drawn = HeadstartClassifier(cv=5, **QUICK), y.index >= 1160
    with pytest.warns(UserWarning, match="may be far off.*'yes' is 64% of them"):
        assert model.fit(X, y[enriched(y)].reindex(y.index)).evaluation_ is not None
    X, y = table()
    X = X.assign(status=leaked(y))
    with pytest.warns(UserWarning, match="'status' gives away"):
        assert model.fit(X, y[PICKED].reindex(y.index)).evaluation_ is None
    model.fit(X, y.where(y.index.isin(PICKED) | drawn), representative=drawn)
    assert model.evaluation_.interval[0] < model.score(X[1:1160:2], y[1:1160:2]) < 0.6


def test_the_only_label_of_a_class_counts_in_the_baseline_and_is_missed_unless_it_stands_apart():
    for signal, missed in ((0, [MissedClasses(("yes",))]), (8, [])):
        X, y = table(share=0.02, signal=signal)
        session = session_of(X, y, enriched(y, 1, 49))
        assert session.evaluation.baseline == pytest.approx(0.98)
        assert found(session, MissedClasses) == missed


def test_the_axes_of_a_text_have_no_range_to_lie_outside():
    rng = np.random.default_rng(0)
    words = np.array([f"{a}{b}{c}" for a in "bdfgklm" for b in "aeiou" for c in "nprst"])
    X = pd.DataFrame({"note": [" ".join(rng.choice(words, 12)) for _ in range(300)]})
    session = Session(X, text_features=["note"], text_encoder="ngrams", **QUICK)
    table = session._job.state.setup.table
    central = np.argsort(np.abs(table.rows[:, table.encoder.spans[0].start]))[:30]
    session.label(central, np.arange(30) % 2, reason="typical")
    assert not [shift for shift in found(session, Shift) if shift.column]


def test_a_column_that_gives_the_labels_away_is_left_out_until_it_is_named_in_use():
    X, y = table(signal=1)
    X = X.assign(status=leaked(y))
    session = session_of(X, y, PICKED)
    assert session.left_out == {"status": "gives the labels away"}
    assert np.mean(session.predict() == y) > 0.75 and session.model().score(X, y) > 0.75
    kept = session_of(X, y, PICKED, use=["status"])
    assert not kept.left_out and np.mean(kept.predict() == y) < 0.65


@pytest.mark.parametrize("slips", [0, 1, 3])
def test_labels_in_one_block_give_no_figure_before_random_rows_have_checked_them(slips):
    """Whoever labeled the top of the table also mended a column there, and nowhere else."""
    X, y = table()
    status = y.where(y.index < 60, np.random.default_rng(1).permutation(y))
    status[:slips] = status[:slips].map({"yes": "no", "no": "yes"})
    session = session_of(X.assign(status=status), y, np.arange(60))
    assert session.evaluation is None and found(session, PossibleLeak | LabeledBlock)
    label_random_rows(session, y, 30)
    assert session.evaluation.n_labels == 30 and covers(session, y)
    assert session.evaluation.interval[1] < 0.8


def test_a_block_that_random_rows_bear_out_counts_again():
    X, y = table(signal=1)
    session = session_of(X, y, np.arange(60))
    assert found(session, LabeledBlock) and session.evaluation is None
    label_random_rows(session, y, 20)
    assert not found(session, LabeledBlock) and session.evaluation.n_labels == 80


def test_recall_rests_on_the_rows_that_no_model_picked():
    X, y = table(signal=1)
    session = session_of(X, y, PICKED)
    hard = np.abs(X.sum(axis=1) - 2).drop(PICKED).nsmallest(150).index
    session.label(hard, y[hard], reason="suggested")
    evaluation, labels = session.evaluation, session.labels
    right = pd.Series(session.classes[evaluation.held_out.argmax(axis=1)] == labels["label"])
    assert evaluation.recall == pytest.approx(right[PICKED].groupby(y).mean().to_dict())
    assert np.mean([*evaluation.recall.values()]) > right.mean() + 0.1


def test_corrections_of_the_predictions_do_not_count_toward_the_estimate():
    X, y = table(signal=1)
    session = session_of(X, y, PICKED)
    wrong = np.flatnonzero(session.predict() != y)[::4]
    session.label(wrong, y[wrong])
    assert set(session.labels["reason"][wrong]) == {"reviewed"}
    assert session.evaluation.n_labels == len(PICKED)
