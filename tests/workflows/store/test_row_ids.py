"""A row keeps its id through what people do to a file, and never gets another row's."""

from contextlib import closing

import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st

from headstart.files import open_table
from headstart.workflows.store.database import Store
from headstart.workflows.store.row_ids import RowIds

ROWS = 40


def orders(seed=0, rows=ROWS):
    rng = np.random.default_rng(seed)
    return pd.DataFrame(
        {
            "order": [f"T{i}" for i in range(rows)],
            "note": [f"note {word}" for word in rng.integers(10**9, size=rows)],
            "amount": rng.normal(50, 9, rows).round(3),
            "shop": rng.choice(["north", "south"], rows),
        }
    )


def ids_of(folder, *frames, **options):
    """The last frame's ids, each as a row of the first frame, or -1 for a new row."""
    path = folder / "table.csv"
    with closing(Store(folder / "store", like=path)) as store:
        for frame in frames:
            frame.to_csv(path, index=False)
            found = RowIds.of(open_table(path), store, ["kind"], **options)
            found.save(store)
    assert len(set(found.ids)) == len(found.ids)
    return np.where(found.ids < len(frames[0]), found.ids, -1).tolist()


def shuffled(frame):
    return frame.sample(frac=1, random_state=0)


@given(order=st.permutations(range(2 * ROWS)), kept=st.integers(5, 2 * ROWS))
def test_any_sort_with_rows_added_and_deleted(tmp_path_factory, order, kept):
    table, rows = orders(rows=2 * ROWS), order[:kept]
    found = ids_of(tmp_path_factory.mktemp("ids"), table[:ROWS], table.iloc[rows])
    assert found == [row if row < ROWS else -1 for row in rows]


@pytest.mark.parametrize(
    "change",
    [
        lambda x: x[x.columns[::-1]],
        lambda x: x.assign(comment="seen", kind="pear"),
        lambda x: x.rename(columns={"note": "Message", "order": "no"}),
        lambda x: x.drop(columns="amount"),
        lambda x: x.assign(note=" " + x["note"], amount=x["amount"].map("{:.5f}".format)),
    ],
    ids=["moved", "added", "renamed", "dropped", "respelled"],
)
def test_a_sort_with_changed_columns(tmp_path, change):
    later = shuffled(change(orders()))
    assert ids_of(tmp_path, orders(), later) == later.index.tolist()


@pytest.mark.parametrize("keep_changed", [False, True])
@pytest.mark.parametrize(
    "change",
    [
        lambda x: x.assign(amount=x["amount"].round()),
        lambda x: x.assign(shop=x["shop"].mask(x.index % 2 == 0, "east")),
    ],
    ids=["rounded", "updated"],
)
def test_a_row_that_has_changed_for_the_model_is_new_unless_it_is_kept(
    tmp_path, change, keep_changed
):
    later = shuffled(change(orders()))
    kept = (later == shuffled(orders())).all(axis=1) | keep_changed
    found = ids_of(tmp_path, orders(), later, keep_changed=keep_changed)
    assert found == later.index.where(kept, -1).tolist()


def test_a_row_that_has_changed_in_an_ignored_column_is_the_same(tmp_path):
    later = shuffled(orders().assign(note=orders()["note"].mask(orders().index == 3, "mended")))
    assert ids_of(tmp_path, orders(), later, ignored=["note"]) == later.index.tolist()


def test_rows_that_were_numbered_anew_go_by_their_other_cells(tmp_path):
    first = orders()[["note"]].assign(number=np.arange(ROWS) + 1)
    later = shuffled(first).assign(number=np.arange(ROWS) + 1)
    assert ids_of(tmp_path, first, later) == later.index.tolist()


@pytest.mark.parametrize("columns", [["order", "note"], ["order", "note", "shop"], list(orders())])
def test_another_export_with_the_same_ids_inherits_nothing(tmp_path, columns):
    assert set(ids_of(tmp_path, orders(0)[columns], orders(1)[columns])) == {-1}


def test_a_row_that_takes_a_deleted_one_s_number_is_new(tmp_path):
    first = orders()[["note", "shop"]].assign(number=np.arange(ROWS))
    later = first.assign(note=first["note"].mask(first.index == ROWS - 1, "another"))
    assert ids_of(tmp_path, first, later) == [*range(ROWS - 1), -1]


def test_rows_that_only_a_lost_column_told_apart_are_not_guessed(tmp_path):
    assert set(ids_of(tmp_path, orders(), shuffled(orders())[["shop"]].assign(x=1))) == {-1}


def test_copies_keep_their_order(tmp_path):
    first = pd.DataFrame({"colour": ["red", "blue"] * 10, "size": [1.5, 2.5] * 10})
    assert ids_of(tmp_path, first, pd.concat([first, first[:2]])) == [*range(20), -1, -1]


def test_rows_that_come_back_have_their_ids_again(tmp_path):
    later = shuffled(orders())
    assert ids_of(tmp_path, orders(), orders()[:10], orders(1), later) == later.index.tolist()


def test_other_texts_from_the_same_customers_inherit_nothing(tmp_path):
    def export(seed):
        texts = "My parcel has not come, see " + orders(seed)["note"]
        return orders(0)[["order", "amount"]].assign(text=texts)

    assert set(ids_of(tmp_path, export(0), export(1))) == {-1}


@pytest.mark.parametrize("labeled", [ROWS, ROWS // 2])
def test_rows_that_differ_only_in_a_column_of_labels_are_told_apart(tmp_path, labeled):
    first = orders()[["shop"]].assign(kind=orders()["amount"][:labeled])
    later = shuffled(first)
    found = np.array(ids_of(tmp_path, first, later))
    assert (found == later.index)[later["kind"].notna()].all()
