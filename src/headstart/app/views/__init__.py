"""The routes behind each view of the page. They are the page's own, and no public interface."""

from headstart.app.views import find, finish, label, pictures, progress, start, state, table

ROUTES = [
    route
    for view in (state, start, label, pictures, progress, table, find, finish)
    for route in view.ROUTES
]
