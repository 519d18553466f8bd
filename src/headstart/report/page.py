"""A report's contents as a page."""

from pathlib import Path

import pandas as pd
from jinja2 import Environment, PackageLoader, StrictUndefined

from headstart import __version__
from headstart.files import replacing
from headstart.report import plots
from headstart.report.contents import Contents

# A larger matrix or a longer chart is no longer taken in at a glance.
MATRIX_CLASSES = 20
CHART_COLUMNS = 10
# A matrix fits half of the page with so many classes, and so many letters along its width.
NARROW_CLASSES, NARROW_LETTERS = 6, 44
LISTED_MISTAKES = 5


def write_report(contents: Contents, path: Path) -> None:
    page = _render(contents)
    with replacing(path) as temporary:
        temporary.write_text(page, encoding="utf-8", errors="replace")


def _render(contents: Contents) -> str:
    summary, confusion, curve = contents.summary, contents.confusion, contents.curve
    classes = summary.task != "regression"
    names = [line.label for line in summary.classes]
    marks = dict(zip(names, plots.CLASS_MARKS, strict=False))
    # A class that was only named may be unknown to the model.
    shown = [x for x in names if confusion is not None and x in confusion.index][:MATRIX_CLASSES]
    letters = sum(map(len, names)) + max(map(len, names), default=0)
    crowded = len(names) > NARROW_CLASSES or letters > NARROW_LETTERS
    environment = Environment(
        loader=PackageLoader("headstart.report", "."),
        autoescape=True,
        undefined=StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    environment.filters |= {"percent": "{:.0%}".format, "tenths": "{:.1%}".format}
    environment.filters["grouped"] = "{:,}".format
    return environment.get_template("page.html").render(
        version=__version__,
        file=contents.file,
        summary=summary,
        classes=classes,
        marks=marks,
        other_mark=plots.OTHER_CLASSES,
        confusion=None if confusion is None else confusion.loc[shown, shown],
        crowded=crowded,
        mistakes=_commonest_mistakes(confusion) if crowded and confusion is not None else {},
        importance=contents.importance[:CHART_COLUMNS].to_dict(),
        rows=contents.rows,
        map=plots.row_map(contents.points, marks if classes else None),
        spread=len(contents.spread) and plots.spread(contents.spread, confidence=classes),
        curve=len(curve) > 1 and plots.learning_curve(curve, accuracy=classes),
        held_out=contents.held_out is not None and plots.held_out(contents.held_out),
    )


def _commonest_mistakes(confusion: pd.DataFrame) -> dict[tuple[str, str], int]:
    """Counts by her label and the answer, also of the classes that the matrix leaves out."""
    counts = confusion.stack()
    wrong = counts.index.get_level_values(0) != counts.index.get_level_values(1)
    return counts[wrong & (counts > 0)].nlargest(LISTED_MISTAKES).to_dict()
