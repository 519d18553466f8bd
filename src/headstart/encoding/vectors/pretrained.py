"""Finding, downloading and loading a pretrained encoder. Only its name ever leaves the machine."""

import hashlib
import sys
import warnings
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager, suppress
from functools import partial
from importlib.util import find_spec
from pathlib import Path
from typing import Any, TypeVar

import torch
from torch import nn

from headstart.errors import InputError

T = TypeVar("T", bound=nn.Module)

# The encoders that are chosen by default, and what each costs to download.
ENGLISH = "intfloat/e5-small-v2"
MULTILINGUAL = "sentence-transformers/paraphrase-multilingual-MiniLM-L12-v2"
DINO = "facebook/dinov2-small"
MEGABYTES = {ENGLISH: 134, MULTILINGUAL: 480, DINO: 88}
EXTRAS = {"text": "sentence_transformers", "images": "transformers"}
# Every transformer has this file, so its place in the hub's cache tells the revision.
CONFIG = "config.json"
# After a download that was cut short, a text encoder would load without these and be wrong.
TEXT_FILES = ("modules.json", "tokenizer.json")


class EncoderUnavailable(InputError):
    """A pretrained encoder is not installed, cannot be downloaded, or does not load."""


def is_installed(extra: str) -> bool:
    return find_spec(EXTRAS[extra]) is not None


def locate(name: str, extra: str) -> tuple[str, str]:
    """An encoder's full name and its revision: a commit on the hub, or a folder's checksum."""
    with explaining(name, extra):
        if (folder := Path(name).expanduser()).is_dir():
            return str(folder.resolve()), _checksum(folder)
        if name.startswith((".", "/", "~")) or name.count("/") > 1 or "\\" in name:
            raise FileNotFoundError("there is no such folder")
        if "/" not in name and extra == "text":
            name = f"sentence-transformers/{name}"
        return name, _cached_revision(name, None) or _download_config(name, None)


def load(name: str, revision: str, extra: str, construct: Callable[..., T]) -> T:
    """``construct(name, ...)`` in evaluation mode, from the disk where the encoder is on it."""
    # Left to itself, transformers offers to run a model's own code.
    build = partial(construct, name, trust_remote_code=False)
    with explaining(name, extra), _quietly(), torch.random.fork_rng(devices=[]):
        if Path(name).is_absolute():
            if not Path(name).is_dir():
                raise FileNotFoundError("there is no such folder")
            if _checksum(Path(name)) != revision:
                raise ValueError("its files have changed since the model was fitted")
            with _offline():
                return build(local_files_only=True).eval()
        if not _cached_revision(name, revision):
            _download_config(name, revision)
        elif extra != "text" or _was_asked_for(name, revision, TEXT_FILES):
            # These errors come from files that are still to be downloaded.
            with suppress(OSError, TypeError, ValueError), _offline():
                return build(revision=revision, local_files_only=True).eval()
        _announce(name)
        return build(revision=revision).eval()


def _cached_revision(name: str, revision: str | None) -> str | None:
    """From the cache's documented layout, since the hub's client takes long to import."""
    from huggingface_hub.constants import HF_HUB_CACHE

    folder = Path(HF_HUB_CACHE, f"models--{name.replace('/', '--')}")
    with suppress(OSError):
        revision = revision or (folder / "refs" / "main").read_text("ascii")
        if (folder / "snapshots" / revision / CONFIG).is_file():
            return revision
    return None


def _was_asked_for(name: str, revision: str, files: Iterable[str]) -> bool:
    """Whether each file is in the hub's cache, or is known there not to exist."""
    from huggingface_hub import try_to_load_from_cache

    return all(try_to_load_from_cache(name, x, revision=revision) is not None for x in files)


def _download_config(name: str, revision: str | None) -> str:
    """One small file first, so that a hub that cannot be reached is waited for only once."""
    from huggingface_hub import hf_hub_download

    _announce(name)
    return Path(hf_hub_download(name, CONFIG, revision=revision)).parent.name


_announced: set[str] = set()


def _announce(name: str) -> None:
    from huggingface_hub.constants import ENDPOINT, HF_HUB_CACHE, HF_HUB_OFFLINE

    if name not in _announced and not HF_HUB_OFFLINE:
        _announced.add(name)
        size = f" ({MEGABYTES[name]} MB)" if name in MEGABYTES else ""
        print(
            f"Downloading the encoder {name}{size} from {ENDPOINT} to {HF_HUB_CACHE}. "
            "Your data stays on this machine.",
            file=sys.stderr,
        )


def _checksum(folder: Path) -> str:
    total = hashlib.sha256()
    if not any((folder / name).exists() for name in (CONFIG, "modules.json")):
        raise FileNotFoundError(f"the folder has no {CONFIG}")
    for path in sorted(folder.rglob("*")):
        if path.suffix in (".bin", ".json", ".model", ".safetensors", ".txt"):
            with path.open("rb") as file:
                total.update(hashlib.file_digest(file, "sha256").digest())
    return total.hexdigest()


@contextmanager
def explaining(name: str, extra: str) -> Iterator[None]:
    """A context in which a failure is the encoder's."""
    if not is_installed(extra):
        raise EncoderUnavailable(
            f'The encoder {name} needs the {extra} extra: pip install "headstart[{extra}]"'
        )
    try:
        yield
    except (EncoderUnavailable, MemoryError):
        raise
    except Exception as error:  # the hub, its HTTP client and each model's loader have their own
        cause = (
            str(error).strip().partition("\n")[0].partition(". ")[0].rstrip(".")
            or type(error).__name__
        )
        raise EncoderUnavailable(f"The encoder {name} cannot be used: {cause}") from error


@contextmanager
def _offline() -> Iterator[None]:
    """The hub's client makes requests of its own even with ``local_files_only``."""
    from huggingface_hub import constants

    before, constants.HF_HUB_OFFLINE = constants.HF_HUB_OFFLINE, True
    try:
        yield
    finally:
        constants.HF_HUB_OFFLINE = before


@contextmanager
def _quietly() -> Iterator[None]:
    """transformers draws a bar for loading weights even where nothing is a terminal."""
    import transformers

    logging: Any = transformers.logging
    shown, level = logging.is_progress_bar_enabled(), logging.get_verbosity()
    _show_loading_bars(False)
    logging.set_verbosity_error()
    try:
        yield
    finally:
        logging.set_verbosity(level)
        _show_loading_bars(shown)


def _show_loading_bars(shown: bool) -> None:
    """transformers switches the hub's bars for downloads along with its own, which is undone."""
    import transformers
    from huggingface_hub import utils as hub

    logging: Any = transformers.logging
    hidden = hub.are_progress_bars_disabled()
    with warnings.catch_warnings(action="ignore"):  # where an environment variable has decided
        (logging.enable_progress_bar if shown else logging.disable_progress_bar)()
        (hub.disable_progress_bars if hidden else hub.enable_progress_bars)()
