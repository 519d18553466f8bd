"""One job: a table, a record and a seed, from which everything else is derived."""

from collections.abc import Callable, Iterable, Mapping
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import Any, Protocol

import numpy as np
import pandas as pd

from headstart.encoding import category_text
from headstart.encoding.tags import parent_of
from headstart.evaluation.held_out import MIN_HELD_OUT
from headstart.evaluation.prevalence import Sample
from headstart.findings import Finding, NewKindsOfRows, PossibleSlip, UnfamiliarRows
from headstart.labeling.agreement import Agreement, agreement
from headstart.labeling.annotation import Annotation
from headstart.labeling.audit import Audit
from headstart.labeling.changes import changes
from headstart.labeling.counts import (
    Tally,
    as_groups,
    class_counts,
    drawn_tally,
    gathered,
    own_confidence,
    representative_tally,
    spread_over_classes,
)
from headstart.labeling.doubts import Doubts, doubts, held_out
from headstart.labeling.ranking import Ranking, Scores, own_scores, rank
from headstart.labeling.record import Record
from headstart.labeling.review import review
from headstart.labeling.setup import Setup
from headstart.labeling.state import Label, LabelState
from headstart.labeling.tag_state import TagState
from headstart.starts.scoring import Scorer

# Enough to undo into an earlier round, or to go back on a correction.
KEPT_RANKINGS = 8
# What a row of the audit is worth to a count, since the job stops when those rows look good.
AUDIT_WORTH = 0.6
# With fewer of them, the counts rest on the other random labels too.
LEAST_COUNTED = 20


class Rankings(Protocol):
    """Rankings that were computed before. The same record gives the same ones without them."""

    def find(self, record: Record, number: int) -> Ranking | None: ...

    def keep(self, record: Record, number: int, ranking: Ranking) -> None: ...


@dataclass
class RankingsInMemory:
    by_key: dict[str, Ranking] = field(default_factory=dict)
    most: int = KEPT_RANKINGS

    def find(self, record: Record, number: int) -> Ranking | None:
        return self.by_key.get(record.key(number))

    def keep(self, record: Record, number: int, ranking: Ranking) -> None:
        self.put(record.key(number), ranking)

    def put(self, key: str, ranking: Ranking) -> None:
        self.by_key[key] = ranking
        self.by_key = dict(list(self.by_key.items())[-self.most :])


@dataclass(frozen=True, eq=False)
class Job:
    """It never changes, and fits a model only when it is asked something that takes one.

    Attributes
    ----------
    held : the rows that ``setup`` holds, in its order. They are all, unless the file is too long.
    scores : how a model answers for all rows.
    originals : for each row the first that is the same record, of which a search reads one.
    previous : the scorer of other labels, which saves work.
    exact : whether no member of the model may lag behind the labels.
    """

    setup: Setup
    record: Record
    held: np.ndarray
    scores: Scores = own_scores
    rankings: Rankings = field(default_factory=RankingsInMemory)
    originals: np.ndarray | None = None
    previous: Scorer | None = None
    exact: bool = False
    _round_states: dict[str, LabelState] = field(default_factory=dict)

    def __reduce__(self) -> tuple[Any, ...]:
        return Job, (self.setup, self.record, self.held, self.scores, self.rankings, self.originals)

    def adding(self, annotations: Iterable[Annotation]) -> "Job":
        return self.with_record(self.record.adding(annotations))

    def renamed(self, old: Any, new: Any) -> "Job":
        record = self.record
        unedited = [] if record.codebook.is_edited else self.unscreened.classes.tolist()
        codebook = record.codebook.including(
            [*unedited, *(x.label for x in record.labels.values())]
        )
        codebook = codebook.renamed(record.renaming(codebook.id_of(old), new))
        return self.with_record(replace(record, codebook=codebook))

    def with_record(self, record: Record) -> "Job":
        """Labels that cannot be learned from are refused here."""
        job = replace(self, record=record, previous=self.latest_scorer())
        job.unscreened  # noqa: B018
        return job

    def with_setup(self, setup: Setup) -> "Job":
        if setup is self.setup:
            return self
        return replace(self, setup=setup, previous=self.latest_scorer(), _round_states={})

    def in_memory(self, rows: Any) -> np.ndarray:
        """These rows' positions in ``setup``, or -1 for one that it does not hold."""
        return pd.Index(self.held).get_indexer(rows)

    @cached_property
    def unscreened(self) -> LabelState:
        """All labels by their present names, before any column is found to give them away."""
        return self._state(self.record.labels, self.record.codebook.name_of, exact=self.exact)

    @cached_property
    def state(self) -> LabelState:
        """The model that has all labels. The estimate, the findings and a saved model are its."""
        return self.unscreened.without_leaks()

    @cached_property
    def up_to_date(self) -> "Job":
        """The same job with the model that its labels would give had they all come at once."""
        if self.exact or self.state.task is None:
            return self
        scorer = self.state.scorer.up_to_date()
        return self if scorer is self.state.scorer else replace(self, previous=scorer)

    def state_of(self, labels: Mapping[int, Annotation]) -> LabelState:
        """The model of only some of the labels."""
        if labels.keys() == self.record.labels.keys():
            return self.state
        name_of = self.record.codebook.name_of
        return self._state(labels, name_of, exact=self.exact).without_leaks()

    def round_state(self, number: int) -> LabelState:
        """A round's model. It knows the classes by their ids, so that no rename can change it."""
        record, key = self.record, self.record.key(number)
        if key not in self._round_states:
            lessons = record.lessons(number)
            state = self._state(lessons, lambda x: record.codebook.standing(x, number), exact=True)
            if len(self._round_states) > 1:
                self._round_states.pop(next(iter(self._round_states)))
            self._round_states[key] = state.without_leaks()
        return self._round_states[key]

    def ranking(self, number: int) -> Ranking:
        record = self.record
        found = self.rankings.find(record, number)
        # A class that was only named may have been dropped since.
        if found is None or np.isin(found.codes, np.flatnonzero(self.named(found).isna())).any():
            begun = record.terms is not None and record.terms.round < number
            checked = self.ranking(number - 1) if begun else None
            found = rank(record, number, self.round_state(number), self.held, self.scores, checked)
            self.rankings.keep(record, number, found)
        return found

    @cached_property
    def audit(self) -> Audit:
        return Audit(self.record, self.ranking(self.record.round))

    @property
    def is_checked(self) -> bool:
        """Whether the rows' answers are those that the audit checks."""
        return self.record.terms is not None and bool(self.audit.ranking.classes)

    @property
    def bound(self) -> float | None:
        return self.audit.bound if self.record.terms else None

    def answers(self, rows: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """Each row's label or else its prediction, and the chance that it is right.

        Until there is an audit, the rows must be among those that are held.
        """
        state = self.unscreened
        if not self.is_checked:
            state, at = self.state, self.in_memory(rows)
            if state.numeric or state.task is None:
                return state.predictions[at], np.where(state.labeled[at], 1, np.nan)
            found = state.probabilities[at]
            return state.predictions[at], own_confidence(state, found)
        ranking = self.audit.ranking
        found = np.asarray(self.named(ranking)[ranking.codes[rows]], dtype=object)
        labels = pd.Index(self.held[state.positions]).get_indexer(rows)
        found[labels >= 0] = state.values[labels[labels >= 0]]
        return found.astype(state.classes.dtype), np.where(labels >= 0, 1, ranking.confidence[rows])

    def named(self, ranking: Ranking) -> pd.Categorical:
        """Its classes by their present names, and missing where one has been dropped."""
        names = map(self.record.codebook.name_of, ranking.classes)
        return pd.Categorical([self.unscreened.typed(name) for name in names])

    def probabilities(self) -> np.ndarray:
        """(held rows, classes), from the model whose answers these are."""
        if not self.is_checked:
            return self.state.probabilities
        state, found = self.unscreened, self._checked_probabilities.copy()
        if state.has_tags:
            found[state.positions] = state.outputs(state.values)
            return found
        # Two merged classes may outweigh the answer that was checked, which has to stay ahead.
        chosen = pd.Index(state.classes).get_indexer(self.answers(self.held)[0])
        found[state.positions], rows = 0, np.flatnonzero(found.argmax(axis=1) != chosen)
        found[rows, chosen[rows]] = 1.01 * found[rows].max(axis=1)
        found[state.positions, chosen[state.positions]] = 1
        found[rows] /= found[rows].sum(axis=1, keepdims=True)
        return found

    @cached_property
    def _checked_probabilities(self) -> np.ndarray:
        source = self.round_state(self.audit.ranking.first_round)
        name_of = self.record.codebook.name_of
        present = [self.unscreened.typed(name_of(x)) for x in source.classes.tolist()]
        merging = self.unscreened.outputs(pd.Categorical(present)).astype(np.float32)
        return (source.probabilities @ merging).clip(max=1)

    def audited_probabilities(self, rows: np.ndarray) -> np.ndarray:
        """For held rows, (rows, classes) that owe nothing to the audit. Only tags take a fit."""
        state, ranking = self.unscreened, self.audit.ranking
        if state.has_tags:
            return self._checked_probabilities[self.in_memory(rows)]
        chosen = state.outputs(self.named(ranking)).argmax(axis=1)[ranking.codes[rows]]
        return spread_over_classes(chosen, ranking.confidence[rows], len(state.classes))

    def guesses(self) -> np.ndarray:
        """For the held rows, someone else's guess, or None."""
        found = self.unscreened.guesses
        return np.array([*found.categories.tolist(), None], dtype=object)[found.codes]

    @property
    def can_count(self) -> bool:
        """Whether random labels correct the counts, or no row is left to guess."""
        if self.unscreened.numeric:
            return False
        return bool(self.tally.sample or not len(self.tally.probabilities))

    def counts(
        self, *, unlabeled: bool = False, parents: bool = False, among: np.ndarray | None = None
    ) -> pd.DataFrame:
        """Of all rows, or of those in the mask ``among``."""
        among = np.ones(len(self.record), dtype=bool) if among is None else among
        own = self.unscreened, self.tally, among[self.held], int(among.sum())
        return class_counts(*own, parents=parents, unlabeled=unlabeled)

    def counts_by(self, groups: pd.Series, **options: bool) -> pd.DataFrame:
        """By each row's group, and then by class, with the group's ``rows``."""
        codes, names = pd.factorize(as_groups(groups), sort=True, use_na_sentinel=False)
        masks = (codes == i for i in range(len(names)))
        found = [self.counts(among=x, **options).assign(rows=x.sum()) for x in masks]
        return pd.concat(found, keys=list(names), names=[groups.name])

    @property
    def is_audit_counted(self) -> bool:
        """Whether the counts rest on the audit, which is then the larger random sample."""
        audited = len(self.audit.like_the_rest) if self.is_checked else 0
        return audited >= LEAST_COUNTED and audited > len(self.record.share_sample)

    @cached_property
    def tally(self) -> Tally:
        if not self.is_audit_counted:
            if len(drawn := self.record.share_sample) < MIN_HELD_OUT:
                return representative_tally(self.state)
            read = np.sort(self.in_memory(list(self.record.read)))
            return drawn_tally(self.state, read, self.in_memory(drawn))
        state, audited = self.unscreened, self.audit.like_the_rest
        found = self.audited_probabilities(np.r_[audited, self.held[~state.labeled]])
        labels = pd.Series(state.values, self.held[state.positions])[audited].to_numpy()
        worth = np.full(len(audited), AUDIT_WORTH)
        sample = Sample(found[: len(audited)], 1.0 * state.outputs(labels), worth)
        return Tally(state.positions, found[len(audited) :], sample, self.in_memory(audited))

    def parent_counts(self) -> dict[str, tuple[int, list[int] | None]]:
        """By parent its labels, and its likely rows with their interval if those can be told."""
        state = self.unscreened
        if not (parents := dict.fromkeys(filter(None, map(parent_of, state.classes.tolist())))):
            return {}
        names, marked = gathered(state, 1 * state.outputs(state.values), parents=True)
        labeled = dict(zip(names, marked.sum(axis=0).astype(int).tolist(), strict=True))
        counts = self.counts(parents=True).T.to_dict("list") if self.can_count else {}
        return {name: (labeled[name], counts.get(name)) for name in parents}

    @cached_property
    def agreement(self) -> Agreement | None:
        return agreement(self.record)

    @cached_property
    def doubts(self) -> Doubts | None:
        """Of every label, by a model of the labels as they were before any check.

        None for numbers and tags, and until a model can do without a label.
        """
        if not self._can_doubt:
            return None
        record, name_of = self.record, self.record.codebook.name_of
        first = {x: record.labels[x]._replace(label=record.first_label(x)) for x in record.checked}
        state = self.up_to_date.state if not first else None
        state = state or self._state(record.labels | first, name_of, exact=True).without_leaks()
        return doubts(self.unscreened, record, self.held, held_out(state, whole=True))

    @cached_property
    def quick_doubts(self) -> Doubts | None:
        """The same from the model at hand, which takes no further fit."""
        if not self._can_doubt:
            return None
        return doubts(self.unscreened, self.record, self.held, held_out(self.state, whole=False))

    @property
    def _can_doubt(self) -> bool:
        state = self.unscreened
        return bool(state.labels and state.task) and not (state.numeric or state.has_tags)

    def findings(self) -> list[Finding]:
        found: list[Finding] = []
        if doubted := self.quick_doubts:
            found += (PossibleSlip(int(row), x) for row, x in doubted.slips().items())
        findings = review(self.state)
        if self.setup.earlier:
            shares = self.counts() / len(self.record) if self.can_count else None
            findings += changes(self.state, shares)
        for finding in findings:
            if isinstance(finding, UnfamiliarRows | NewKindsOfRows):
                finding = replace(finding, rows=tuple(self.held[list(finding.rows)].tolist()))
            found.append(finding)
        return found

    def class_of(self, class_id: Any) -> Any:
        """Its present name, in the type that the classes have."""
        found = self.unscreened.typed(self.record.codebook.name_of(class_id))
        return class_id if found is None else found

    def _state(
        self, labels: Mapping[int, Annotation], name: Callable[[Any], Any], *, exact: bool
    ) -> LabelState:
        """``name`` gives what the model is to call each class, from its id."""
        setup, codebook = self.setup, self.record.codebook
        names = {x: name(x) for x in {*(x.label for x in labels.values()), *codebook.classes}}
        if codebook.is_edited:
            # One class that was renamed to a word makes words of the numbered ones.
            if any(isinstance(x, str) for x in names.values()):
                names = {x: category_text(found) for x, found in names.items()}
            by_text = {category_text(x): found for x, found in names.items()}
            setup = setup.renamed(lambda x: by_text.get(category_text(x), x))
            if setup.guesses:
                aliases = {x: names[own] for x, own in codebook.ids_by_name.items()}
                setup = replace(setup, guesses=replace(setup.guesses, aliases=aliases))
        positions = self.in_memory(list(labels)).tolist()
        typed = [Label(names[x.label], x.ask.reason) for x in labels.values()]
        by_position = dict(zip(positions, typed, strict=True))
        kind = TagState if setup.task == "tags" else LabelState
        return kind(setup, by_position, self.latest_scorer, exact=exact)

    def latest_scorer(self) -> Scorer | None:
        """The one whose members are likeliest to be of further use. Asking for it fits nothing."""
        if "state" in vars(self) and self.state.is_fitted:
            return self.state.scorer
        fitted = [x.scorer for x in self._round_states.values() if x.is_fitted]
        fitted += [self.previous] if self.previous else []
        return max(fitted, key=lambda scorer: len(scorer.task.y), default=None)
