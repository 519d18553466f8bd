"""The grammar, and what is said about mistakes."""

import re

import pytest
from hypothesis import given
from hypothesis import strategies as st

from headstart.rules.parsing import MAX_RULES, parse
from headstart.rules.syntax import MIRRORED, Condition, Rule, RuleSet

values = (
    st.booleans() | st.integers() | st.floats(allow_nan=False, allow_infinity=False) | st.text()
)
names = st.sampled_from(["in", "If", "a`b", "1", "index"]) | st.text().filter(
    lambda s: "\r" not in s
)
conditions = st.builds(
    Condition, names, st.sampled_from(list(MIRRORED)), st.tuples(values)
) | st.builds(
    Condition, names, st.sampled_from(["in", "not in"]), st.lists(values, min_size=1).map(tuple)
)
rules = st.builds(Rule, st.lists(conditions, min_size=1, max_size=3).map(tuple), values)


@given(st.lists(rules, max_size=3), values)
def test_printed_rules_parse_back_to_themselves(listed, default):
    ruleset = RuleSet((*listed, Rule((), default)))
    assert parse(str(ruleset)) == ruleset


@given(st.lists(rules, min_size=1, max_size=3))
def test_rules_without_an_else_get_none(listed):
    assert parse(str(RuleSet(tuple(listed)))).rules == tuple(listed)


def test_rules_in_their_usual_spelling_print_unchanged():
    text = (
        "if TSH >= 0.0305 and FTI < 0.0642 then 1\n"
        'if 0.0062 <= TSH <= 0.0295 and `on thyroxine` == "no" and ward in ("a", "b") then 2\n'
        "else 3"
    )
    assert str(parse("# a comment\n" + text)) == text


def test_other_spellings_mean_the_same():
    typed = "\ufeffIF 5 ≥ x > 1 # why\r\n AND ward = a AND day < 2024-01-31 THEN 'b#'\rELSE 01"
    assert parse(typed) == parse(
        'if x <= 5 and x > 1 and ward == "a" and day < "2024-01-31" then "b#" else "01"'
    )


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("if x > 1 then a\nif x >> 2 then b\nelse c", "line 2, position 7: expected a value"),
        ("if on call == 1 then a else b", "position 7: expected a comparison"),
        ("if on call == 1 then a else b", "`backticks`"),
        ("if x > 1 or x < 0 then a else b", "a rule for each alternative"),
        ("if x > 1 then a else", "line 1, position 21: expected a value"),
        ("", "line 1, position 1: expected 'if' or 'else'"),
        ('if x == "a then 1\nelse 2', 'position 9: the " is never closed'),
        ("if x > 1; then 1 else 2", "position 9: ';'"),
        ("if 1 < x > 2 then 1 else 2", "position 10: a range reads"),
        ("if x > 1e999 then 1 else 2", "position 8: the number is too large"),
        ("else 1\nif x > 1 then 2", "line 2, position 1: expected the end"),
    ],
)
def test_a_mistake_is_named_with_its_place(text, message):
    with pytest.raises(ValueError, match=re.escape(message)):
        parse(text)


def test_leading_zeros_past_the_limit_of_python_s_integers_are_read():
    assert parse(f"else -{'0' * 5000}7") == parse("else -7")


def test_an_escape_for_half_a_letter_stays_as_typed_so_that_the_rules_can_be_printed():
    assert str(parse(r'else "\ud800"')).encode() == rb'else "\\ud800"'


@pytest.mark.parametrize("end", ["else 2", ""])
def test_too_many_rules_are_refused_with_the_limit(end):
    with pytest.raises(ValueError, match="1,001 rules; the limit is 1,000"):
        parse("if x > 1 then 1\n" * (MAX_RULES + 1) + end)
