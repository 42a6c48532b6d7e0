import socket

import pytest

from mapro_core.data.rows import make_row
from mapro_core.errors import InputError
from mapro_core.execution.metrics.catalog import make_metric
from mapro_core.execution.metrics.code import Code
from mapro_core.execution.sandbox import bubblewrap, monty
from mapro_core.execution.sandbox.program import OUTPUT_BYTES, Program
from mapro_core.execution.sandbox.run import run
from mapro_core.models.calls import UnansweredError

TESTS = ["assert add(1, 2) == 3", "assert add(2, 2) == 4"]
ADD = "def add(a, b):\n    return a + b\n"
needs_bubblewrap = pytest.mark.skipif(not bubblewrap.works(), reason="bubblewrap does not work here")


@pytest.fixture
def portable(monkeypatch):
    monkeypatch.setattr(bubblewrap, "works", lambda: False)


@pytest.fixture(params=[pytest.param("bubblewrap", marks=needs_bubblewrap), "portable"])
def either(request):
    if request.param == "portable":
        request.getfixturevalue("portable")


@pytest.mark.parametrize(
    ("output", "score", "feedback"),
    [
        (ADD, 1, "passes"),
        (f"Here:\n```python\n{ADD}```\nUse it so:\n```python\nprint(add(1, 1))\n```", 1, "passes"),
        (f"```\n{ADD}if __name__ == '__main__':\n    add(input())", 1, "passes"),
        ("def add(a, b):\n    return 3", 0, "AssertionError"),
        ("I would add them up.", 0, "valid Python"),
        (f"{ADD}import sys\nsys.exit(0)", 0, "exited"),
        (f"{ADD}import os\nos._exit(0)", 0, "exited"),
        ("def add(a, b):\n    exit()", 0, "exited"),
        ("while True:\n    pass", 0, "ran out of time"),
        ("x = 'a' * 10**10", 0, "MemoryError"),
        ("import no_such_package", 0, "ModuleNotFoundError"),
    ],
    ids=lambda _: "",
)
def test_only_a_program_that_gets_through_its_tests_passes(either, output, score, feedback):
    verdict = Code(seconds=0.5 if "while" in output else 10)(output, TESTS)
    assert verdict.score == score and feedback in verdict.feedback


@pytest.mark.parametrize(
    ("output", "score"),
    [
        ("a, b = map(int, input().split())\nprint('Yes', a / b)", 1),
        (
            "import sys\na, b = sys.stdin.buffer.read().split()\n"
            "sys.stdout.write(f'YES\\n{int(a) / int(b)}')\nsys.exit()",
            1,
        ),
        ("print('YES 0.33')", 0),
        ("print('YES 0.3333333')\nexit(1)", 0),
        ("exit()", 0),
    ],
)
def test_a_contest_program_is_judged_by_what_it_prints(either, output, score):
    assert Code()(output, {"stdin": ["1 3\n"], "stdout": ["YES 0.3333333\n"]}).score == score


def test_a_program_sees_no_file_or_variable_of_the_users(either, tmp_path, monkeypatch):
    (note := tmp_path / "note.txt").write_text("private", encoding="utf-8")
    monkeypatch.setenv("NOTE", "private")
    assert run(Program((f"print(open({str(note)!r}).read())",))).status == "failed"
    assert run(Program((f"open({str(note)!r}, 'w').write('changed')",))).status == "failed"
    assert "private" not in run(Program(("import os\nprint(os.getenv('NOTE'))",))).printed
    assert note.read_text(encoding="utf-8") == "private"


def test_output_is_capped(either):
    outcome = run(Program(("for _ in range(100):\n    print('x' * 100000)",)))
    assert outcome.status == "failed" and len(outcome.printed) <= OUTPUT_BYTES


@needs_bubblewrap
def test_a_program_cannot_reach_a_server_on_this_machine():
    with socket.create_server(("127.0.0.1", 0)) as server:
        outcome = run(Program((f"import socket\nsocket.create_connection({server.getsockname()}, 2)",)))
    assert outcome.status == "failed" and "OSError" in outcome.error


@needs_bubblewrap
def test_a_program_may_start_a_thread_and_use_numpy_but_not_start_a_process():
    threaded = "import numpy, threading\nthreading.Thread(target=lambda: print(numpy.arange(4).sum())).start()"
    assert run(Program((threaded,))).printed == "6\n"
    assert "OSError" in run(Program(("import os\nos.fork()",))).error


@needs_bubblewrap
def test_a_sleeping_program_times_out_and_a_failed_test_is_quoted():
    assert run(Program(("import time\ntime.sleep(60)",), seconds=0.1)).status == "timeout"
    assert "`assert add(2, 2) == 4`" in Code()("def add(a, b): return 3", TESTS).feedback


@pytest.mark.parametrize(
    "source",
    [
        "import heapq",
        "def f():\n    yield 1",
        "class A(dict): pass",
        "import numpy",
        "next(x for x in [1])",
        "import collections\nmax([1], key=collections.Counter().get)",
    ],
)
def test_what_the_portable_sandbox_cannot_run_is_unscored(portable, source):
    with pytest.raises(UnansweredError, match="portable sandbox"):
        Code()(f"{source}\n{ADD}", TESTS)


def test_rows_that_the_portable_sandbox_could_never_score_are_refused(portable):
    with pytest.raises(InputError, match="numpy"):
        make_metric("code", [make_row({"task": "Add."}, ["import numpy as np", *TESTS])])


def test_the_portable_sandbox_recurses_as_deep_as_asked_and_cannot_judge_a_scratch_file():
    deep = "import sys\nsys.setrecursionlimit(5000)\ndef down(n): return n and down(n - 1)"
    assert monty.run(Program((deep, "assert down(2000) == 0"))).status == "finished"
    assert monty.run(Program(("def down(n): return down(n)", "down(1)"))).status == "failed"
    assert monty.run(Program(("open('scratch.txt', 'w').write('a')",))).status == "unsupported"
