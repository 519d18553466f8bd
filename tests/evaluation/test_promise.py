import numpy as np
import pytest
from scipy.stats import beta

from headstart.evaluation.audit_cost import cheapest_audit
from headstart.evaluation.promise import (
    allowed_mistakes,
    certified_cut,
    looks,
    risk_ahead,
    risks,
    size_passing,
)

ROWS, ALLOWED, RISK = 2000, 100, risks(0.95, 0)[0][1]
MODELS = {
    "calibrated": lambda rng: rng.random(ROWS) < np.linspace(0, 0.6, ROWS) ** 2,
    "guessing": lambda rng: rng.random(ROWS) < 0.5,
    "wrong where it is surest": lambda rng: np.arange(ROWS) < 150,
    "one mistake too many": lambda rng: rng.permutation(ROWS) <= ALLOWED,
}


def cut_of(wrong, draws, planned, skipped=False):
    return certified_cut(draws, wrong[draws] | skipped, ROWS, ALLOWED, planned, RISK)


def is_broken(wrong, draws, cut):
    return wrong[:cut].sum() - wrong[draws[draws < cut]].sum() > ALLOWED


@pytest.mark.parametrize("model", MODELS)
@pytest.mark.parametrize("planned", [20, 200])
def test_the_promise_holds_for_a_user_who_audits_until_it_breaks(model, planned):
    rng, broken = np.random.default_rng(0), []
    wrong, sizes = (
        MODELS[model](rng),
        [size for size, _ in looks(ROWS, ALLOWED, planned, RISK, 400)],
    )
    for _ in range(2000):
        draws = rng.permutation(ROWS)[:400]
        cuts = ((draws[:n], cut_of(wrong, draws[:n], planned)) for n in sizes[::2])
        broken.append(any(is_broken(wrong, *pair) for pair in cuts))
    assert np.mean(broken) <= 0.1


def test_the_bound_is_not_idle_where_one_mistake_is_too_many():
    """The same simulation would pass a bound that accepts nothing."""
    rng = np.random.default_rng(1)
    wrong = rng.permutation(ROWS) <= ALLOWED + 6
    draws = [rng.permutation(ROWS)[:200] for _ in range(4000)]
    assert 0.03 < np.mean([is_broken(wrong, x, cut_of(wrong, x, 200)) for x in draws]) < 0.1


@pytest.mark.parametrize("planned", [20, 100, 200])
def test_the_boundary_spends_what_a_simulation_of_the_hits_shows(planned):
    chances = (ALLOWED + 1) / (ROWS - np.arange(1000))
    hits = (np.random.default_rng(0).random((20_000, 1000)) < chances).cumsum(axis=1)
    sizes, passing = np.array(looks(ROWS, ALLOWED, planned, RISK, 1000)).T
    crossed = (hits[:, sizes - 1] <= passing).any(axis=1).mean()
    assert RISK - 0.012 < crossed < RISK + 0.005


@pytest.mark.parametrize("goal", [0.95, 0.93, 1])
def test_all_checks_together_keep_within_the_risk(goal):
    on_the_path = sum(risk for earlier in range(50) for _, risk in risks(goal, earlier))
    ahead = sum(risk_ahead(earlier, orders) for earlier in range(50) for orders in range(50))
    assert 0.099 < on_the_path + ahead <= 0.1 + 1e-12


def test_it_accepts_more_than_clopper_and_pearson_at_the_usual_size():
    rng, gains = np.random.default_rng(0), []
    bounds = beta.ppf(0.9, np.arange(1, 200), 200 - np.arange(199))
    passing = np.sum(bounds * ROWS <= ALLOWED) - 1
    for _ in range(2000):
        wrong, draws = MODELS["calibrated"](rng), rng.permutation(ROWS)[:200]
        gains.append(cut_of(wrong, draws, 200) - np.sort(draws[wrong[draws]])[passing])
    assert np.mean(gains) > 20


def test_skipping_never_accepts_more_and_auditing_more_never_fewer():
    rng = np.random.default_rng(0)
    for _ in range(200):
        wrong, draws = MODELS["calibrated"](rng), rng.permutation(ROWS)[:400]
        skipping = cut_of(wrong, draws[:200], 200, rng.random(200) < 0.05)
        assert skipping <= cut_of(wrong, draws[:200], 200) <= cut_of(wrong, draws, 200)


def test_a_flawless_audit_passes_everything_from_the_size_that_theory_gives():
    size = size_passing(0, ROWS, ALLOWED, RISK)
    clean = np.prod(1 - (ALLOWED + 1) / (ROWS - np.arange(size)))
    assert clean <= 0.85 * RISK < clean / (1 - (ALLOWED + 1) / (ROWS - size + 1))
    flawless = np.zeros(ROWS, dtype=bool)
    assert cut_of(flawless, np.arange(size), size) == ROWS
    assert cut_of(flawless, np.arange(size - 1), size) == 0


@pytest.mark.parametrize(("rows", "allowed"), [(1, 0), (6, 5), (30, 0), (30, 1)])
def test_a_flawless_audit_of_every_row_passes_them_all(rows, allowed):
    draws = np.arange(rows)
    assert certified_cut(draws, draws < 0, rows, allowed, rows, RISK) == rows


@pytest.mark.parametrize(("accuracy", "rows", "most"), [(0.9, 10, 1), (0.95, 1019, 50), (1, 9, 0)])
def test_the_allowed_mistakes_do_not_suffer_from_rounding(accuracy, rows, most):
    assert allowed_mistakes(accuracy, rows) == most


def test_the_forecast_is_near_what_audits_of_a_calibrated_model_cost():
    rng, doubt = np.random.default_rng(0), np.linspace(0.05, 0.7, ROWS) ** 2
    sizes = [size_passing(mistakes, ROWS, ALLOWED, RISK) for mistakes in range(22)]
    options = [(size, mistakes) for mistakes, size in enumerate(sizes)]
    cost = cheapest_audit(doubt, np.ones(ROWS, dtype=bool), doubt[:0], options, 0, ROWS)

    def labels(size):
        draws = rng.permutation(ROWS)[:size]
        cut = cut_of(rng.random(ROWS) < doubt, draws, size)
        return ROWS - cut + np.sum(draws < cut)

    chosen, least, most = (
        np.mean([labels(n) for _ in range(400)]) for n in (cost.audit, sizes[0], sizes[-1])
    )
    assert cost.total == pytest.approx(chosen, rel=0.08)
    assert chosen < min(least, most)
