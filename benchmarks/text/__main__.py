"""Benchmarks of text and picture columns. Finished runs are not repeated."""

import argparse
from collections.abc import Callable, Collection

from benchmarks.text import latency, office, page, peers, runs, setfit_peer
from benchmarks.text.tables import ALL_TABLES

HEADSTART_PARTS: dict[str, Callable[[Collection[str]], None]] = {
    "default": runs.default,
    "ngrams": runs.ngrams,
    "cold": runs.cold_cache,
    "names": runs.names_alone,
    "meaningless": runs.meaningless_names,
    "images": runs.images,
    "latency": latency.run,
}
PARTS = {"peers": peers.run, "setfit": setfit_peer.run, "office": office.run, **HEADSTART_PARTS}
PARTS["page"] = lambda tables: page.main()
GROUPS = {"headstart": list(HEADSTART_PARTS)}


def main() -> None:
    known = [*PARTS, *GROUPS]
    parser = argparse.ArgumentParser(prog="python -m benchmarks.text", description=__doc__)
    parser.add_argument(
        "parts", nargs="*", metavar="part", help=f"{', '.join(known)}; by default all"
    )
    parser.add_argument(
        "--tables",
        nargs="+",
        choices=ALL_TABLES,
        default=ALL_TABLES,
        metavar="TABLE",
        help="run only these tables",
    )
    options = parser.parse_args()
    # Python 3.11 checks an empty list of positional arguments against `choices`, and refuses it.
    if unknown := [name for name in options.parts if name not in known]:
        parser.error(f"a part must be one of {', '.join(known)}; got {unknown[0]!r}")
    for name in options.parts or PARTS:
        for part in GROUPS.get(name, [name]):
            PARTS[part](options.tables)


if __name__ == "__main__":
    main()
