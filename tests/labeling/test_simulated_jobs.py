"""The bound is too high in at most a tenth of jobs, at any step, whatever model and user do."""

import pytest

from headstart.labeling import audit
from headstart.labeling.audit import Audit
from tests.labeling import simulation
from tests.labeling.simulation import (
    calibrated,
    changes_the_goal,
    follows_the_steps,
    nearly_good_enough,
    rotating,
    share_too_high,
    skips_mistakes,
    taking_over,
    undoes,
)

JOBS = 60


@pytest.mark.parametrize(
    ("model", "user"),
    [
        (nearly_good_enough, changes_the_goal),
        (taking_over, follows_the_steps),
        (rotating, follows_the_steps),
        (calibrated, undoes),
        (nearly_good_enough, skips_mistakes),
    ],
)
def test_the_bound_holds_for_a_user_who_stops_the_moment_it_is_wrong(model, user):
    assert share_too_high(model, user, JOBS) <= 0.1


def test_it_would_not_if_each_set_of_answers_had_the_whole_risk(monkeypatch):
    first = audit.risks(simulation.ACCURACY, 0)
    monkeypatch.setattr(audit, "risks", lambda goal, earlier_checks: first)
    assert share_too_high(taking_over, follows_the_steps, JOBS) > 0.15


def test_it_would_not_if_it_looked_beyond_the_round_at_no_further_risk(monkeypatch):
    monkeypatch.setattr(Audit, "_round_end", simulation.ROWS)
    assert share_too_high(rotating, follows_the_steps, JOBS) > 0.15
