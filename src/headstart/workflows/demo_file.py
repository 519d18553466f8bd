"""The file of `headstart open --demo`: made-up messages to a shop, which anyone can sort."""

import random
from datetime import date, timedelta
from pathlib import Path

import pandas as pd

from headstart.files import replacing
from headstart.workflows.store.location import store_beside

PATH = Path("headstart-demo", "tickets.xlsx")
TARGET = "topic"
ROWS = 2000
# An audit for 95% would be twice as long.
ACCURACY = 0.9

# A message joins one of its topic's subjects to one of its complaints.
_MESSAGES = {
    "billing": (
        "The invoice for my {thing}|My bill from {day}|The charge on my card|My last payment|"
        "The price of the {thing} on my invoice|The refund for my {thing}|The tax on my bill",
        "is ${number} off|has the wrong amount|shows twice on my card|is not what we agreed|"
        "lacks my ${number} discount|has a fee that I do not understand|makes no sense",
    ),
    "delivery": (
        "My parcel|The package with my {thing}|The {thing} that you shipped|{day}'s delivery|"
        "My second parcel|The courier with my {thing}|My shipment",
        "has not arrived|is {number} days late|went to the wrong address|is stuck at the depot|"
        "never came|was due to arrive on {day}|seems to be lost on the way",
    ),
    "login": (
        "My password|The reset link|My login|The sign-in code from {day}|My new password|"
        "The login page|The username of my account",
        "does not work|will not let me in|has been rejected since {day}|has locked my account|"
        "failed {number} times|gives an error when I sign in",
    ),
}
_SHARES = {"billing": 0.35, "delivery": 0.45, "login": 0.2}
_THINGS = ("lamp", "kettle", "desk", "tent", "jacket", "printer", "rug", "helmet", "blender")
_DAYS = ("Monday", "Tuesday", "Wednesday", "Thursday", "Friday", "Saturday")
_OPENINGS = ("", "", "", "Hi. ", "Hello! ", "Urgent: ", "Me again. ", "Good morning. ")
_ENDINGS = ("", "", "", " Thanks.", " Please help.", " Any news?", " Call me back.")
CLASSES = tuple(_MESSAGES)


def tickets(rows: int = ROWS) -> pd.DataFrame:
    """With their true topics."""
    rng, records = random.Random(0), []
    for row in range(rows):
        [topic] = rng.choices(list(_SHARES), list(_SHARES.values()))
        form = " ".join(rng.choice(part.split("|")) for part in _MESSAGES[topic])
        thing, day, number = rng.choice(_THINGS), rng.choice(_DAYS), rng.randint(3, 30)
        text = form.format(thing=thing, day=day, number=number) + "."
        records.append(
            {
                "ticket": f"T-{1001 + row}",
                "received": date(2025, 1, 1) + timedelta(days=90 * row // rows),
                "channel": rng.choice(("email", "chat", "web form")),
                "message": rng.choice(_OPENINGS) + text + rng.choice(_ENDINGS),
                TARGET: topic,
            }
        )
    return pd.DataFrame(records)


def demo_file() -> Path:
    """Written without its topics, unless it is there already with the labels given so far."""
    if not PATH.exists():
        PATH.parent.mkdir(exist_ok=True)
        with replacing(PATH) as unfinished:
            tickets().drop(columns=TARGET).to_excel(unfinished, index=False, engine="openpyxl")
    return PATH


def has_begun() -> bool:
    return store_beside(PATH).exists()
