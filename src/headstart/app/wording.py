"""Messages that were written for the command line, as the page says them."""

import re
from pathlib import PurePath

# What a flag stands for where a sentence is about it.
_SUBJECTS = {
    "out": "The file",
    "save-model": "The model",
    "report": "The report",
    "classes": "The names of the classes",
    "codebook": "The codebook",
    "task regression": "That kind of label",
    "class-weight": "Weighting",
    "encoder": "The chosen encoder",
    "group": "The column of subjects",
    "clean": "Checking labels",
    "raters": "A column of answers",
    "by": "The column to count by",
}
# What to do on the page where a message advises a flag.
_ADVICE = {
    "encoding": "If letters look wrong, save the file as UTF-8.",
    "out": "Save your own file as UTF-8, and try again.",
    "sheet": "To label another sheet, save it as a file of its own.",
    "no-header": "If it is data, add a row of names above it.",
    "header": "If it holds the columns' names, make them words.",
    "decimal": "To leave no doubt, write numbers as 1234.5.",
    'missing-label ""': "If it is a class, give it another name in your file.",
    "missing-label": "If it marks unlabeled rows, empty those cells in your file.",
    "task": "Start lets you choose between classes, tags and numbers.",
    "learn-from": "Start lets you choose the earlier files.",
    "clean": "Progress lets you check the doubtful labels.",
    "raters": "Open the page with those columns as the raters.",
    "classes": "Start lets you name the classes.",
    "guesses": "Mark that column below.",
    "class-weight": "Find shows you more of them.",
    **dict.fromkeys(
        ("use", "ignore", "text", "images", "numeric", "categorical"),
        "Start lets you change what is made of each column.",
    ),
}
_QUOTED = re.compile(r"""(?<!\w)'[^']+'(?!\w)|"[^"]+\"""")
_FLAG = re.compile(r"""(?<![\w/\\-])--(task regression|missing-label ""|[a-z][a-z-]+)""")
_CLAUSE = re.compile(r"(.+?)(\. |; |, or (?=\w+ --)|$)")
_SYSTEM_ERROR = re.compile(r"""\[(?:Errno|WinError) -?\d+\] ([^:']+)(?:: (['"])(.+?)\2.*)?""")


def in_page_words(text: str) -> str:
    """Without flags and error numbers. What it quotes is the user's own, and stays."""
    text = _SYSTEM_ERROR.sub(_system_error, text)
    masked = _QUOTED.sub(lambda found: "x" * len(found[0]), text)
    if not _FLAG.search(masked):
        return text
    said = ""
    for clause in _CLAUSE.finditer(masked):
        own, flag = text[slice(*clause.span())], _FLAG.search(clause[1])
        if flag is None:
            said += own
        elif flag.start() == 0 and flag[1] in _SUBJECTS:
            said += _SUBJECTS[flag[1]] + own[flag.end() :]
        else:
            said = re.sub(r"(;|, or) $", ". ", said)
            advice = _ADVICE.get(flag[1].removesuffix(" regression"), "")
            said += "" if advice in said else f"{advice} "
    return said.strip() or "That does not suit the options that the page was opened with."


def _system_error(found: re.Match[str]) -> str:
    cause, name = found[1].strip(" ."), found[3] and PurePath(found[3]).name
    if name and re.match("No such file|The system cannot find", cause):
        return f"{name} is no longer where it was. Put it back, and try again."
    return f"{name} cannot be used: {cause[0].lower()}{cause[1:]}." if name else f"{cause}."
