"""The tables with text or pictures, split as the suite's are."""

from functools import cache

import pandas as pd

from benchmarks import fresh
from benchmarks.store import CACHE, data_folder, read_data
from benchmarks.suite.protocol import Split, split_table

MOVIES = "movie_sentences"
CHINESE = "chinese_takeaway_reviews"
OFFICE_TABLES = ("assistant_commands", "bbc_articles_long", "finance_complaints", "mine_injuries")
# Only the peers are told these. headstart has to find them.
TEXT_COLUMNS = {
    "ag_news": ["title", "description"],
    "airbnb_room_type": ["listing_title"],
    "airline_tweets": ["text"],
    "banking_intents": ["text"],
    CHINESE: ["review"],
    "employee_titles": ["employee_position_title"],
    "financial_phrasebank": ["sentence"],
    "purchase_card": ["merchant"],
    "screening_depression": ["title", "abstract"],
    "sms_spam": ["message"],
    MOVIES: ["sentence"],
    **{name: ["text"] for name in (*OFFICE_TABLES, *fresh.TEXTS)},
}
TEXT_TABLES = tuple(x for x in TEXT_COLUMNS if x not in (MOVIES, *OFFICE_TABLES, *fresh.TEXTS))
SETFIT_TABLES = ("airline_tweets", "financial_phrasebank", "sms_spam", MOVIES)
IMAGE_TABLES = ("solar_cells", "trashnet")
ALL_TABLES = (*TEXT_TABLES, MOVIES, *OFFICE_TABLES, *IMAGE_TABLES)
PICTURE = "picture"


def read_table(name: str) -> pd.DataFrame:
    if name in IMAGE_TABLES:
        return _table_of_paths(name)
    if name in fresh.TEXTS:
        return fresh.read_fresh(name)
    if name in OFFICE_TABLES:
        return read_data(f"office/{name}")
    return read_data(f"{'extra' if name == MOVIES else 'text'}/{name}")


@cache
def split(name: str) -> Split:
    return split_table(read_table(name))


def joined_text(name: str, rows: pd.DataFrame) -> list[str]:
    """One string for each row, of its text cells that are not blank."""
    return [". ".join(filter(None, row)) for row in rows[TEXT_COLUMNS[name]].fillna("").to_numpy()]


def _table_of_paths(name: str) -> pd.DataFrame:
    """The pictures are written as files whose names say nothing about their class."""
    table = pd.read_parquet(data_folder() / "images" / f"{name}.parquet")
    folder = (CACHE / "pictures" / name).resolve()
    folder.mkdir(parents=True, exist_ok=True)
    paths = [folder / f"{row:05}.jpg" for row in range(len(table))]
    for path, content in zip(paths, table["jpeg"], strict=True):
        if not path.exists() or path.stat().st_size != len(content):
            path.write_bytes(content)
    return pd.DataFrame({PICTURE: list(map(str, paths)), "class": table["class"].to_numpy()})
