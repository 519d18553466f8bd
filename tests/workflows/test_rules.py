from pathlib import Path

import pytest

from headstart.rules.parsing import parse


@pytest.fixture
def rules(headstart, monkeypatch):
    monkeypatch.setattr("headstart.starts.rules.STEPS", 40)

    def rules(table, text=None, *options, target="kind", encoding="utf-8"):
        table.to_csv("in.csv", index=False)
        Path("mine.txt").write_text(text or "", encoding)
        given = ["--rules", "mine.txt"] if text else []
        return headstart("rules", "in.csv", "--target", target, *given, *options)

    return rules


def test_learned_rules_come_with_their_rows_and_are_a_file_of_rules(rules, fruit):
    out = rules(fruit).out
    assert [condition.column for condition in parse(out).conditions] == ["length"]
    assert "wrong on 0 of 15 labeled" in out


def test_supplied_rules_show_thresholds_and_accuracy_before_and_after(rules, whole):
    text = 'if length > 10 and farm != "Zürich" then Pear\nelse apple'
    table = whole.assign(kind=whole["kind"].where(whole["farm"] != "Zürich", "apple"))
    result = rules(table, text, "--json", encoding="utf-16").json
    (threshold,) = result["thresholds"]
    assert threshold["before"] == 10 > threshold["after"]
    assert result["after"]["accuracy"] > result["before"]["accuracy"]
    covered = (table["length"] > threshold["after"]) & (table["farm"] != "Zürich")
    assert [rule["covers"] for rule in result["rules"]] == [covered.sum(), (~covered).sum()]
    assert result["rules"][1]["wrong"] == (table["kind"][~covered] == "pear").sum()


def test_supplied_rules_need_no_labels_and_may_name_a_row_number(rules, whole):
    out = rules(whole.assign(kind=None, id=range(160)), "if id < 10 then new else old").out
    assert "covers 10 rows" in out
    assert "too few labels" in out


def test_rules_without_an_else_get_the_commonest_label_of_the_other_rows(rules, whole):
    result = rules(whole, "if length < 0 then pear", "--json").json
    assert result["rules"][1]["rule"] == f'else "{whole["kind"].mode()[0]}"'
    assert result["kept_as_written"]


def test_mistakes_get_one_line(rules, fruit):
    assert "line 2, position 5" in rules(fruit, "if length > 9 then pear\nelse").error
    assert "'length'" in rules(fruit, "if lenght > 9 then pear else apple").error
    assert "is the target" in rules(fruit, "if kind == pear then pear else apple").error
    assert "holds amounts" in rules(fruit, target="weight").error
