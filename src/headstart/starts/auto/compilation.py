"""A committee as one network that holds no rows."""

from copy import deepcopy
from dataclasses import replace

import numpy as np

from headstart.networks.containers import Chain, Join, Mixture
from headstart.networks.dense import Dense
from headstart.networks.layer import Layer
from headstart.networks.training import Schedule
from headstart.starts.auto.committee import Committee
from headstart.starts.auto.distillation import soft_targets, student
from headstart.starts.auto.members.base import scaled
from headstart.starts.auto.rule_trust import RuleTrust, held_out_with_rules
from headstart.starts.base import Plan

# A network for numbers needs no training, and where the user asks for it, it must be gentle.
LEARNING_RATE = 1e-4


def compile_committee(committee: Committee) -> Plan:
    """The plan of a committee whose members all have every label."""
    return with_knowledge(compile_members(committee), committee)


def with_knowledge(plan: Plan, committee: Committee) -> Plan:
    """The plan with the guesses in front of it, and the rules in front of those."""
    rules, task, held_out = committee.rules, committee.task, plan.held_out
    if task.guesses and held_out:
        mending = committee.mending_of(held_out)
        held_out = mending.held_out
        plan = replace(plan, network=mending.around(plan.network), held_out=held_out)
    if rules is None or held_out is None:
        return plan
    network = RuleTrust.of(rules, task, held_out.predictions).around(plan.network, task)
    return replace(plan, network=network, held_out=held_out_with_rules(rules, task, held_out))


def compile_members(committee: Committee) -> Plan:
    builders = {
        i: committee.fits[committee.members[i].name].scores.network for i in committee.counted
    }
    # Copies, since a session goes on scoring with the originals.
    networks = {i: deepcopy(build()) for i, build in builders.items() if build}
    if committee.task.regression:
        return _weighted_mean(committee, networks)
    return _mixture(committee, networks, [i for i in builders if i not in networks])


def _weighted_mean(committee: Committee, networks: dict[int, Layer]) -> Plan:
    weights = committee.stack.weights[list(networks)]
    return Plan(
        Chain([Join(networks.values()), Dense([(weights / weights.sum()).tolist()], [0.0])]),
        Schedule(learning_rate=LEARNING_RATE),
        held_out=None if committee.task.settings.epochs else committee.held_out,  # stale if trained
    )


def _mixture(committee: Committee, networks: dict[int, Layer], distilled: list[int]) -> Plan:
    """The constructed members' networks, beside a student that stands for all the others."""
    stack, classes = committee.stack, committee.task.n_outputs
    assert stack.sharpness is not None
    branches = [
        Chain([layer, scaled(classes, stack.sharpness[i])]) for i, layer in networks.items()
    ]
    weights = stack.weights[list(networks)].tolist()
    network, schedule, targets = Chain([]), Schedule(), None
    if distilled:
        targets = soft_targets(committee, distilled)
        network, schedule = student(committee.task.ordinary, targets)
        branches, weights = [network, *branches], [stack.weights[distilled].sum(), *weights]
    mixed = Chain([Mixture(branches, weights), scaled(classes, stack.final)])
    return Plan(
        Chain([mixed, scaled(classes, 1, np.log(committee.class_factors))]),
        schedule,
        guarded=False,
        student=network,
        training_set=targets,
        held_out=committee.members_held_out,
    )
