import ast
import re
from pathlib import Path

import pytest

import headstart
from headstart.app.wording import in_page_words


@pytest.mark.parametrize(
    ("text", "said"),
    {
        "Most rows of 'fig' are missed. Label more of them, or give --class-weight balanced to "
        "favor rare classes.": "Most rows of 'fig' are missed. Label more of them. Find shows you "
        "more of them.",
        "Read the sheet 'May', one of 2; --sheet picks another.": "Read the sheet 'May', one of 2. "
        "To label another sheet, save it as a file of its own.",
        "--out /a/b.csv cannot be written: Permission denied.": "The file /a/b.csv cannot be "
        "written: Permission denied.",
        "[Errno 13] Permission denied: '/a/b.csv'": "b.csv cannot be used: permission denied.",
        "[Errno 28] No space left on device": "No space left on device.",
        "'git --force. Now' may be a typo.": "'git --force. Now' may be a typo.",
        "a--b.csv has no column 'x'.": "a--b.csv has no column 'x'.",
    }.items(),
)
def test_a_message_keeps_its_cause_and_the_user_s_text(text, said):
    assert in_page_words(text) == said


def test_no_sentence_of_the_source_keeps_a_flag():
    root = Path(headstart.__file__).parent
    paths = [path for name in ("files", "workflows") for path in (root / name).rglob("*.py")]
    nodes = (node for path in paths for node in ast.walk(ast.parse(path.read_text("utf-8"))))
    texts = [x.value for x in nodes if isinstance(x, ast.Constant) and isinstance(x.value, str)]
    flagged = [text for text in texts if re.search(r" --[a-z]", text) and "\n" not in text]
    assert len(flagged) > 10
    assert [x for x in map(in_page_words, flagged) if re.search(r"--[a-z]", x)] == []
