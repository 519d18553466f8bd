"""The members' prior weights, and what each member adds: python -m benchmarks.priors.

The weights are those with the least Brier score after stacking. They are judged on tables that
had no part in fitting them, a third of the tables at a time.
"""

from collections.abc import Sequence

import numpy as np
import pandas as pd
import torch
from torch import Tensor
from torch.nn.utils.rnn import pad_sequence

from benchmarks.priors.scores import DRAWS, Run, runs_on, table_names
from benchmarks.store import markdown
from headstart.starts.auto.members.registry import FOR_CLASSES, PROCESS, USUAL_LABELS
from headstart.starts.auto.stacking import PRIOR_ROWS_FOR_CLASSES, ROUNDS

TABLE_FOLDS = 3
STEPS, LEARNING_RATE = 150, 0.08
# Keeps a member that the tables say little about from a weight near 0 or 1.
PENALTY = 5e-5


class Stacking:
    """The committee's EM for many runs at once, as a differentiable function of the priors."""

    def __init__(self, runs: Sequence[Run], members: Sequence[str]) -> None:
        self.runs = runs
        places = [
            torch.tensor([[m == own for own in run.members] for m in members]) for run in runs
        ]
        self.places = [place.float() for place in places]
        self.active = torch.stack([place.any(dim=1) for place in places])
        likelihoods, grams, agreements = [], [], []
        for run, place in zip(runs, self.places, strict=True):
            likelihoods.append((place @ torch.tensor(run.held_out, dtype=torch.float32)).T)
            flat = place @ torch.from_numpy(run.probabilities).flatten(1)
            truth = torch.eye(run.probabilities.shape[2])[run.truth].flatten()
            grams.append(flat @ flat.T / len(run.truth))
            agreements.append(flat @ truth / len(run.truth))
        self.likelihoods = pad_sequence(likelihoods, batch_first=True) + 1e-9
        self.labeled = pad_sequence([torch.ones(len(x), 1) for x in likelihoods], batch_first=True)
        self.grams, self.agreements = torch.stack(grams), torch.stack(agreements)

    def weights(self, priors: Tensor) -> Tensor:
        """(runs, members) from priors (members,) or (runs, members)."""
        prior = priors * self.active
        shares = prior = prior / prior.sum(dim=1, keepdim=True)
        for _ in range(ROUNDS):
            ratios = self.labeled / (self.likelihoods @ shares[:, :, None])
            shares = (
                shares * (self.likelihoods.mT @ ratios)[:, :, 0] + PRIOR_ROWS_FOR_CLASSES * prior
            )
            shares = shares / shares.sum(dim=1, keepdim=True)
        return shares

    def brier(self, priors: Tensor) -> Tensor:
        shares = self.weights(priors)
        return 1 + (((shares[:, None] @ self.grams)[:, 0] - 2 * self.agreements) * shares).sum(
            dim=1
        )

    def accuracy(self, priors: Tensor) -> pd.Series:
        """The mean in percent at each number of labels."""
        hits = [
            np.mean(np.tensordot(shares @ place, run.probabilities, 1).argmax(axis=1) == run.truth)
            for run, place, shares in zip(self.runs, self.places, self.weights(priors), strict=True)
        ]
        return 100 * pd.Series(hits).groupby([run.labels for run in self.runs]).mean()

    def priors(self, logits: Tensor, fading: Tensor) -> Tensor:
        """(runs, members). The first member's prior falls as the labels grow."""
        labels = torch.tensor([float(run.count) for run in self.runs])[:, None]
        return logits.exp() * (USUAL_LABELS / labels) ** (fading * torch.eye(len(logits))[0])

    def fit(self, used: Tensor) -> tuple[Tensor, Tensor]:
        """The arguments of :meth:`priors` that suit the runs of the mask ``used``."""
        logits, fading = torch.zeros(self.active.shape[1]), torch.zeros(())
        optimizer = torch.optim.Adam([x.requires_grad_() for x in (logits, fading)], LEARNING_RATE)
        for _ in range(STEPS):
            optimizer.zero_grad()
            brier = self.brier(self.priors(logits, fading))[used].mean()
            (brier + PENALTY * logits.var() * len(logits)).backward()
            optimizer.step()
        return logits.detach().log_softmax(dim=0), fading.detach()


def main() -> None:
    names = table_names()
    runs = [run for name in names for run in runs_on(name)]
    used = {x.name: x for x in FOR_CLASSES if any(x.name in run.members for run in runs)}
    methods = list(used.values())
    stacking = Stacking(runs, [method.name for method in methods])
    fold = torch.tensor([names.index(run.table) % TABLE_FOLDS for run in runs])
    left_out = sum(
        stacking.priors(*stacking.fit(fold != i)) * (fold == i)[:, None] for i in range(TABLE_FOLDS)
    )
    priors = {
        "equal": torch.ones(len(methods)),
        "fitted on the other tables": left_out,
        "in use": torch.tensor([[x.prior_at(run.count) for x in methods] for run in runs]),
    }
    counts = [f"{labels} labels" for labels in DRAWS]
    lines = [[name, *stacking.accuracy(x).map("{:.2f}".format)] for name, x in priors.items()]
    print(markdown(["prior weights", *counts], lines), end="\n\n")
    (logits, fading), whole, lines = stacking.fit(fold >= 0), stacking.accuracy(left_out), []
    for i, method in enumerate(methods):
        adds = whole - stacking.accuracy(left_out * (torch.arange(len(methods)) != i))
        cells = [f"{gain:+.2f}" if gain else "" for gain in adds]
        lines.append([method.name, f"{logits[i].exp():.2f}", f"{method.prior:.2f}", *cells])
    table = markdown(["member", "fitted prior", "in use", *(f"adds at {x}" for x in DRAWS)], lines)
    powers = f"The fitted power is {fading:.1f}, and {PROCESS.fading} is in use."
    print(f"{table}\n\n{powers}")


if __name__ == "__main__":
    main()
