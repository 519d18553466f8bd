"""A saved model remembers how its file spelled numbers and dates."""

from collections.abc import Mapping

from headstart.encoding import Column
from headstart.files.inference.kinds import Spellings
from headstart.workflows.reading.table import Table

# Every attribute whose name ends in an underscore is saved with a model.
_ATTRIBUTE = "spellings_"


def remember_spellings(model: object, table: Table) -> None:
    spellings = table.document.spellings
    setattr(model, _ATTRIBUTE, {name: spellings[name] for name in table.X if name in spellings})


def recall_spellings(model: object, columns: Mapping[str, Column]) -> Spellings:
    """By the names that the model's `columns` have in a new file. A model may have none."""
    known = getattr(model, _ATTRIBUTE, {})
    found = {name: dict(known.get(column.name, {})) for name, column in columns.items()}
    for name, column in columns.items():
        if not column.reads_items:
            found[name]["lists"] = "whole"
    return found
