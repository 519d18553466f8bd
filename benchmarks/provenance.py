"""Which code each file of results depends on, so that a changed recipe is measured again.

``python -m benchmarks.provenance`` lists the results that other code than today's has made.
"""

import ast
import hashlib
import json
from collections.abc import Iterable
from functools import cache
from pathlib import Path

ROOT = Path(__file__).parent.parent
RESULTS = ROOT / "benchmarks" / "results"


def _library(*packages: str) -> tuple[str, ...]:
    return tuple(f"src/headstart/{package}" for package in packages)


def _scripts(*names: str) -> tuple[str, ...]:
    return tuple(f"benchmarks/{name}" for name in ("suite/protocol.py", *names))


_PARTS = _library("encoding", "networks", "representation", "rules", "evaluation", "estimators")
MODELS = _PARTS + _library("starts")
# Results that never fit the default committee outlast a change to it.
_SINGLE_STARTS = _PARTS + tuple(
    f"src/headstart/starts/{path.name}"
    for path in (ROOT / "src/headstart/starts").iterdir()
    if path.name != "auto" and (path.is_dir() or path.suffix == ".py")
)
SESSIONS = MODELS + _library("labeling")
EVERYTHING = _library("")
_TEXT = ("text/protocol.py", "text/tables.py")
_TEXT_PEERS = _scripts(*_TEXT, "text/features.py", "text/embeddings.py")
_TEXT_FITS = MODELS + _scripts(*_TEXT, "text/fits.py", "text/runs.py")

SOURCES = {
    "agreement": SESSIONS + _scripts("suite/agreement.py"),
    "alarms": MODELS + _scripts("suite/alarms.py"),
    "duch_graded": _SINGLE_STARTS + _scripts("papers/soft_rules.py"),
    "duch_medical": _SINGLE_STARTS + _scripts("papers/medical.py"),
    "duch_slopes": _SINGLE_STARTS + _scripts("papers/thyroid.py"),
    "duch_spirals_parity": _SINGLE_STARTS + _scripts("papers/spirals_parity.py"),
    "duch_thyroid": _SINGLE_STARTS + _scripts("papers/thyroid.py"),
    "explanations": SESSIONS + _scripts("explanations.py"),
    "find": SESSIONS + _scripts("job/find.py", "job/tables.py"),
    "growth": MODELS + _scripts("growth.py"),
    "job": SESSIONS + _scripts("job/whole_job.py", "job/tables.py"),
    "job_peers": _scripts("job/peers.py", "job/plain_audit.py", "job/tables.py"),
    "latency": SESSIONS + _scripts("latency.py"),
    "loop": MODELS + _scripts("suite/loop.py", "suite/fits.py"),
    "page": EVERYTHING + _scripts("page.py"),
    "peng_fast": MODELS + _scripts("papers/peng/protocol.py", "papers/peng/experiments.py"),
    "peng_literal": _SINGLE_STARTS + _scripts("papers/peng/protocol.py", "papers/peng/literal.py"),
    "peng_two_points": _scripts("papers/peng/two_points.py"),
    "priors": MODELS + _scripts("priors/scores.py", "development.py"),
    "promises": SESSIONS + _scripts("job/promises.py", "job/tables.py"),
    "regression": MODELS + _scripts("regression.py"),
    "scale": EVERYTHING + _scripts("scale.py"),
    "speed": MODELS + _scripts("speed.py"),
    "starts": MODELS + _scripts("starts.py"),
    "suite": MODELS + _scripts("suite/fits.py", "suite/runs.py"),
    "suite_peers": _scripts("suite/peers.py"),
    "text": _TEXT_FITS,
    "text_cold": _TEXT_FITS,
    "text_growth": MODELS + _scripts("text/growth.py"),
    "text_latency": SESSIONS + _scripts("text/latency.py"),
    "text_names": _TEXT_FITS,
    "text_peers": _TEXT_PEERS + _scripts("text/peers.py"),
    "text_setfit": _TEXT_PEERS + _scripts("text/setfit_peer.py"),
    "unfound": SESSIONS + _scripts("job/find.py", "job/tables.py"),
}


def fingerprint(paths: Iterable[Path]) -> str:
    """A hash of these Python files and folders that ignores comments, docstrings and layout."""
    files = {file for path in paths for file in (path.rglob("*.py") if path.is_dir() else [path])}
    return hashlib.sha256("".join(map(_code, sorted(files))).encode()).hexdigest()[:10]


@cache
def code_of(sources: tuple[str, ...]) -> str:
    """The fingerprint of paths in the project, as they were when this process first asked."""
    return fingerprint(ROOT / source for source in sources)


def _code(file: Path) -> str:
    tree = ast.parse(file.read_text(encoding="utf-8"))
    for node in ast.walk(tree):
        if isinstance(node, ast.Expr) and isinstance(node.value, ast.Constant):
            node.value.value = ""
    return ast.unparse(tree)


def main() -> None:
    for path in sorted(RESULTS.glob("*.jsonl")):
        codes = {json.loads(line).get("code") for line in path.read_text().splitlines()}
        if codes != {code_of(SOURCES[path.stem])}:
            print(path.stem)


if __name__ == "__main__":
    main()
