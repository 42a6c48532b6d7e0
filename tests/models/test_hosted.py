"""Opt-in tests against the real Anthropic and OpenAI. Each may spend at most three cents.

MAPRO_TEST_ANTHROPIC_KEY=... MAPRO_TEST_OPENAI_KEY=... python -m pytest tests/models/test_hosted.py
"""

import json
import os
from dataclasses import replace

import pytest

from mapro_core.models.calls import Message, Request, ToolSpec
from mapro_core.models.gate import Gate
from mapro_core.models.providers import connect

MODELS = {"anthropic": "claude-haiku-5-5", "openai": "gpt-5-mini"}
STARS = {"type": "object", "properties": {"stars": {"type": "integer", "minimum": 1}}, "required": ["stars"]}


@pytest.fixture(params=MODELS)
def gate(request):
    variable = f"MAPRO_TEST_{request.param.upper()}_KEY"
    if not os.environ.get(variable):
        pytest.skip(f"{variable} is not set")
    provider = connect(f"{request.param}:{MODELS[request.param]}", api_key_env=variable)
    provider.check()
    gate = Gate(provider)
    gate.caps = gate.roster.caps(calls=8, cost=0.03)
    return gate


def test_a_short_limit_is_enough_for_a_model_that_thinks(gate):
    reply = gate.ask(Request("agent", "Reply with the number alone.", "What is 17 times 23?", max_tokens=20))
    assert "391" in reply.text
    assert reply.stop == "done"
    assert gate.cost > 0


def test_an_ordinary_schema_is_taken(gate):
    reply = gate.ask(Request("agent", "Rate it from 1 to 5 stars.", "Perfect!", max_tokens=50, schema=STARS))
    assert json.loads(reply.text)["stars"] == 5


def test_a_tool_is_called_and_its_result_is_used(gate):
    lookup = ToolSpec("lookup", "Gives today's code word.", {"type": "object", "properties": {}})
    request = Request("agent", "Use the tool.", "What is today's code word?", max_tokens=200, tools=(lookup,))
    first = gate.ask(request)
    results = [Message("tool", "marzipan", call_id=call.id) for call in first.tool_calls]
    assert "marzipan" in gate.ask(replace(request, later=(first.as_message(), *results))).text.lower()
