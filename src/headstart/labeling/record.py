"""A job's codebook and annotations, and all that follows from them without a model."""

import hashlib
from collections import Counter
from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import Any

import numpy as np

from headstart.encoding import category_text
from headstart.labeling.annotation import Annotation, Ask
from headstart.labeling.codebook import Codebook, Renaming
from headstart.labeling.readings import Readings, decision, label_of, votes, with_reading

# A round adds this share to the lessons, or so many rows if that is more.
ROUND_GROWTH, LEAST_ROUND = 0.25, 20
# The roles of annotations on a row that has been read.
FURTHER = ("again", "decision")


def round_size(lessons: int) -> int:
    """Of the round that follows so many lessons."""
    return max(LEAST_ROUND, round(ROUND_GROWTH * lessons))


def _is_further(new: Annotation, first: Annotation, has_readings: bool) -> bool:
    """Whether it joins a row's readings, and does not replace them all."""
    if new.source == "bulk":
        return False
    return new.ask.role in FURTHER or (has_readings and bool(new.by) and new.by == first.by)


def random_keys(seed: int, count: int) -> np.ndarray:
    """A key for each of the first row ids. The audit takes the rows by rising key."""
    return np.random.default_rng([seed, *b"audit"]).random(count)


@dataclass(frozen=True, eq=False)
class Record:
    """It never changes, and does not depend on the order in which different rows were annotated.
    Only a search looks at that, to tell when its finds have become rare.

    Attributes
    ----------
    order : all rows, in the audit's random order.
    answers : by row, a person's latest label or skip.
    bulk : by row, the label that it got along with many others. An answer stands above it.
    readings : of the rows that have been read again. The first of them is among the answers.
    lost : rows of the audit that were deleted unlabeled, or with a mistake of the model's.
    lots : (rows,) for tags, a random number from 0 to 1 that tells nothing of the ``order``.
    """

    order: np.ndarray
    codebook: Codebook = field(default_factory=Codebook)
    answers: Mapping[int, Annotation] = field(default_factory=dict)
    bulk: Mapping[int, Annotation] = field(default_factory=dict)
    lost: int = 0
    lots: np.ndarray | None = None
    readings: Readings = field(default_factory=Readings)

    @classmethod
    def drawn(cls, keys: np.ndarray, codebook: Codebook, lost: int = 0) -> "Record":
        """From the rows' random keys, whose last digits are the lots."""
        lots = keys * 2**26 % 1 if codebook.tags else None
        return cls(np.argsort(keys).astype(np.int32), codebook, lost=lost, lots=lots)

    def __len__(self) -> int:
        return len(self.order)

    def adding(self, annotations: Iterable[Annotation]) -> "Record":
        answers, bulk, readings = dict(self.answers), dict(self.bulk), dict(self.readings.by_row)
        for x in annotations:
            first = answers.get(x.row)
            if first and first.label is not None and _is_further(x, first, x.row in readings):
                own = with_reading(readings.pop(x.row, (first,)), x)
                if len(own) > 1:
                    readings[x.row] = own
                if own:
                    answers[x.row] = own[0]
                    continue
            answers.pop(x.row, None)
            readings.pop(x.row, None)
            if x.source == "bulk":
                bulk[x.row] = x
            elif x.ask.role in FURTHER and x.label is not None:  # its first reading was undone
                answers[x.row] = x._replace(ask=Ask("review", "aside", after=x.ask.after))
            elif x.label is not None or x.skipped:
                answers[x.row] = x
            else:
                bulk.pop(x.row, None)
        kept = self.readings if readings == self.readings.by_row else Readings(readings)
        return replace(self, answers=answers, bulk=bulk, readings=kept)

    def since(self, earlier: "Record") -> list[Annotation]:
        """What ``earlier`` has to add to have these annotations."""
        readings = self.readings.by_row
        pairs: list[tuple[Mapping[int, Any], Mapping[int, Any]]] = [
            (self.bulk, earlier.bulk),
            (self.answers, earlier.answers),
            (readings, earlier.readings.by_row),
        ]
        rows = {
            x for new, old in pairs for x in new.keys() | old.keys() if new.get(x) != old.get(x)
        }
        standing = [x for new, _ in pairs[:2] for row, x in new.items() if row in rows]
        further = [x for row in rows for x in readings.get(row, ())[1:]]
        return [*(Annotation(row, None) for row in rows), *standing, *further]

    def placed(self, annotation: Annotation) -> Annotation:
        """A new annotation as it is to be added. Its row may have been asked for long ago."""
        ask, first = annotation.ask, self.answers.get(annotation.row)
        if first and first.label is not None and annotation.source == "person":
            return annotation._replace(ask=self._ask_again(annotation, first))
        if ask.role in FURTHER:  # the row has lost its label meanwhile, or had it only in bulk
            ask = Ask("review")
        if first and first.ask.margin and ask.role != "audit":
            ask = first.ask  # a skip does not change why the row is labeled
        if ask.role == "lesson" and ask.round < max(self._latest_round, 1):
            # Once there is an audit, a row may be picked because of it, and so must not teach.
            ask = ask._replace(role="aside" if self.terms else "lesson", round=0, passes=())
        elif ask.role == "audit" and self.terms not in (None, ask):
            ask = ask._replace(planned=0)  # a draw that follows an outcome cannot set the terms
        after = tuple(dict.fromkeys([*self.sampled, *ask.after]))
        return annotation._replace(ask=ask._replace(after=after))

    def _ask_again(self, new: Annotation, first: Annotation) -> Ask:
        """Of a further label: a reading, a decision, or the mending of the first."""
        if new.ask.role in FURTHER:
            return new.ask._replace(round=self.round)
        own = self.readings.by_row.get(new.row, ())
        number = self.round if self.terms else 0
        if new.by and (new.by != first.by or any(x.by == new.by for x in own[1:])):
            looks = (x.ask for x in own[:0:-1] if x.by == new.by and x.ask.role == "again")
            return next(looks, Ask("chosen", "again", number))
        if not new.by and new.label is not None and (own or first.by):
            return Ask("chosen", "decision", number)
        return first.ask

    def renaming(self, class_id: Any, name: Any) -> Renaming:
        return Renaming(class_id, name, self.round if self.terms else 0)

    @cached_property
    def read(self) -> dict[int, Annotation]:
        """The rows that people have labeled one by one, each with the label that stands."""
        found = {row: x for row, x in self.answers.items() if x.label is not None}
        joined = self.readings.labels(self.codebook).items() if self.readings.by_row else ()
        return found | {row: found[row]._replace(label=label) for row, label in joined}

    @cached_property
    def checked(self) -> set[int]:
        """The rows whose label was confirmed or decided, or was the same at every reading."""
        standing, found = self.codebook.standing, {x.row for x in self.read.values() if x.confirmed}
        for row, own in self.readings.by_row.items():
            labels = [standing(x.label) for x in votes(own)]
            if decision(own) or (len(labels) > 1 and len(set(labels)) == 1):
                found.add(row)
        return found

    def first_label(self, row: int) -> Any:
        """Before any decision. Of several people's answers it is the commonest."""
        if own := self.readings.by_row.get(row):
            return label_of(tuple(votes(own)), self.codebook.standing)
        return self.labels[row].label

    @cached_property
    def labels(self) -> dict[int, Annotation]:
        return {**self.bulk, **self.read}

    @cached_property
    def skipped(self) -> list[int]:
        """In the order of skipping."""
        return [row for row, x in self.answers.items() if x.skipped]

    def skipped_last(self, rows: np.ndarray) -> np.ndarray:
        """The longest ago first, so that skipping one again moves on."""
        if not (skipped := self.skipped):
            return rows
        among = np.array(skipped, dtype=rows.dtype)[self.mask(rows)[skipped]]
        return np.concatenate([rows[~self.mask(skipped)[rows]], among])

    @cached_property
    def counts(self) -> Counter[Any]:
        """The number of labels of each class, by its present name."""
        found = Counter[Any]()
        for class_id, count in Counter(x.label for x in self.labels.values()).items():
            found.update(dict.fromkeys(self.codebook.parts(self.codebook.name_of(class_id)), count))
        return found

    def name_at(self, row: int) -> Any:
        """A row's label by its present name, or None."""
        return self.codebook.name_of(self.labels[row].label) if row in self.labels else None

    def mask(self, rows: Iterable[int]) -> np.ndarray:
        marked = np.zeros(len(self), dtype=bool)
        marked[rows if isinstance(rows, np.ndarray) else list(rows)] = True
        return marked

    @cached_property
    def audited(self) -> dict[int, Annotation]:
        """The rows that were labeled or skipped for the audit."""
        return {row: x for row, x in self.answers.items() if x.ask.role == "audit"}

    @cached_property
    def terms(self) -> Ask | None:
        """The audit's first draw, which was chosen before any of its outcomes. None until then."""
        asks = (x.ask for x in self.audited.values())
        return min(asks, key=lambda x: (not x.planned, x.round, x.reach, x.accuracy), default=None)

    @cached_property
    def furthest_draw(self) -> Ask:
        """Its ``reach`` is 0 until the audit has begun."""
        return max((x.ask for x in self.audited.values()), key=lambda x: x.reach, default=Ask())

    @cached_property
    def sampled(self) -> list[Any]:
        """The classes whose searches have begun their random samples."""
        asks = (x.ask for x in self.answers.values() if x.ask.after and x.ask.why == "random")
        return list(dict.fromkeys(x.sought for x in asks if x.sought is not None))

    @cached_property
    def share_sample(self) -> list[int]:
        """The rows that were drawn for the classes' shares, and have been read."""
        return sorted(row for row, x in self.read.items() if x.ask.margin)

    @cached_property
    def share_reach(self) -> int:
        """How far into the random order those and the skipped ones go."""
        drawn = [row for row, x in self.answers.items() if x.ask.margin]
        return int(np.flatnonzero(self.mask(drawn)[self.order])[-1]) + 1 if drawn else 0

    @cached_property
    def round(self) -> int:
        """The one that is under way, whose model has the lessons of all earlier ones."""
        latest = max(self._latest_round, 1)
        is_left = any(x.ask.role == "extra" and x.ask.round == latest for x in self.read.values())
        return latest + (is_left or self.left_in(latest) <= 0)

    def round_size(self, number: int) -> int:
        return round_size(len(self.taught(number)))

    def left_in(self, number: int) -> int:
        return self.round_size(number) - len(self.taught(number + 1)) + len(self.taught(number))

    def taught(self, before_round: int) -> list[int]:
        """The rows that a person has read, and that are lessons of the earlier rounds."""
        return [row for row, number in self._lesson_rounds.items() if number < before_round]

    def lessons(self, before_round: int) -> dict[int, Annotation]:
        """All labels that a round's model learns from."""
        bulk = {row: x for row, x in self.bulk.items() if x.ask.role == "lesson"}
        own = {row: self.read[row] for row in self.taught(before_round)}
        # A later reading does not reach back, or it would change the answers under the audit.
        for row in own.keys() & self.readings.by_row.keys():
            first, *others = self.readings.by_row[row]
            if len(known := [x for x in others if x.ask.round < before_round]) < len(others):
                label = label_of((first, *known), self.codebook.standing)
                own[row] = own[row]._replace(label=label)
        # A row that was passed is like one that was asked for, and so tells nothing of the draw.
        begun = self.terms.round if self.terms else before_round
        alike = {
            row: x._replace(ask=Ask("uncertain"))
            for row, x in own.items()
            if x.ask.role != "lesson" or x.ask.round >= begun
        }
        return bulk | own | alike

    def key(self, number: int, ids: np.ndarray | None = None) -> str:
        """Equal for records that give a round the same ranking. ``ids`` stand in for the rows."""
        terms = self.terms if self.terms and self.terms.round < number else None
        lessons = sorted(
            (
                row if ids is None else int(ids[row]),
                category_text(x.label),
                x.source,
                x.ask.reason,
                self._lesson_rounds.get(row, 0) if terms else 0,
            )
            for row, x in self.lessons(number).items()
        )
        merges = sorted(
            (category_text(own), category_text(x.merged_into), x.merged_in_round)
            for own, x in self.codebook.classes.items()
            if x.merged_into is not None and x.merged_in_round < number
        )
        whole = number, terms and (terms.round, terms.accuracy, terms.reorders), lessons, merges
        return hashlib.sha256((ascii(whole) + "tags" * self.codebook.tags).encode()).hexdigest()

    @cached_property
    def _latest_round(self) -> int:
        return max((x.ask.round for x in self.answers.values()), default=0)

    @cached_property
    def _lesson_rounds(self) -> dict[int, int]:
        read = self.read.values()
        passed = {row: x.ask.round for x in read for row in x.ask.passes if row in self.read}
        return passed | {x.row: x.ask.round for x in read if x.ask.role == "lesson"}
