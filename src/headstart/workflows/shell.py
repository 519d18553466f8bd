"""Commands for the user to paste into a terminal."""

import re
import shlex
import sys


def shell_words(*words: str) -> str:
    """Quoted for the shells of this system."""
    return " ".join(map(_for_windows, words)) if sys.platform == "win32" else shlex.join(words)


def _for_windows(word: str) -> str:
    """cmd.exe knows double quotes only. `subprocess.list2cmdline` would leave & and ( bare."""
    if re.fullmatch(r"[\w.:=/\\-]+", word):
        return word
    # A backslash before a quote would escape it.
    inside = re.sub(r'(\\+)(?="|$)', r"\1\1", word).replace('"', '""')
    return f'"{inside}"'
