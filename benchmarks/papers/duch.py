"""Every experiment of Duch and Adamczak. Run ``python -m benchmarks.papers.duch``."""

from benchmarks.papers import medical, spirals_parity, thyroid


def main() -> None:
    medical.main()
    spirals_parity.main()
    thyroid.main()


if __name__ == "__main__":
    main()
