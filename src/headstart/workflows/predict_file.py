"""What `headstart predict` adds to a file, as a DataFrame."""

import warnings
from os import PathLike

import pandas as pd

from headstart.errors import InputError
from headstart.files import open_table
from headstart.labeling.setup import Model
from headstart.workflows.added_columns import Added
from headstart.workflows.predict import Predictor, prediction_notices, read_for


def predict_file(
    model: Model,
    path: str | PathLike[str],
    *,
    sheet: str | int | None = None,
    encoding: str | None = None,
    decimal: str | None = None,
    header: bool | None = None,
    probabilities: bool = False,
    tag_columns: bool = False,
) -> pd.DataFrame:
    """Predict every row of a file, as ``headstart predict`` does.

    The model's columns are found by name and read as they were for fitting. Other columns, such
    as the target and those that ``headstart label`` left out, are ignored.

    Parameters
    ----------
    model : HeadstartClassifier or HeadstartRegressor
        A fitted model, as from :func:`load`.
    path, sheet, encoding, decimal, header
        As for :func:`read_table`.
    probabilities : bool
        Also give ``<target>_probability_<class>`` for each class.
    tag_columns : bool
        For a model of tags, also give ``<target>_tag_<tag>``, a 1 or a 0, for each.

    Returns
    -------
    pandas.DataFrame with the index of ``read_table(path)``
        ``<target>_predicted``, and ``<target>_confidence`` or ``<target>_low`` and ``_high``.
        ``<target>_note`` follows only if some row is unlike the training rows.
    """
    if not isinstance(model, Model) or not hasattr(model, "network_"):
        raise InputError(
            f"model must be a fitted classifier or regressor, as from load(); got {model!r}"
        )
    if not isinstance(path, str | PathLike):
        raise InputError(
            f"path must name a file; got a {type(path).__name__}. For a table in memory, call "
            "model.predict(X[model.feature_names_in_])"
        )
    document = open_table(path, sheet=sheet, encoding=encoding, decimal=decimal, header=header)
    document, columns = read_for(model, document)
    added, rows = Added.of(model.target_name_ or "label"), document.read()
    predictor = Predictor.of(model, columns, added, document.path, probabilities, tag_columns)
    predictor = predictor.previewing(rows)
    answers = predictor(rows)
    if (settled := predictor.settled(predictor.tally(rows, answers), len(rows))) is not predictor:
        answers = settled(rows)
    counts = settled.tally(rows, answers)
    answers.attrs.clear()
    for notice in prediction_notices(document, settled, counts):
        if notice.warn:
            warnings.warn(notice.text, stacklevel=2)
    return answers
