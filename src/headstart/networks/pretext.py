"""Tasks that a network can learn from rows without labels.

Each trains ``network`` in place, on the device that holds the shuffler's features.
"""

import torch
from torch import Tensor, nn
from torch.nn import functional

from headstart.networks.runtime import Runtime
from headstart.networks.shuffling import Shuffler
from headstart.networks.training import Schedule, train

TITLE = "Learning from unlabeled rows"


def real_or_shuffled(
    network: nn.Module,
    shuffler: Shuffler,
    schedule: Schedule,
    runtime: Runtime,
    *,
    replace_collisions: bool = False,
) -> list[float]:
    """Tell real rows (output 1 of 2) from shuffled ones, which are drawn anew for every batch.

    The schedule's batch size counts the real rows.
    """
    features = shuffler.features

    def loss_of(batch: Tensor) -> Tensor:
        shuffled = shuffler.rows(len(batch))
        if replace_collisions:
            shuffled = shuffler.without_real(shuffled)
        real = torch.arange(2 * len(batch), device=features.device) < len(batch)
        logits = network(torch.cat([features[batch], shuffled]))
        return functional.cross_entropy(logits.float(), real.long())

    generator = shuffler.generator
    return train(network, loss_of, len(features), schedule, generator, runtime, title=TITLE)


def classify_fixed(
    network: nn.Module,
    rows: Tensor,
    labels: Tensor,
    schedule: Schedule,
    generator: torch.Generator,
    runtime: Runtime,
    *,
    validation_fraction: float = 0.0,
) -> list[float]:
    """Learn a fixed set of labeled rows, keeping the state most accurate on a stratified part."""
    held = torch.zeros(len(rows), dtype=torch.bool)
    order = torch.randperm(len(rows), generator=generator)
    for label in labels.unique():
        members = order[labels[order] == label]
        held[members[: int(validation_fraction * len(members))]] = True
    labels = labels.to(rows.device)
    x, y, held_x, held_y = rows[~held], labels[~held], rows[held], labels[held]

    def loss_of(batch: Tensor) -> Tensor:
        return functional.cross_entropy(network(x[batch]).float(), y[batch])

    def accuracy() -> float:
        return (network(held_x).argmax(dim=1) == held_y).float().mean().item()

    score = accuracy if held.any() else None
    return train(network, loss_of, len(x), schedule, generator, runtime, score=score, title=TITLE)
