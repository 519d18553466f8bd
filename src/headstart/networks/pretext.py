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
# The share of cells shuffled. With fewer, copying the input nearly restores the row.
SHUFFLE_RATE = 0.5
# A soft contrast keeps the broad structure; a sharp one learns to tell single rows apart.
TEMPERATURE, CONTRAST_WEIGHT = 0.5, 0.3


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
    schedule: Schedule,
    runtime: Runtime,
    projection: nn.Module | None = None,
) -> list[float]:
    """Shuffle a share of each row's cells; name them, and give the row back as it was.

    ``head`` has an output for each feature, and then one for each of the shuffler's columns.
    With a ``projection`` there is a contrastive task too: among the batch's rows, find the one
    that each shuffled copy was made from.
    """
    features = shuffler.features
    width, variance = features.shape[1], features.var(dim=0, correction=0).sum().clamp(min=1e-6)

    def loss_of(batch: Tensor) -> Tensor:
        originals = features.index_select(0, batch.to(features.device))
        rows, shuffled = shuffler.partly(batch, SHUFFLE_RATE)
        hidden = body(rows if projection is None else torch.cat([rows, originals]))
        restored, named = head(hidden[: len(batch)]).float().split([width, shuffled.shape[1]], 1)
        loss = functional.mse_loss(restored, originals) * (width / variance)
        loss = loss + functional.binary_cross_entropy_with_logits(named, shuffled.float())
        if projection is None:
            return loss
        return loss + CONTRAST_WEIGHT * _contrastive_loss(projection(hidden))

    trained = nn.ModuleList([body, head] if projection is None else [body, head, projection])
    generator = shuffler.generator
    return train(trained, loss_of, len(features), schedule, generator, runtime, title=TITLE)


def _contrastive_loss(points: Tensor) -> Tensor:
    """The first half of ``points`` are the copies, and the second their originals."""
    copies, originals = functional.normalize(points.float(), dim=1).chunk(2)
    similarity = (copies @ originals.T).float() / TEMPERATURE
    return functional.cross_entropy(similarity, torch.arange(len(copies), device=points.device))
