"""The pictures that her table names. A request gives a cell and never a path."""

import os
from io import BytesIO

import pandas as pd
from starlette.requests import Request
from starlette.responses import PlainTextResponse, Response
from starlette.routing import Route

from headstart.app.workspace import Workspace
from headstart.encoding.vectors.pictures import open_picture
from headstart.workflows.reading.pictures import with_full_paths
from headstart.workflows.store.matching import UNMATCHED

SIDE, THUMBNAIL_SIDE = 1400, 96
QUALITY = 90


def picture(request: Request) -> Response:
    """It is decoded and encoded again, so a cell that names any other file gives nothing of it."""
    query = request.query_params
    path = _path(request.app.state.workspace, query.get("row", ""), query.get("column", ""))
    side = THUMBNAIL_SIDE if "small" in query else SIDE
    if path is None or (found := open_picture(path, side)) is None:
        return PlainTextResponse("This cell names no picture that can be read.", 404)
    found.thumbnail((side, side))
    found.save(content := BytesIO(), "JPEG", quality=QUALITY)
    headers = {"Cache-Control": "private, max-age=600"}
    return Response(content.getvalue(), media_type="image/jpeg", headers=headers)


def _path(workspace: Workspace, row: str, column: str) -> str | None:
    job = workspace.job
    if job is None or column not in job.pictures or not (row.isdecimal() and len(row) < 18):
        return None
    if (position := job.file.ids.positions([int(row)])[0]) == UNMATCHED:
        return None
    cell = pd.DataFrame({column: [job.file.text(position, column)]})
    path = with_full_paths(cell, [column], job.file.document.path).iloc[0, 0]
    return path if os.path.isfile(path) else None  # noqa: PTH113


ROUTES = [Route("/picture", picture)]
