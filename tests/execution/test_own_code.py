import asyncio
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import pytest

from mapro_core.errors import InputError
from mapro_core.execution.functions import load, reference
from mapro_core.execution.metrics.catalog import make_metric
from mapro_core.execution.own_code import OwnCodeExecutor
from mapro_core.models.calls import Reply, UnansweredError
from mapro_core.models.gate import Gate
from mapro_core.models.prices import Price
from tests.execution.scripted import ROWS, ScriptedClient, pipeline_of

EXAMPLE = Path(__file__).parents[2] / "examples" / "langgraph_reviews"
PIPELINE = pipeline_of((EXAMPLE / "pipeline.yaml").read_text(encoding="utf-8"))
GRAPH = f"{EXAMPLE / 'graph.py'}:run"


def executor(function, script=lambda _: "positive"):
    return OwnCodeExecutor(PIPELINE, make_metric("label", ROWS), ScriptedClient(script), function)


def test_the_langgraph_example_takes_its_own_branches():
    graph = executor(GRAPH, lambda request: request.system)
    direct = graph.rollout({"reader": "positive", "referee": "negative"}, ROWS[0])
    assert (direct.score, direct.turn("referee")) == (1, None)
    assert graph.probe({"reader": "positive", "referee": "negative"}, ROWS[0], "referee") is None
    refereed = graph.rollout({"reader": "unsure", "referee": "negative"}, ROWS[1])
    assert (refereed.score, refereed.turn("referee").input) == (1, "Review: a dull film\nReader: unsure")


def test_the_function_gets_prompts_without_tags_and_inputs_without_the_target():
    seen = []
    own = executor(lambda *given: seen.extend(given) or [("reader", "", "")])
    own.rollout({"reader": "Read <keep>{text}</keep>", "referee": ""}, ROWS[0])
    assert seen[:2] == [{"reader": "Read {text}", "referee": ""}, {"text": "a fine film"}]


async def asynchronous(prompts, inputs):
    return [("reader", "in", "positive")]


@pytest.mark.parametrize(
    "function",
    [
        asynchronous,
        lambda prompts, inputs: {"reader": ("in", "positive")},
        lambda prompts, inputs: {"reader": {"input": "in", "output": "positive"}},
        lambda prompts, inputs: [{"agent": "reader", "input": "in", "output": "positive"}],
        lambda prompts, inputs, client: client.ask("reader", "in") and client.turns,
    ],
)
def test_turns_may_be_returned_in_any_usual_shape(function):
    rollout = executor(function).rollout(PIPELINE.prompts, ROWS[0])
    assert (rollout.score, rollout.turn("reader").input) == (1, "in")


def test_asking_twice_draws_two_replies():
    own = executor(
        lambda prompts, inputs, client: [("reader", "", client.ask("reader", "x")) for _ in "ab"],
        lambda request: str(request.draw),
    )
    assert [turn.output for turn in own.rollout(PIPELINE.prompts, ROWS[0]).turns] == ["0", "1"]


def threaded(prompts, inputs, client):
    with ThreadPoolExecutor(3) as pool:
        list(pool.map(lambda text: client.ask("reader", text), "abc"))
    return client.turns


async def gathered(prompts, inputs, client):
    loop = asyncio.get_running_loop()
    await asyncio.gather(*(loop.run_in_executor(None, client.ask, "reader", text) for text in "abc"))
    return client.turns


@pytest.mark.parametrize("function", [threaded, gathered])
def test_calls_from_the_functions_own_threads_and_from_the_metric_are_on_the_rollouts_cost(function):
    class Model:
        identity, price = "model", Price(1000, 1000)

        def send(self, request):
            return Reply("positive", input_tokens=7, output_tokens=3)

    gate = Gate(Model())
    own = OwnCodeExecutor(PIPELINE, make_metric("rubric: is kind", ROWS, gate), gate, function)
    with ThreadPoolExecutor(2) as pool:  # The second pass is answered from the cache, and costs the same.
        first, second = (
            cost for _ in "12" for cost in pool.map(lambda r: own.rollout(PIPELINE.prompts, r).cost, ROWS[:1])
        )
    assert first == second and first.calls == gate.sent == 3 + gate.spend()["grader"].calls
    assert first.dollars == pytest.approx(gate.cost)


def swallowing(prompts, inputs, client):
    try:
        client.ask("reader", "in")
    except Exception:
        return [("reader", "in", "negative")]


@pytest.mark.parametrize("function", [GRAPH, swallowing], ids=["langgraph", "swallowing"])
def test_the_gates_exceptions_get_through_whatever_the_function_does_with_them(function):
    class PausedError(Exception):
        pass

    def raising(error):
        def script(_):
            raise error

        return executor(function, script)

    with pytest.raises(PausedError):
        raising(PausedError()).rollout(PIPELINE.prompts, ROWS[0])
    assert raising(UnansweredError("down")).rollout(PIPELINE.prompts, ROWS[0]).score is None


@pytest.mark.parametrize(
    ("function", "message"),
    [
        (lambda prompts, inputs: inputs["text"].lowr(), r"AttributeError at .*test_own_code.py, line \d+"),
        (lambda prompts, inputs: Path("absent").read_bytes(), "FileNotFoundError at"),
        (lambda prompts, inputs: "positive", "Return a list"),
        (lambda prompts, inputs: [("reader", "in", None)], "three texts"),
        (lambda prompts, inputs: [("raeder", "in", "out")], "Did you mean 'reader'"),
        (lambda prompts: [], "wrong arguments"),
        ("absent.py:run", "no file"),
        (GRAPH + "s", "no function runs"),
        ("graph", "file.py:name"),
        (reference(lambda prompts, inputs: []), "top level of a file"),
    ],
    ids=lambda _: "",
)
def test_a_fault_in_the_function_is_explained(function, message):
    with pytest.raises(InputError, match=message):
        executor(function).rollout(PIPELINE.prompts, ROWS[0])


def test_a_stored_reference_finds_the_function_from_another_folder(tmp_path, monkeypatch):
    (tmp_path / "mine.py").write_text("def run(): return 7", encoding="utf-8")
    monkeypatch.chdir(tmp_path)
    stored = reference("mine.py:run")
    monkeypatch.chdir(tmp_path.parent)
    assert load(stored)() == 7
    assert reference(load(stored)) == stored
