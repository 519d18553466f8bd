"""Training a network toward given targets."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass

import numpy as np
import torch
from torch import Tensor, nn

from headstart.networks.containers import Chain
from headstart.networks.layer import as_float32, run
from headstart.networks.runtime import Runtime
from headstart.networks.training import Schedule, train


@dataclass(frozen=True)
class TrainingSet:
    """Rows (n, columns), their weights (n,) and their targets (n, outputs).

    Targets are class probabilities, which may be soft, or with ``regression`` plain values.
    """

    rows: np.ndarray
    targets: np.ndarray
    weights: np.ndarray
    regression: bool = False

    def losses(self, outputs: Tensor, targets: Tensor) -> Tensor:
        """Each row's squared error or cross-entropy."""
        if self.regression:
            return (outputs.float() - targets).square().sum(dim=1)
        return -(outputs.float().log_softmax(dim=1) * targets).sum(dim=1)


def train_on(
    network: nn.Module,
    training_set: TrainingSet,
    schedule: Schedule,
    generator: torch.Generator,
    runtime: Runtime,
    *,
    frozen: Sequence[nn.Parameter] = (),
) -> list[float]:
    """Train ``network`` in place on the runtime's device, and bring it back to the processor.

    A schedule with patience watches the loss on the training_set itself.
    """
    if schedule.is_empty or not len(training_set.rows):
        return []
    fixed, trained = (network if isinstance(network, Chain) else Chain([network])).split_fixed()
    count = len(training_set.rows)
    runtime = runtime.for_training(trained, min(schedule.batch_size or count, count))
    inputs = run(fixed, training_set.rows).to(runtime.device)
    targets = as_float32(training_set.targets).to(runtime.device)
    weights = as_float32(training_set.weights / training_set.weights.mean()).to(runtime.device)

    def loss_of(batch: Tensor) -> Tensor:
        return (training_set.losses(trained(inputs[batch]), targets[batch]) * weights[batch]).mean()

    score: Callable[[], float] | None = None
    if schedule.patience:
        score = lambda: -loss_of(torch.arange(len(inputs))).item()  # noqa: E731
    trained.to(runtime.device)
    curve = train(
        trained, loss_of, len(inputs), schedule, generator, runtime, score=score, frozen=frozen
    )
    trained.cpu()
    return curve
