"""Run what is not yet stored, and rewrite docs/papers/peng.md with its plots."""

import argparse

from benchmarks.papers.peng import experiments, literal, page, two_points
from benchmarks.store import Store


def main() -> None:
    parser = argparse.ArgumentParser(prog="python -m benchmarks.papers.peng", description=__doc__)
    choice = parser.add_mutually_exclusive_group()
    choice.add_argument("--literal", action="store_true", help="also run the paper's own protocol")
    choice.add_argument("--page-only", action="store_true", help="run nothing; use what is stored")
    arguments = parser.parse_args()
    curves, fast, slow = Store("peng_two_points"), Store("peng_fast"), Store("peng_literal")
    if not arguments.page_only:
        two_points.run(curves)
        experiments.run(fast, [*experiments.paper_cases(), *experiments.question_cases()])
    if arguments.literal:
        literal.run(slow)
    page.write(curves.frame(), fast.frame(), slow.frame())


if __name__ == "__main__":
    main()
