"""The codebook that is saved beside her file: definitions, counts and examples."""

from dataclasses import asdict
from pathlib import Path

import numpy as np
import pandas as pd

from headstart.encoding.tags import parent_of
from headstart.labeling.job import Job
from headstart.workflows.reading.codebook_file import name_beside, write_codebook_file
from headstart.workflows.reading.table import Table
from headstart.workflows.summary import Summary

EXAMPLES, EXAMPLE_CHARACTERS = 3, 300
# An example of a table without text shows so many of its cells.
EXAMPLE_CELLS = 6


def write_codebook(table: Table, job: Job, summary: Summary, out: Path) -> Path:
    definitions = {str(name): text for name, text in job.unscreened.setup.definitions.items()}
    examples, parents = _examples(table, job), {x.label: x for x in summary.parents}
    lines = []
    for line in sorted(summary.classes, key=lambda x: parent_of(x.label) or ""):
        counts = {name: x for name, x in asdict(line).items() if name not in ("label", "recall")}
        parent = parents.get(parent_of(line.label) or "")
        counts |= {
            f"parent_{x}": getattr(parent, x, None) for x in ("count", "low", "high") if parents
        }
        own = {f"example_{i}": x for i, x in enumerate(examples.get(line.label, ()), 1)}
        lines.append({"name": line.label, "definition": definitions.get(line.label)} | counts | own)
    path = name_beside(out, "codebook")
    write_codebook_file(path, pd.DataFrame(lines).convert_dtypes(), table.document.path)
    return path


def _examples(table: Table, job: Job) -> dict[str, list[str]]:
    """Rows that she has labeled herself, those with the fewest other tags first."""
    state, record = job.unscreened, job.record
    if not len(state.values):
        return {}
    rows, marked = job.held[state.positions], state.outputs(state.values)
    order = np.argsort(marked.sum(axis=1), kind="stable")
    order = order[np.isin(rows[order], list(record.read))]
    columns = table.kinds["text"] or table.kinds["images"] or list(table.X)[:EXAMPLE_CELLS]
    cells = [table.rows.cells(name) for name in columns]

    def text(row: int) -> str:
        return " | ".join(x[row] for x in cells if pd.notna(x[row]))[:EXAMPLE_CHARACTERS]

    return {
        str(name): [text(row) for row in rows[order[marked[order, i] > 0][:EXAMPLES]]]
        for i, name in enumerate(state.classes.tolist())
    }
