"""Arguments and options that several commands share."""

from enum import StrEnum
from pathlib import Path
from typing import Annotated

from typer import Argument, BadParameter, Option


class TaskName(StrEnum):
    classification = "classification"
    tags = "tags"
    regression = "regression"


class Weighting(StrEnum):
    balanced = "balanced"


def _share(text: str) -> float:
    try:
        return float(text)
    except ValueError:
        raise BadParameter(f"write it with a point, such as 0.95 for 95%; got {text!r}") from None


def _goal(name: str, text: str, panel: str) -> object:
    return Option(name, metavar="SHARE", parser=_share, help=text, rich_help_panel=panel)


def _option(name: str, metavar: str | None, text: str, panel: str | None = None) -> object:
    return Option(name, metavar=metavar, help=text, rich_help_panel=panel, show_default=False)


# The panels of --help, most of them named as a page of the guide.
SORTING = "Sorting a spreadsheet"
_GUESSES = "Checking a language model's labels"
_SURVEY = "Coding survey answers"
_SCREENING = "Screening papers"
NEXT_FILE = "Next month's file"
_CLEANING = "Cleaning labels"
TEAM = "Labeling as a team"
_RULES = "An expert's rules"
SHIPPING = "Shipping a model"
_COLUMNS = "If a column is misread"
_READING = "If the file is misread"
_FITTING = "The model"
_PRINTING = "Printing"

FORMATS = "CSV or other delimited text, xlsx, Parquet, ARFF, JSONL, RIS or PubMed."
TableFile = Annotated[Path, Argument(metavar="FILE", help=FORMATS)]
ModelFile = Annotated[Path, Argument(metavar="MODEL", help="A model saved by --save-model.")]
Target = Annotated[str, _option("--target", "COLUMN", "The column of labels. Blank is unlabeled.")]
Out = Annotated[
    Path | None,
    _option("--out", "FILE", "Where to write. By default a free name beside the input."),
]
Probabilities = Annotated[
    bool,
    _option("--probabilities", None, "Also add a column with each class's probability.", SHIPPING),
]
TagColumns = Annotated[
    bool,
    _option("--tag-columns", None, "Also add a column of ones and zeros for each tag.", _SURVEY),
]

Accuracy = Annotated[
    float | None,
    _goal("--accuracy", "Go on until the file is this accurate, such as 0.95.", SORTING),
]
Find = Annotated[
    str | None, _option("--find", "CLASS", "Go on until this class's rows are found.", _SCREENING)
]
Recall = Annotated[
    float | None, _goal("--recall", "The share of them to find, by default 0.95.", _SCREENING)
]
Margin = Annotated[
    float | None,
    _goal(
        "--margin", "Go on until each class's share is known this closely, such as 0.03.", _SURVEY
    ),
]
By = Annotated[
    str | None,
    _option("--by", "COLUMN", "Count the classes for each of its values, or months.", _SURVEY),
]
Clean = Annotated[
    bool, _option("--clean", None, "Check the labels that are likeliest to be wrong.", _CLEANING)
]
SecondLook = Annotated[
    bool,
    _option(
        "--second-look/--no-second-look",
        None,
        "By default a few labeled rows come back, to measure your own mistakes.",
        _CLEANING,
    ),
]
Raters = Annotated[
    list[str] | None,
    _option("--raters", "COLUMNS", "Each holds one person's answers, to be joined.", TEAM),
]
LearnFrom = Annotated[
    list[str] | None,
    _option("--learn-from", "FILE", "A file that you labeled before. May be repeated.", NEXT_FILE),
]

Sheet = Annotated[
    str | None, _option("--sheet", "NAME", "A workbook's sheet, by name or number.", _READING)
]
Encoding = Annotated[
    str | None, _option("--encoding", "NAME", "The text's encoding, such as cp1250.", _READING)
]
Decimal = Annotated[
    str | None, _option("--decimal", "MARK", "The decimal mark: a point or a comma.", _READING)
]
Header = Annotated[
    bool | None, _option("--header/--no-header", None, "Whether a row names the columns.", _READING)
]

Ignore = Annotated[
    list[str] | None, _option("--ignore", "COLUMNS", "Leave these out: a,b or repeated.", _COLUMNS)
]
Use = Annotated[
    list[str] | None,
    _option("--use", "COLUMNS", "Keep these, even if they look like IDs.", _COLUMNS),
]
Categorical = Annotated[
    list[str] | None, _option("--categorical", "COLUMNS", "These numbers are codes.", _COLUMNS)
]
Numeric = Annotated[
    list[str] | None,
    _option("--numeric", "COLUMNS", "These are numbers. Other cells count as missing.", _COLUMNS),
]
Text = Annotated[
    list[str] | None,
    _option("--text", "COLUMNS", "These are text too. Most text is found without it.", _COLUMNS),
]
Images = Annotated[
    list[str] | None,
    _option("--images", "COLUMNS", "These are paths of pictures, relative to FILE.", _COLUMNS),
]
Group = Annotated[
    str | None,
    _option(
        "--group", "COLUMN", "Rows of one subject, held out together for the estimate.", _COLUMNS
    ),
]
TaskKind = Annotated[
    TaskName | None,
    _option(
        "--task",
        "KIND",
        "classification, tags (several a row) or regression. By default the labels tell.",
        _SURVEY,
    ),
]
MissingLabel = Annotated[
    list[str] | None,
    _option(
        "--missing-label",
        "TEXT",
        'This label also marks an unlabeled row, such as -1. With "", NA and ? are classes.',
        _COLUMNS,
    ),
]

Guesses = Annotated[
    str | None,
    _option(
        "--guesses", "COLUMN", "Labels to check and mend, such as a language model's.", _GUESSES
    ),
]
GuessConfidence = Annotated[
    str | None, _option("--guess-confidence", "COLUMN", "How sure each guess is.", _GUESSES)
]
Llm = Annotated[
    str | None, _option("--llm", "MODEL", "Send rows to this language model for guesses.", _GUESSES)
]
LlmUrl = Annotated[
    str | None,
    _option(
        "--llm-url", "URL", "Its server, if not OpenAI's. The key is OPENAI_API_KEY.", _GUESSES
    ),
]
LlmLimit = Annotated[
    int | None,
    _option("--llm-limit", "N", "Rows to ask it about: a quarter, and at most 2,000.", _GUESSES),
]

StartName = Annotated[
    str,
    Option(
        "--start",
        metavar="NAME",
        help="How to make the network, such as logistic, forest or shuffle.",
        rich_help_panel=_FITTING,
    ),
]
Seed = Annotated[
    int,
    Option(
        "--seed",
        metavar="N",
        min=0,
        max=2**32 - 1,
        help="The same seed gives the same result.",
        rich_help_panel=_FITTING,
    ),
]
EncoderName = Annotated[
    str,
    _option(
        "--encoder",
        "NAME",
        "What reads text: auto, ngrams, or a sentence-transformers model's name or folder.",
        _FITTING,
    ),
]
Tuning = Annotated[
    bool,
    _option("--tuning/--no-tuning", None, "Try tuning the saved model's text encoder.", SHIPPING),
]
Classes = Annotated[
    list[str] | None,
    _option("--classes", "NAMES", "The classes, as a,b. Their names label text at once.", SORTING),
]
CodebookFile = Annotated[
    Path | None,
    _option("--codebook", "FILE", "A table with each class's name and definition.", _SURVEY),
]
RulesFile = Annotated[
    Path | None,
    _option("--rules", "FILE", "Rules that predict until your labels outweigh them.", _RULES),
]
ClassWeight = Annotated[
    Weighting | None,
    _option("--class-weight", "balanced", "Give rare classes the weight of common ones.", _FITTING),
]
Device = Annotated[str, _option("--device", "NAME", "auto (the default), cpu or cuda.", _FITTING)]
Scheduler = Annotated[
    str | None,
    _option(
        "--scheduler",
        "ADDRESS",
        "Predict a folder of Parquet files on this Dask cluster.",
        SHIPPING,
    ),
]

Quiet = Annotated[bool, _option("--quiet", None, "Print only warnings and errors.", _PRINTING)]
Json = Annotated[bool, _option("--json", None, "Print the result as JSON.", _PRINTING)]
