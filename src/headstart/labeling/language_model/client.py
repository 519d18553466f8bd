"""Requests to a server that speaks OpenAI's protocol. Only this file knows the key."""

import math
import os
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import partial
from importlib.util import find_spec
from typing import Any, NamedTuple, TypeVar
from urllib.parse import urlsplit

from headstart.errors import InputError, check_count
from headstart.labeling.language_model.prompt import Prompt

KEY_VARIABLE, URL_VARIABLE = "OPENAI_API_KEY", "OPENAI_BASE_URL"
USUAL_URL = "https://api.openai.com/v1"
# A server on an ordinary computer answers several waiting requests one after another.
TIMEOUT_SECONDS, RETRIES = 90.0, 2
# A model may think before it answers, but not without end. Some servers refuse these.
PREFERRED: dict[str, Any] = {"temperature": 0, "logprobs": True, "max_tokens": 4096}
CAUSE_CHARACTERS = 200

Result = TypeVar("Result")


@dataclass(frozen=True)
class LanguageModel:
    """A model's ``name``, its server's ``url``, and the ``limit`` on the rows to ask it about."""

    name: str
    url: str
    limit: int | None

    @classmethod
    def of(
        cls,
        name: Any,
        url: Any,
        limit: Any,
        called: Sequence[str] = ("llm", "llm_url", "llm_limit"),
    ) -> "LanguageModel | None":
        """From the user's three options, which are so ``called``. It sends nothing."""
        if name is None:
            if url is not None or limit is not None:
                raise InputError(f"{called[1]} and {called[2]} need {called[0]}, a model's name.")
            return None
        if not isinstance(name, str) or not name.strip():
            raise InputError(f"{called[0]} must be a model's name; got {name!r}")
        check_count(called[2], limit, 0, optional=True)
        if find_spec("openai") is None:
            raise InputError('Asking a language model takes pip install "headstart[llm]"')
        found = cls(
            name.strip(),
            str(url or os.environ.get(URL_VARIABLE) or USUAL_URL).strip().rstrip("/"),
            limit,
        )
        if not found.host:
            raise InputError(
                f"{called[1]} must be like http://localhost:11434/v1, with no key in it."
            )
        if found.url == USUAL_URL and not _key():
            raise InputError(
                f"{found.host} needs a key, and {KEY_VARIABLE} is not set. For a server of your "
                "own, give its address."
            )
        if not (_key().isascii() and _key().isprintable()):
            raise InputError(f"{KEY_VARIABLE} holds characters that no key has")
        return found

    @property
    def host(self) -> str:
        """Empty for a bad address, as is one that may hold a password."""
        try:
            parts = urlsplit(self.url)
            is_valid = parts.scheme in ("http", "https") and parts.hostname and parts.port != 0
        except ValueError:
            return ""
        is_plain = self.url.isprintable() and not (parts.query or "@" in parts.netloc)
        return parts.netloc if is_valid and is_plain else ""


class Answer(NamedTuple):
    """``label`` is None where the answer was cut short or named no class."""

    label: str | None
    confidence: float = math.nan


class Unanswered(Exception):
    """A request has failed, and nothing was paid. The message is a clause that gives the cause."""


class Client:
    """It may be used from several threads at once."""

    def __init__(self, model: LanguageModel) -> None:
        import openai

        self._model, self._options = model, PREFERRED
        self._client = openai.OpenAI(
            base_url=model.url,
            api_key=_key() or "none",
            timeout=TIMEOUT_SECONDS,
            max_retries=RETRIES,
            # A redirect would send the rows to a host that the user has not been told of.
            http_client=openai.DefaultHttpxClient(follow_redirects=False),
        )

    def close(self) -> None:
        self._client.close()

    def ask(self, prompt: Prompt, row: str) -> Answer:
        return self.complete(prompt.messages(row), prompt.response_format, partial(_answer, prompt))

    def complete(
        self, messages: list[dict[str, str]], form: dict[str, Any], read: Callable[[Any], Result]
    ) -> Result:
        """``read`` is given the server's choice, and ``form`` is the format that it is to have."""
        import openai

        asked: dict[str, Any] = {"messages": messages, "response_format": form}
        request = partial(self._client.chat.completions.create, model=self._model.name, **asked)
        try:
            try:
                response = request(**self._options)
            except openai.BadRequestError:
                response, self._options = request(), {}
            return read(response.choices[0])
        except openai.APIError as error:
            raise Unanswered(self._cause(error)) from None
        except (AttributeError, LookupError, TypeError, ValueError):
            raise Unanswered("it does not answer as a language model's server does") from None

    def _cause(self, error: Exception) -> str:
        import openai

        match error:
            case openai.APITimeoutError():
                return f"no answer came within {TIMEOUT_SECONDS:g} seconds"
            case openai.APIConnectionError():
                return "the server cannot be reached"
            case openai.AuthenticationError() | openai.PermissionDeniedError():
                # Its own message may repeat the key.
                return f"the server refused the key in {KEY_VARIABLE}"
            case openai.RateLimitError():
                return "you have reached its rate limit or your quota"
            case openai.NotFoundError():
                return "it has no such model, or its address lacks an ending such as /v1"
        body = getattr(error, "body", None)
        said = " ".join(str(body.get("message", "") if isinstance(body, dict) else "").split())
        said = (said.replace(_key(), "...") if _key() else said)[:CAUSE_CHARACTERS]
        return f"the server reports error {getattr(error, 'status_code', '')} {said}".strip(" .")


def _key() -> str:
    return os.environ.get(KEY_VARIABLE, "").strip()


def _answer(prompt: Prompt, choice: Any) -> Answer:
    """Its confidence is the probability of the tokens that spell the class."""
    is_cut = choice.finish_reason == "length"
    if is_cut or (label := prompt.class_in(choice.message.content or "")) is None:
        return Answer(None)
    tokens = [] if prompt.tags else getattr(choice.logprobs, "content", None) or []
    start, end, total = "".join(x.token for x in tokens).rfind(label), 0, 0.0
    for token in tokens:
        end += len(token.token)
        if start < end and end - len(token.token) < start + len(label):
            total += token.logprob
    return Answer(label, math.exp(min(total, 0)) if start >= 0 else math.nan)
