"""Each option of the shuffle start, and the shuffled rows behind it."""

import numpy as np
import pytest
import torch
from torch.nn.modules.module import register_module_forward_pre_hook

from headstart import HeadstartClassifier
from headstart.networks.containers import Chain
from headstart.networks.dense import Activation, Dense
from headstart.networks.shuffling import Shuffler, tie_copies
from headstart.starts import Shuffle

ROWS = 100
X = np.random.default_rng(0).normal(size=(ROWS, 4))
Y = np.where(np.arange(ROWS) < 20, X[:, 0] > 0, np.nan)
# A tenth of the cells of a 10 by 10 grid, so that a tenth of its shuffled rows are real ones.
DIAGONAL = np.tile(np.arange(10.0), (2, 10)).T


def fit(start, X=X, y=Y, epochs=0, **options):
    options = {"hidden_layer_sizes": (8, 8), "random_state": 0} | options
    return HeadstartClassifier(start, epochs=epochs, **options).fit(X, y)


def weights(model):
    return [layer.weight for layer in model.network_.modules() if isinstance(layer, Dense)]


def same_weights(first, second):
    return [torch.equal(a, b) for a, b in zip(weights(first), weights(second), strict=True)]


def as_set(rows):
    return set(map(tuple, rows.tolist()))


def pretext(start, X=X):
    """The batches that pretraining learns from, those that it validates on, and the real rows."""
    learned, validated = [], []

    def record(module, arguments):
        if isinstance(module, Chain) and isinstance(next(iter(module.layers), None), Dense):
            (learned if module.training else validated).append(arguments[0])

    with register_module_forward_pre_hook(record):
        model = fit(start, X)
    return learned, validated, as_set(model.network_.layers[0](torch.tensor(X)))


def shuffler(features, sources=None):
    features = torch.as_tensor(features).float()
    sources = torch.arange(features.shape[1]) if sources is None else torch.tensor(sources)
    return Shuffler(features, sources, torch.Generator().manual_seed(0))


def test_a_shuffled_table_keeps_each_column_and_breaks_their_link():
    real = shuffler(np.tile(np.arange(1000), (2, 1)).T)
    table = real.table()
    assert torch.equal(table.sort(dim=0).values, real.features)
    assert abs(torch.corrcoef(table.T)[0, 1]) < 0.1


@pytest.mark.parametrize("draw", [Shuffler.table, lambda real: real.rows(ROWS)])
def test_features_of_one_column_move_together(draw):
    real = shuffler(X, sources=[7, 2, 7, 5])
    rows = draw(real)
    assert as_set(rows[:, [0, 2]]) <= as_set(real.features[:, [0, 2]])
    assert len(as_set(rows[:, :2]) & as_set(real.features[:, :2])) < 10


def test_partly_shuffled_rows_change_only_in_the_marked_cells():
    real, batch = shuffler(X), torch.arange(ROWS).flip(0)
    rows, marked = real.partly(batch, 0.3)
    changed = rows != real.features[batch]
    assert not changed[~marked].any()
    assert changed.float().mean() == pytest.approx(0.3, abs=0.06)


def test_only_rows_that_equal_a_real_one_are_drawn_again():
    real = shuffler(DIAGONAL)
    before = real.table()
    after = real.without_real(before)
    assert torch.equal((before != after).any(dim=1), before[:, 0] == before[:, 1])
    assert as_set(before) & as_set(real.features)
    assert not as_set(after) & as_set(real.features)


def test_redrawing_gives_up_where_every_possible_row_is_real():
    real = shuffler([[0, 0], [0, 1], [1, 0], [1, 1]])
    assert real.without_real(real.table()).shape == (4, 2)


def test_copies_are_tied_in_any_unit_but_related_and_constant_columns_are_not():
    a, b = X[:, 0], X[:, 1]
    columns = np.column_stack([a, b, 32 - 1.8 * a, a + 0.3 * b, 0 * a, 0 * a, b])
    assert tie_copies(torch.tensor(columns), torch.arange(7)).tolist() == [0, 1, 0, 3, 4, 5, 1]


def test_categories_are_tied_only_if_all_their_levels_match():
    levels = torch.eye(3)[torch.arange(ROWS) % 3]
    features = torch.cat([levels, levels.flip(1), levels[:, :1]], dim=1)
    assert tie_copies(features, torch.tensor([0, 0, 0, 1, 1, 1, 2])).tolist() == [0] * 6 + [2]


@pytest.mark.parametrize(
    ("options", "steps", "size"),
    [
        ({}, ROWS, 2 * ROWS),
        ({"steps": 7, "batch_size": 20}, 7, 20),
        ({"epochs": 2, "batch_size": 50}, 8, 50),
        ({"epochs": 2, "batch_size": 50, "fresh_shuffles": False}, 8, 50),
    ],
)
def test_length_and_batch_size_count_real_and_shuffled_rows(options, steps, size):
    learned, _, _ = pretext(Shuffle(**options))
    assert [len(batch) for batch in learned] == [size] * steps


@pytest.mark.parametrize("fresh", [True, False])
def test_every_epoch_has_all_real_rows_and_new_shuffled_ones_only_if_asked(fresh):
    (first, second), _, real = pretext(Shuffle(epochs=2, fresh_shuffles=fresh))
    assert as_set(first) & as_set(second) == (real if fresh else as_set(first))
    assert real < as_set(first)


@pytest.mark.parametrize("tied", [True, False])
def test_copies_still_match_in_shuffled_rows_only_if_tied(tied):
    (batch,), _, _ = pretext(Shuffle(steps=1, tie_copies=tied), X[:, [0, 1, 2, 0]])
    assert torch.equal(batch[:, 0], batch[:, 3]) == tied


@pytest.mark.parametrize("fresh", [True, False])
@pytest.mark.parametrize("replace", [True, False])
def test_no_shuffled_row_is_real_if_collisions_are_replaced(fresh, replace):
    start = Shuffle(steps=1, fresh_shuffles=fresh, tie_copies=False, replace_collisions=replace)
    (batch,), _, _ = pretext(start, DIAGONAL)
    assert (int((batch[:, 0] == batch[:, 1]).sum()) == ROWS) == replace


def test_the_paper_validates_on_a_stratified_30_percent_that_it_never_learns_from():
    (learned,), (held,), real = pretext(Shuffle.paper().set_params(epochs=1))
    assert (len(as_set(held) & real), len(as_set(held) - real), len(learned)) == (30, 30, 140)
    assert not as_set(held) & as_set(learned)


def test_patience_ends_pretraining_and_the_best_epoch_is_kept():
    start = Shuffle.paper().set_params(patience=5)
    epochs = len(pretext(start)[1])
    stopped = fit(start)
    assert all(same_weights(stopped, fit(start.set_params(epochs=epochs - 5))))
    assert not all(same_weights(stopped, fit(start.set_params(epochs=epochs - 6))))


def test_random_labels_are_learned_on_shuffled_rows_alone():
    (batch,), _, real = pretext(Shuffle(steps=1, fresh_shuffles=False, random_labels=True))
    assert len(batch) == ROWS
    assert not as_set(batch) & real


def test_a_step_of_plain_descent_is_in_proportion_to_the_learning_rate():
    def first_layer(**options):
        return weights(fit(Shuffle(solver="sgd", **options)))[0]

    drawn = first_layer(steps=0)
    short, long = (first_layer(steps=1, learning_rate=rate) - drawn for rate in (0.1, 0.3))
    assert short.abs().max() > 1e-3
    torch.testing.assert_close(long, 3 * short)


def test_pretraining_is_the_same_whatever_the_labels_and_the_head():
    other = fit(Shuffle(steps=5, head="replaced"), y=Y[::-1])
    assert same_weights(fit(Shuffle(steps=5)), other) == [True, True, False]


def test_the_logistic_head_fits_the_labels_without_training():
    model = fit(Shuffle(steps=5), epochs=None, hidden_layer_sizes=(64,))
    assert model.loss_curve_ == []
    assert model.score(X, Y) >= 0.9


def test_a_replaced_head_owes_nothing_to_pretraining():
    short, long = (fit(Shuffle(steps=steps, head="replaced")) for steps in (1, 5))
    assert same_weights(short, long) == [False, False, True]


def test_a_stacked_head_reads_the_two_probabilities_of_the_pretext_task():
    model = fit(Shuffle(steps=5, head="stacked"), y=np.arange(ROWS) % 3)
    *_, old, between, new = model.network_.layers
    assert isinstance(between, Activation)
    assert (old.weight.shape, between.function, new.weight.shape) == ((2, 8), "softmax", (3, 2))


@pytest.mark.parametrize("count", [0, 1, 2])
def test_only_the_reused_layers_keep_their_pretrained_weights(count):
    kept = same_weights(fit(Shuffle(steps=5)), fit(Shuffle(steps=5, reuse_layers=count)))
    assert kept[:2] == [layer < count for layer in range(2)]


@pytest.mark.parametrize(("epochs", "still"), [(3, True), (4, False)])
def test_reused_layers_alone_are_frozen_and_for_just_so_long(epochs, still):
    start = Shuffle(steps=5, head="replaced", reuse_layers=1, freeze_epochs=3)
    assert same_weights(fit(start), fit(start, epochs=epochs)) == [still, False, False]


@pytest.mark.parametrize(
    ("option", "value"),
    [
        ("solver", "lbfgs"),
        ("head", "none"),
        ("reuse_layers", 3),
        ("steps", -1),
        ("epochs", 1.5),
        ("batch_size", 0),
        ("patience", 0),
        ("freeze_epochs", -1),
        ("learning_rate", 0),
        ("validation_fraction", 1),
        ("validation_fraction", 0.3),
        ("random_labels", True),
    ],
)
def test_a_bad_option_is_named(option, value):
    with pytest.raises(ValueError, match=option):
        fit(Shuffle(**{option: value}))
