"""The routes behind each view of the page. They are the page's own, and no public interface."""

from headstart.app.views import (
    discover,
    find,
    finish,
    label,
    pictures,
    progress,
    start,
    state,
    table,
    team,
)

ROUTES = [
    route
    for view in (state, start, discover, label, pictures, progress, team, table, find, finish)
    for route in view.ROUTES
]
