"""Supervised pretraining, after Peng, Koh, Riddle and Pfahringer."""

from dataclasses import replace
from typing import Any, Literal

import torch

from headstart.errors import InputError, check_choice, check_count, check_positive
from headstart.networks.containers import Chain
from headstart.networks.dense import Activation, Dense, hidden_layers
from headstart.networks.layer import run
from headstart.networks.pretext import classify_fixed, real_or_shuffled
from headstart.networks.shuffling import Shuffler, tie_copies
from headstart.networks.training import Schedule
from headstart.representation import Representation
from headstart.representation.axes import spread
from headstart.representation.pretraining import FAST_GAIN, WIDE_LAYER
from headstart.starts.base import Plan, Start
from headstart.starts.heads import logistic_head, ridge_head
from headstart.starts.random_weights.he import hidden_sizes, label_schedule
from headstart.starts.task import Settings, Task

# The length of pretraining; a small table gets a step for each of its rows.
STEPS = 1500
# Strong decay leaves only the features that the pretext task needs.
WEIGHT_DECAY = 0.5
# The head's inverse penalty, for features whose variances add up to 1.
HEAD_C = 30.0
# Rows that are enough to measure that variance.
SPREAD_ROWS = 1000
# The options that only matter after pretraining, and so do not call for another.
AFTER = ("head", "reuse_layers", "freeze_epochs")


class Shuffle(Start):
    """Pretrain a network to tell real rows from rows whose columns were shuffled apart.

    The defaults take seconds. :meth:`paper` gives the published protocol.

    Parameters
    ----------
    steps, epochs : the length of pretraining, in one unit or the other. By default 1,500 steps,
        and fewer for a small table.
    solver, learning_rate, batch_size : of pretraining. ``"adam"`` is AdamW on a one-cycle
        schedule; ``"sgd"`` is plain gradient descent from He's weights.
    fresh_shuffles : shuffle anew for every batch; otherwise once, as the paper does.
    tie_copies : shuffle columns that copy each other together; otherwise all independently.
    replace_collisions : draw again any shuffled row that equals a real one.
    validation_fraction, patience : hold out this stratified share of the once-shuffled data, and
        stop when its accuracy has not risen for ``patience`` epochs.
    random_labels : learn random labels on shuffled rows instead, the paper's harmful start.
    head : ``"logistic"`` constructs the last layer from the labels (ridge regression for a
        numeric target) and by default trains no further. ``"replaced"`` draws it at random.
        ``"stacked"`` puts a random layer on top of the pretext task's softmax.
    reuse_layers : how many hidden layers keep their pretrained weights; by default all.
    freeze_epochs : how long those stay fixed in the training on labels.
    """

    regresses = True

    def __init__(
        self,
        *,
        steps: int | None = None,
        epochs: int | None = None,
        solver: Literal["adam", "sgd"] = "adam",
        learning_rate: float = 3e-3,
        batch_size: int = 256,
        fresh_shuffles: bool = True,
        tie_copies: bool = True,
        replace_collisions: bool = False,
        validation_fraction: float = 0.0,
        patience: int = 100,
        random_labels: bool = False,
        head: Literal["logistic", "replaced", "stacked"] = "logistic",
        reuse_layers: int | None = None,
        freeze_epochs: int = 0,
    ) -> None:
        self.steps = steps
        self.epochs = epochs
        self.solver = solver
        self.learning_rate = learning_rate
        self.batch_size = batch_size
        self.fresh_shuffles = fresh_shuffles
        self.tie_copies = tie_copies
        self.replace_collisions = replace_collisions
        self.validation_fraction = validation_fraction
        self.patience = patience
        self.random_labels = random_labels
        self.head = head
        self.reuse_layers = reuse_layers
        self.freeze_epochs = freeze_epochs

    @classmethod
    def paper(cls, head: Literal["logistic", "replaced", "stacked"] = "replaced") -> "Shuffle":
        """The paper's pretraining. Its network and training on labels are estimator options."""
        return cls(
            epochs=10_000,
            solver="sgd",
            learning_rate=0.01,
            fresh_shuffles=False,
            tie_copies=False,
            replace_collisions=True,
            validation_fraction=0.3,
            head=head,
        )

    def plan(self, task: Task) -> Plan:
        self._check(task)
        inputs, sizes = task.inputs(), (task.inputs().width, *hidden_sizes(task))
        pretrained = list(self.pretrained(task).layers)
        count = len(sizes) - 1 if self.reuse_layers is None else self.reuse_layers
        generator, activation = task.generator("head"), task.settings.activation or "relu"
        reused = Chain(pretrained[: 2 * count])
        body = [inputs, *reused.layers, *hidden_layers(sizes[count:], activation, generator).layers]
        schedule = replace(label_schedule(task), frozen_epochs=self.freeze_epochs)
        if self.head == "logistic":
            head = [_constructed_head(Chain(body), task)]
            schedule = replace(schedule, steps=0, learning_rate=schedule.learning_rate / 10)
        elif self.head == "replaced":
            head = [Dense.he(sizes[-1], task.n_outputs, generator)]
        else:
            body += [pretrained[-1], Activation("softmax")]
            head = [Dense.he(2, task.n_outputs, generator)]
        guarded, frozen = self.head == "logistic", list(reused.parameters())
        return Plan(Chain([*body, *head]), schedule, guarded=guarded, frozen=frozen)

    def pretrained(self, task: Task) -> Chain:
        """The network that solves the pretext task, from the first layer's features on."""
        options = {name: value for name, value in self.get_params().items() if name not in AFTER}
        return task.representation.once(_pretrain, hidden_sizes(task), *options.items())

    def _pretrain(self, table: Representation, hidden_layer_sizes: tuple[int, ...]) -> Chain:
        inputs, generator = table.inputs(), table.generator("shuffle")
        features = run(inputs, table.pool)
        sources = tie_copies(features, inputs.sources) if self.tie_copies else inputs.sources
        sizes, gain = (inputs.width, *hidden_layer_sizes), FAST_GAIN if self.solver == "adam" else 1
        hidden = hidden_layers(sizes, table.architecture.activation or "relu", generator, gain)
        network = Chain([*hidden.layers, Dense.he(sizes[-1], 2, generator, gain)])
        schedule = Settings(solver=self.solver, epochs=self.epochs).adjust(
            Schedule(
                steps=min(STEPS, len(features)) if self.steps is None else self.steps,
                batch_size=self.batch_size,
                learning_rate=self.learning_rate,
                weight_decay=WEIGHT_DECAY,
                patience=self.patience,
                low_precision=max(hidden_layer_sizes, default=0) >= WIDE_LAYER,
            )
        )
        runtime = table.runtime.for_training(network, self.batch_size)
        shuffler = Shuffler(features.to(runtime.device), sources, generator)
        network.to(runtime.device)
        if self.fresh_shuffles:
            schedule = replace(schedule, batch_size=max(1, self.batch_size // 2))
            real_or_shuffled(
                network, shuffler, schedule, runtime, replace_collisions=self.replace_collisions
            )
        else:
            classify_fixed(
                network,
                *self._fixed_rows(shuffler),
                schedule,
                generator,
                runtime,
                validation_fraction=self.validation_fraction,
            )
        return network.cpu()

    def _fixed_rows(self, shuffler: Shuffler) -> tuple[torch.Tensor, torch.Tensor]:
        """The paper's Table 1d: real rows labeled 1 above shuffled rows labeled 0."""
        shuffled = shuffler.table()
        if self.replace_collisions:
            shuffled = shuffler.without_real(shuffled)
        if self.random_labels:
            return shuffled, torch.randint(2, (len(shuffled),), generator=shuffler.generator)
        labels = torch.tensor([1, 0]).repeat_interleave(len(shuffled))
        return torch.cat([shuffler.features, shuffled]), labels

    def _check(self, task: Task) -> None:
        check_choice("solver", self.solver, ("adam", "sgd"))
        check_choice("head", self.head, ("logistic", "replaced", "stacked"))
        check_choice("reuse_layers", self.reuse_layers, (None, *range(len(hidden_sizes(task)) + 1)))
        check_count("steps", self.steps, 0, optional=True)
        check_count("epochs", self.epochs, 0, optional=True)
        check_count("batch_size", self.batch_size)
        check_count("patience", self.patience)
        check_count("freeze_epochs", self.freeze_epochs, 0)
        check_positive("learning_rate", self.learning_rate)
        if not 0 <= self.validation_fraction < 1:
            raise InputError(
                f"validation_fraction must be in [0, 1); got {self.validation_fraction}"
            )
        if self.fresh_shuffles and (self.validation_fraction or self.random_labels):
            raise InputError("validation_fraction and random_labels need fresh_shuffles=False")


def _pretrain(table: Representation, sizes: tuple[int, ...], *options: tuple[str, Any]) -> Chain:
    return Shuffle(**dict(options))._pretrain(table, sizes)


def _constructed_head(body: Chain, task: Task) -> Dense:
    features = run(body, task.rows).numpy()
    if task.regression:
        return ridge_head(features, task)
    unit = spread(run(body, task.pool[:SPREAD_ROWS]).numpy())
    head = logistic_head(features / unit, task, HEAD_C)
    return Dense(head.weight / unit, head.bias)
