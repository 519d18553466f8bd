"""Plain functions of the workspace as routes that take and give JSON."""

from collections.abc import Callable
from concurrent.futures import Future, wait
from typing import Any, get_type_hints

from pydantic import ValidationError
from pydantic_core import to_json
from starlette.concurrency import run_in_threadpool
from starlette.requests import Request
from starlette.responses import Response
from starlette.routing import Route

from headstart.app.wording import in_page_words
from headstart.errors import InputError

# A request waits no longer for the learner. The page then asks again, so none of the browser's
# few connections is held while a label needs it.
WAIT_SECONDS = 0.7


class Conflict(InputError):
    """Another tab has changed these rows since this one showed them."""


class WouldReplace(InputError):
    """Some of the rows have a label, and the user has not said what is to become of it."""


# The refusals that the page turns into a question.
STATUSES: dict[type, int] = {Conflict: 409, WouldReplace: 428}


class Pending(Exception):
    """The learner has not answered yet."""


def route(path: str, view: Callable[..., Any]) -> Route:
    """``view(workspace)`` for a GET, or ``view(workspace, body)`` for a POST, by its annotation.

    A view with a parameter `person` is told who asks.
    """
    hints = get_type_hints(view)
    model = hints.get("body")

    async def endpoint(request: Request) -> Response:
        try:
            body = [model.model_validate_json(await request.body())] if model else []
            workspace, person = request.app.state.workspace, request.scope["person"]
            who = {"person": person} if "person" in hints else {}
            found = await run_in_threadpool(view, workspace, *body, **who)
        except ValidationError as error:
            first = error.errors()[0]
            return _json({"error": f"{'.'.join(map(str, first['loc']))}: {first['msg']}."}, 400)
        except Pending:
            return _json({}, 202)
        except (InputError, OSError) as error:
            return _json({"error": in_page_words(str(error))}, STATUSES.get(type(error), 400))
        return _json(found, 200)

    return Route(f"/api/{path}", endpoint, methods=["POST" if model else "GET"])


def answer_of(future: Future) -> Any:
    """Not to be called with the workspace's lock held."""
    if not wait([future], WAIT_SECONDS).done:
        raise Pending
    return future.result()


def _json(content: Any, status: int) -> Response:
    return Response(to_json(content, inf_nan_mode="null"), status, media_type="application/json")
