"""The file of `headstart open --demo`: made-up messages to a shop, which anyone can sort."""

import random
from datetime import date, timedelta
from pathlib import Path

import pandas as pd

from headstart.files import replacing
from headstart.workflows.store.location import SUFFIX

PATH = Path("headstart-demo", "tickets.xlsx")
TARGET = "topic"
ROWS = 2000
# An audit for 95% would be twice as long.
ACCURACY = 0.9

_MESSAGES = {
    "billing": """
        I was charged twice for the {thing}.
        The invoice for my {thing} has the wrong total.
        Where is my refund for the {thing}?
        You took ${number} too much from my card.
        Please send a receipt for the {thing}.
        My discount was not taken off the price.
        What is this fee of ${number} on my bill?
        My card was declined, but you took the money.
        Can I pay for the {thing} in two parts?
        The tax on {day}'s invoice is wrong.
        I canceled on {day} and was still billed.
        The {thing} cost ${number} more than you said.
        I want my money back for the {thing}.
        My payment from {day} is not on the statement.
        Please charge my other card next time.
        Why did you bill my account again?
    """,
    "delivery": """
        My {thing} still has not arrived.
        The courier left my {thing} in the rain.
        Tracking has not moved since {day}.
        When will you ship the {thing}?
        My parcel went to the wrong address.
        Can you deliver the {thing} on {day}?
        It says delivered, but there is no package.
        The driver did not come on {day}.
        My {thing} is {number} days late.
        The box was crushed on the way.
        Only one of my two parcels came.
        Please leave the {thing} with my neighbor.
        My shipment is stuck at the depot.
        I paid for next-day delivery and am still waiting.
        Nobody rang, and the van drove off with my {thing}.
        Where is my {thing}? It was due on {day}.
    """,
    "login": """
        I forgot my password.
        I have been locked out since {day}.
        The reset link does not work.
        I cannot sign in to order a {thing}.
        My verification code never arrives.
        The app logs me out every {number} minutes.
        It says that my username is unknown.
        I changed my phone and cannot log in.
        My new password is rejected.
        The sign-in page just reloads.
        Please unlock my account.
        I tried {number} times and cannot get into my account.
        How do I turn off the two-step login?
        I cannot log in to see my invoice.
        The code that you sent on {day} has expired.
        My password worked on {day}, and now it does not.
    """,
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
        form = rng.choice(_MESSAGES[topic].strip().splitlines()).strip()
        text = form.format(
            thing=rng.choice(_THINGS), day=rng.choice(_DAYS), number=rng.randint(3, 30)
        )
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
    return PATH.with_name(PATH.name + SUFFIX).exists()
