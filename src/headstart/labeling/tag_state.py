"""A set of labels in which a row has any number of tags."""

from functools import cached_property

import numpy as np
import pandas as pd

from headstart.encoding.tags import check_tags, indicators, labels_of, split
from headstart.evaluation.tags import expected_scores, row_scores
from headstart.labeling.state import LabelState
from headstart.starts.auto.tagging import Tagger


class TagState(LabelState):
    """Its ``classes`` are the tags, and its labels and answers are texts that list some of them."""

    has_tags = True
    # Both look for one class a row.
    leak = skew = None

    def outputs(self, labels: np.ndarray | pd.Categorical) -> np.ndarray:
        return indicators(labels, self.classes.tolist())

    def decide(self, probabilities: np.ndarray) -> pd.Categorical:
        assert isinstance(self.scorer, Tagger)
        cuts = self.by_class(self.scorer.thresholds, 0.5)
        return labels_of(probabilities > cuts, self.classes.tolist())

    def chances(self, probabilities: np.ndarray, answers: pd.Categorical) -> np.ndarray:
        found = expected_scores(probabilities, self.outputs(answers))
        return np.where(answers.codes < 0, 0, found)

    def scores(self, labels: np.ndarray, answers: pd.Categorical) -> np.ndarray:
        return row_scores(self.outputs(labels), self.outputs(answers))

    def margins(self, confidence: np.ndarray) -> np.ndarray:
        return 2 * confidence - 1

    def typed(self, label: object) -> object:
        return label if set(split(str(label))) <= self._known else None

    @cached_property
    def _known(self) -> set[str]:
        return set(self.classes.tolist())

    def _read_classes(self, named: list[object]) -> np.ndarray:
        tags = {*(tag for label in set(self.values) for tag in split(label)), *map(str, named)}
        check_tags(sorted(tags))
        return np.array(sorted(tags), dtype=object)

    def _can_learn(self) -> bool:
        return len(set(self.values)) > 1 or len(self.setup.start.own_classes()) > 0
