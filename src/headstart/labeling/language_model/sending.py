"""Sending an instalment of rows to a language model, side by side."""

from collections.abc import Callable
from concurrent.futures import FIRST_COMPLETED, Future, ThreadPoolExecutor, wait
from contextlib import closing
from itertools import islice
from threading import Lock
from typing import NamedTuple

from headstart.labeling.language_model.client import Answer, Client, LanguageModel, Unanswered
from headstart.labeling.language_model.prompt import Prompt

# Requests that are under way at once. Each failure in a row takes one away, and the last ends it.
SIDE_BY_SIDE = 8
# A model that names no class in its first so many answers is not asked further.
HOPELESS_ANSWERS = 16


class Instalment(NamedTuple):
    """``rows`` have the text to send, after so many are ``done`` of the ``total``.

    So many answers were ``kept`` when it was made, those of dropped classes among them.
    """

    model: LanguageModel
    prompt: Prompt
    rows: dict[int, str]
    done: int
    total: int
    kept: int


class Sent(NamedTuple):
    """``trouble`` says why it broke off. Otherwise the fault may lie with the ``failed`` rows."""

    trouble: str = ""
    failed: tuple[int, ...] = ()


def send(
    instalment: Instalment, keep: Callable[[int, Answer], None], goes_on: Callable[[], bool]
) -> Sent:
    """Each answer is kept as it arrives, even while the user's Ctrl-C is being acted on.

    ``goes_on`` is called after each request. Once it says no, those under way are still waited for.
    """
    lock, waiting, is_wanted = Lock(), iter(instalment.rows), True
    causes, failed, labels = list[str](), list[int](), list[str | None]()

    def ask(row: int) -> Answer:
        answer = client.ask(instalment.prompt, instalment.rows[row])
        with lock:
            keep(row, answer)
        return answer

    def is_hopeless() -> bool:
        return len(labels) >= HOPELESS_ANSWERS and not any(labels)

    with closing(Client(instalment.model)) as client, ThreadPoolExecutor(SIDE_BY_SIDE) as pool:
        under_way: dict[Future[Answer], int] = {}
        while True:
            if is_wanted and not is_hopeless():
                room = max(SIDE_BY_SIDE - len(causes) - len(under_way), 0)
                under_way |= {pool.submit(ask, row): row for row in islice(waiting, room)}
            if not under_way:
                break
            for future in wait(under_way, return_when=FIRST_COMPLETED).done:
                row = under_way.pop(future)
                try:
                    labels.append(future.result().label)
                    causes.clear()
                except Unanswered as cause:
                    causes.append(str(cause))
                    failed.append(row)
                is_wanted = goes_on()
    if len(causes) >= min(SIDE_BY_SIDE, len(instalment.rows)):
        return _broken_off(instalment.model, causes[-1])
    if is_hopeless():
        return _broken_off(instalment.model, "its answers are cut short, or name no class")
    return Sent(failed=tuple(failed))


def _broken_off(model: LanguageModel, cause: str) -> Sent:
    return Sent(
        f"Asking {model.name!r} at {model.host} broke off: {cause}. The answers so far are kept, "
        "and you can go on labeling."
    )
