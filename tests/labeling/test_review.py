import numpy as np
import pandas as pd
import pytest

from headstart import Session
from headstart.findings import (
    MissedClasses,
    NoBetterThanBaseline,
    PossibleSlip,
    Shift,
    UnfamiliarRows,
)

QUICK = {"start": "logistic", "epochs": 0, "random_state": 0}


def found(session, kind):
    return [finding for finding in session.findings() if isinstance(finding, kind)]


def test_a_slip_is_found_with_the_likelier_class(orchard):
    X, y = orchard
    session = Session(X, y[:80].reindex(y.index), **QUICK)
    assert not found(session, Shift | MissedClasses | NoBetterThanBaseline)
    row = int(X["length"][:80].argmax())
    assert row not in [slip.row for slip in found(session, PossibleSlip)]
    session.label(row, "apple")
    assert found(session, PossibleSlip)[0] == PossibleSlip(row, "pear")


def test_a_label_of_the_audit_is_never_called_a_slip(orchard):
    X, y = orchard
    session = Session(X, y[::4].reindex(y.index), **QUICK)
    rows = session.audit(30)
    session.label(rows, y[rows])
    longest = [int(X["length"][among].idxmax()) for among in (rows, y.index[::4])]
    session.label(longest, "apple")
    assert [slip.row for slip in found(session, PossibleSlip) if slip.row in longest] == longest[1:]


def test_the_rows_of_a_class_without_labels_are_unfamiliar(orchard):
    X, y = orchard
    [finding] = found(
        Session(X, y[:80].reindex(y.index).mask(y == "plum"), **QUICK), UnfamiliarRows
    )
    plums = set(y.index[y == "plum"])
    assert finding.many and len(plums & set(finding.rows)) > 0.7 * len(plums | set(finding.rows))


def test_a_rare_class_that_no_column_tells_is_missed_but_its_labels_are_no_slips(orchard):
    session = Session(orchard[0], np.where(np.arange(300) % 10, "no", "yes"), **QUICK)
    assert session.findings() == [MissedClasses(("yes",)), NoBetterThanBaseline()]


def test_after_labels_from_one_end_of_a_column_only_random_rows_count(orchard):
    X, y = orchard
    session = Session(X, y[X["weight"].nlargest(40).index].reindex(y.index), **QUICK)
    assert [shift.column for shift in found(session, Shift)] == ["weight"]
    assert session.evaluation is None and session.model().evaluation_ is None
    rows, reasons = zip(*session.explain_suggestions(20), strict=True)
    assert set(reasons) == {"random"}
    session.label(rows, y[list(rows)])
    assert session.evaluation.n_labels == 20


@pytest.mark.parametrize("name", ["sick", "page_blocks", "rice"])
def test_random_labels_and_a_quota_for_each_class_are_no_shift(data, name):
    frame = pd.read_csv(data / "suite" / f"{name}.csv.gz").sample(1500, random_state=0)
    for seed in range(2):
        shuffled = frame.sample(frac=1, random_state=seed)
        for labeled in (shuffled[:30], shuffled.groupby("class").head(15)):
            session = Session(frame.assign(**{"class": labeled["class"]}), "class", random_state=0)
            assert session.labels["representative"].all()
