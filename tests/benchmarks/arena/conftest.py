import re

import pytest

from benchmarks.arena.calls import ADVISER, Answer, Call
from benchmarks.arena.meter import Meter
from benchmarks.arena.run import Budget, Run
from benchmarks.arena.task import Task
from mapro_core.data.rows import make_row

FIX = "Say odd for an odd number, as in {example}."


def model(call: Call) -> Answer:
    """The judge says "even" until its prompt holds the fix. The adviser gives the fix in the form that is asked for."""
    asked = call.messages[-1].content
    if call.model != ADVISER:
        number = int(re.findall(r"\d+", asked)[0])
        text = "odd" if FIX in call.messages[0].content and number % 2 else "even"
    elif "<prompt agent=" in asked:
        text = f'<prompt agent="judge">\n{FIX}\n</prompt>'
    elif "[[ ## " in asked:
        text = "\n".join(f"[[ ## {field} ## ]]\n{FIX}" for field in re.findall(r"`\[\[ ## (\w+) ## \]\]`", asked))
    else:
        text = f"```\n{FIX}\n```"
    return Answer(text, sum(len(message.content) for message in call.messages) // 4, len(text) // 4)


@pytest.fixture
def sent():
    return []


@pytest.fixture
def new_run(sent):
    agents = {
        "reader": {"prompt": "Read the number.", "input": "{input}", "max_tokens": 8},
        "judge": {"prompt": "Name its parity.", "input": "{input} {reader}", "max_tokens": 8},
    }
    rows = [make_row({"input": f"Number {n}"}, "odd" if n % 2 else "even") for n in range(80)]
    document = {"agents": agents, "edges": [["reader", "judge"]]}
    task = Task("parity", "Tell odd from even.", document, "label", "small", rows[:60], rows[60:], (2, 1, 0))

    def backend(call):
        sent.append(call)
        return model(call)

    meter = Meter(backend)
    return lambda name="run", dollars=0.02: Run(name, task, meter, Budget(dollars), concurrency=4)
