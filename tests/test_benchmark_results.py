"""A benchmark resumes from its stored results."""

from benchmarks.store import Store


def test_a_run_is_repeated_only_after_its_result_is_deleted(tmp_path):
    def run(table, accuracy):
        Store("suite", tmp_path).run(lambda: {"accuracy": accuracy}, table=table)
        return Store("suite", tmp_path).frame().to_numpy().tolist()

    run("a", 1)
    assert run("b", 2) == run("a", 3) == [["a", 1], ["b", 2]]
    (tmp_path / "suite.jsonl").unlink()
    assert run("b", 4) == [["b", 4]]
