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


def restore(
    body: nn.Module,
    head: nn.Module,
    shuffler: Shuffler,
    rate: float,
    schedule: Schedule,
    runtime: Runtime,
) -> list[float]:
    """Shuffle a share of each row's cells; name them, and give the row back as it was.

    ``head`` has an output for each feature, and then one for each of the shuffler's columns.
    """
    features = shuffler.features
    width, variance = features.shape[1], features.var(dim=0, correction=0).sum().clamp(min=1e-6)

    def loss_of(batch: Tensor) -> Tensor:
        rows, shuffled = shuffler.partly(batch, rate)
        outputs = head(body(rows)).float()
        error = (outputs[:, :width] - features[batch]).square().sum(dim=1).mean() / variance
        named = functional.binary_cross_entropy_with_logits(outputs[:, width:], shuffled.float())
        return error + named

    both = nn.ModuleList([body, head])
    return train(both, loss_of, len(features), schedule, shuffler.generator, runtime, title=TITLE)


def contrast(
    body: nn.Module,
    head: nn.Module,
    shuffler: Shuffler,
    rate: float,
    temperature: float,
    schedule: Schedule,
    runtime: Runtime,
) -> list[float]:
    """Among a batch of rows, find the one that a partly shuffled copy was made from."""
    features = shuffler.features

    def loss_of(batch: Tensor) -> Tensor:
        rows = torch.cat([shuffler.partly(batch, rate)[0], features[batch]])
        copies, originals = functional.normalize(head(body(rows)).float(), dim=1).chunk(2)
        similarity = (copies @ originals.T).float() / temperature
        return functional.cross_entropy(similarity, torch.arange(len(batch), device=rows.device))

    both = nn.ModuleList([body, head])
    return train(both, loss_of, len(features), schedule, shuffler.generator, runtime, title=TITLE)
