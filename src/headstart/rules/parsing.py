"""Text to rules."""

import json
import math
import re
from contextlib import suppress
from dataclasses import replace
from decimal import Decimal
from functools import cache
from typing import Any

from lark import Lark, Token, Transformer, UnexpectedInput, UnexpectedToken, v_args

from headstart.errors import InputError
from headstart.rules.syntax import KEYWORDS, MIRRORED, WORD, Condition, Rule, RuleSet, Value

MAX_RULES = 1000
# Thresholds and listed categories, in all rules together.
MAX_VALUES = 10_000
MAX_CHARACTERS = 1_000_000

GRAMMAR = rf"""
start: rule+ | rule* otherwise
otherwise: _ELSE value
rule: _IF condition (_AND condition)* _THEN value
condition: name OPERATOR value                   -> plain
         | literal OPERATOR name                 -> mirrored
         | literal OPERATOR name OPERATOR value  -> between
         | name [NOT] _IN "(" value ("," value)* ")" -> member
         | name [NOT] CONTAINS value             -> containing
// A column or a class may be called contains.
?name: WORD | QUOTED_NAME | CONTAINS
?value: literal | WORD | CONTAINS
?literal: DATE | NUMBER | TEXT | TRUE | FALSE

_IF: "if"i
_AND: "and"i
_THEN: "then"i
_ELSE: "else"i
_IN: "in"i
NOT: "not"i
CONTAINS: "contains"i
TRUE: "true"i
FALSE: "false"i
OPERATOR: /[<>=!]=|[<>=≤≥≠]/
DATE.2: /\d{{4}}-\d\d-\d\d(T[\d:.]+)?/
NUMBER: /[+-]?(\d+\.?\d*|\.\d+)([eE][+-]?\d+)?/
TEXT: /"(\\.|[^"\\\n])*"|'[^'\n]*'/
WORD: /{WORD}/
QUOTED_NAME: /`(``|[^`])*`/
%ignore /\s+|#[^\n]*/
"""
SPELLINGS = {"=": "==", "≤": "<=", "≥": ">=", "≠": "!="}
# What to call the terminals that could have come next. WORD stands for a name or a value.
EXPECTED = {
    "OPERATOR": "a comparison such as <= or ==",
    "QUOTED_NAME": "a column",
    "NUMBER": "a value",
    "LPAR": "'('",
    "COMMA": "','",
    "RPAR": "')'",
    **{f"_{word.upper()}": f"'{word}'" for word in ("in", "and", "then", "if", "else")},
}


def parse(text: str) -> RuleSet:
    """The rules in ``text``. An InputError gives the line and position of a mistake."""
    if len(text) > MAX_CHARACTERS:
        raise InputError(
            f"The rules have {len(text):,} characters; the limit is {MAX_CHARACTERS:,}"
        )
    text = re.sub(r"\r\n?", "\n", text.removeprefix("\ufeff"))
    try:
        rules: Any = _parser().parse(text)
    except UnexpectedInput as error:
        raise _explain(error, text) from None
    if (count := len(rules.without_else.rules)) > MAX_RULES:
        raise InputError(f"There are {count:,} rules; the limit is {MAX_RULES:,}")
    if (count := sum(len(condition.values) for condition in rules.conditions)) > MAX_VALUES:
        raise InputError(f"The rules compare with {count:,} values; the limit is {MAX_VALUES:,}")
    return rules


@cache
def _parser() -> Lark:
    return Lark(GRAMMAR, parser="lalr", lexer="basic", transformer=_Reader())


@v_args(inline=True)
class _Reader(Transformer):
    def start(self, *rules: Rule) -> RuleSet:
        return RuleSet(rules)

    def otherwise(self, label: Token) -> Rule:
        return Rule((), _value(label))

    def rule(self, *parts: Any) -> Rule:
        return Rule(tuple(each for part in parts[:-1] for each in part), _value(parts[-1]))

    def plain(self, name: Token, operator: Token, value: Token) -> list[Condition]:
        return [_condition(name, _operator(operator), value)]

    def mirrored(self, value: Token, operator: Token, name: Token) -> list[Condition]:
        return [_condition(name, MIRRORED[_operator(operator)], value)]

    def between(self, *parts: Token) -> list[Condition]:
        if {_operator(parts[1])[0], _operator(parts[3])[0]} not in ({"<"}, {">"}):
            raise _mistake(parts[3], "a range reads low <= column <= high")
        return self.mirrored(*parts[:3]) + self.plain(*parts[2:])

    def member(self, name: Token, negated: Token | None, *values: Token) -> list[Condition]:
        return [_condition(name, "not in" if negated else "in", *values)]

    def containing(
        self, name: Token, negated: Token | None, _: Token, text: Token
    ) -> list[Condition]:
        phrase = _value(text) if text.type == "TEXT" else str(text)
        if not phrase:
            raise _mistake(text, "every cell contains the empty text")
        condition = _condition(name, "not contains" if negated else "contains")
        return [replace(condition, values=(phrase,))]


def _condition(name: Token, operator: str, *values: Token) -> Condition:
    column = name[1:-1].replace("``", "`") if name.type == "QUOTED_NAME" else str(name)
    return Condition(column, operator, tuple(map(_value, values)), name.line or 0)


def _operator(token: Token) -> str:
    return SPELLINGS.get(token, str(token))


def _value(token: Token) -> Value:
    if token.type in ("TRUE", "FALSE"):
        return token.type == "TRUE"
    if token.type == "TEXT":
        # Where an escape gives no letter, as with half of a surrogate pair, it is meant as typed.
        with suppress(ValueError):
            return json.loads(token, strict=False).encode().decode()
        return token[1:-1]
    if token.type != "NUMBER" or re.fullmatch(r"0\d+", token):  # 01 is a code
        return str(token)
    if math.isinf(float(token)):
        raise _mistake(token, "the number is too large")
    # int() refuses a long run of digits, even if nearly all are leading zeros.
    return int(Decimal(token)) if token.lstrip("+-").isdigit() else float(token)


def _explain(error: UnexpectedInput, text: str) -> InputError:
    if not isinstance(error, UnexpectedToken):
        found = text[error.pos_in_stream or 0]
        if found in "\"'`":
            return _mistake(error, f"the {found} is never closed")
        return _mistake(error, f'{found!r} may only stand in "text" or in a `column name`')
    token, accepted = error.token, error.accepts or error.expected
    wanted = " or ".join(words for name, words in EXPECTED.items() if name in accepted)
    wanted += " or 'contains'" * ("_IN" in accepted)
    if token.type == "$END":
        token.line, token.column = token.end_line or 1, token.end_column or 1
        return _mistake(token, f"expected {wanted}, but the text ends")
    hint = ""
    if token.lower() == "or":
        hint = "; write a rule for each alternative, or use 'in'"
    elif "_IN" in accepted and token.lower() not in KEYWORDS:
        hint = "; a name with spaces goes in `backticks`"
    return _mistake(token, f"expected {wanted or 'the end after else'}, found '{token}'{hint}")


def _mistake(place: Token | UnexpectedInput, what: str) -> InputError:
    return InputError(
        f"Syntax error in the rules at line {place.line}, position {place.column}: {what}"
    )
