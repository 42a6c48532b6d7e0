"""Spans as OTLP JSON, for the cases that the recorded files do not show."""

import json


def attributes(fields):
    return [{"key": key, "value": {"stringValue": str(value)}} for key, value in fields.items()]


def messages(*texts, roles=("user", "assistant")):
    return json.dumps([{"role": roles[n % 2], "parts": [{"type": "text", "content": t}]} for n, t in enumerate(texts)])


def span(trace, number, fields, **more):
    times = {
        "startTimeUnixNano": str(1000 * trace + 10 * number),
        "endTimeUnixNano": str(1000 * trace + 10 * number + 5),
    }
    return {"traceId": f"{trace:032x}", "spanId": f"{number:016x}", **times, "attributes": attributes(fields), **more}


def call(trace, number, system, user, reply, agent="", **more):
    fields = {
        "gen_ai.operation.name": "chat",
        "gen_ai.agent.name": agent,
        "gen_ai.system_instructions": system,
        "gen_ai.input.messages": messages(user) if isinstance(user, str) else messages(*user),
        "gen_ai.output.messages": messages(reply, roles=("assistant",)),
    }
    return span(trace, number, fields, name="chat small", **more)


def result(name, value, explanation=""):
    fields = {"name": name, "score.value": value, "explanation": explanation}
    named = {f"gen_ai.evaluation.{key}": field for key, field in fields.items()}
    return {"name": "gen_ai.evaluation.result", "attributes": attributes(named)}


def otlp(spans):
    return json.dumps({"resourceSpans": [{"scopeSpans": [{"spans": list(spans)}]}]})
