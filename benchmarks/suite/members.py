"""What each member adds to the committee.

This looks inside ``auto``: the members are heard once, then weighed again without each in turn,
and scored on the pool's unlabeled rows.
"""

from functools import partial

import numpy as np
import pandas as pd

from benchmarks.store import Store, markdown, write_section
from benchmarks.suite.fits import partly_labeled, pretrained
from benchmarks.suite.protocol import LOG_LOSS_CLIP, draw, split, tables
from headstart import starts
from headstart.networks.layer import run
from headstart.starts.committee.meeting import Meeting, prior_of
from headstart.starts.committee.weighing import weigh

RUNS = ((50, 0), (50, 1), (500, 0))
SCORED_ROWS = 2000


class Listener(starts.He):
    """Holds the committee's meeting and keeps it; its own network is never used."""

    def plan(self, task):
        self.meeting = Meeting(task)
        return super().plan(task)


def ablate(name: str, labels: int, seed: int) -> dict[str, dict]:
    data, listener = split(name), Listener()
    model = pretrained(name).set_params(start=listener, epochs=0)
    model.fit(data.pool, partly_labeled(name, draw(data.pool_y, labels, seed)))
    meeting, sample = listener.meeting, listener.meeting.sample
    class_of = dict(zip(map(bytes, model._encode(data.pool)), data.pool_y, strict=True))
    rows = np.flatnonzero(sample.unlabeled)[:SCORED_ROWS]
    truth = np.searchsorted(model.classes_, [class_of[bytes(row)] for row in sample.rows[rows]])
    held_out = np.stack([opinion.held_out for opinion in meeting.opinions])
    finals = np.stack(
        [
            final[rows] if isinstance(final, np.ndarray) else run(final(), sample.rows[rows])
            for final in (opinion.final for opinion in meeting.opinions)
        ]
    )

    def score(kept: list[int]) -> np.ndarray:
        prior = prior_of([meeting.members[i] for i in kept])
        mixed = weigh(prior, held_out[kept], meeting.task.y, sample.weights).mix(finals[kept])
        likelihood = mixed[np.arange(len(truth)), truth].clip(LOG_LOSS_CLIP)
        return np.array([100 * np.mean(mixed.argmax(1) == truth), -np.log(likelihood).mean()])

    everyone = list(range(len(meeting.members)))
    whole, members = score(everyone), {}
    for i, (member, weight) in enumerate(meeting.weights.items()):
        gain = whole - score([other for other in everyone if other != i])
        members[member] = np.round([weight, score([i])[0] - whole[0], *gain], 4).tolist()
    return {"members": members}


def main() -> None:
    store = Store("members")
    for labels, seed in RUNS:
        for name in tables():
            store.run(partial(ablate, name, labels, seed), table=name, labels=labels, draw=seed)
    frame = pd.DataFrame(
        [[row["labels"], *pair] for row in store.rows for pair in _flat(row["members"])],
        columns=["labels", "member", "weight", "alone", "gain", "loss"],
    )
    lines = []
    for member, runs in frame.groupby("member", sort=False):
        few, many = (runs[runs.labels == labels] for labels in (50, 500))
        forms = {"weight": ".2f", "alone": "+.1f", "gain": "+.2f", "loss": "+.4f"}
        cells = [format(few[key].mean(), form) if len(few) else "" for key, form in forms.items()]
        gain = f"{many.gain.mean():+.2f}" if len(many) else ""
        lines.append([member, len(few), *cells, len(many), gain])
    header = ["member", "runs, 50 labels", "weight", "alone", "adds", "adds to log loss"]
    write_section("auto.md", "members", markdown([*header, "runs, 500 labels", "adds"], lines))


def _flat(members: dict[str, list[float]]) -> list[list]:
    return [[name, *figures] for name, figures in members.items()]
