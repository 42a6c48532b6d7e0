"""Time the reading of 100,000 spans, as rows and as a draft pipeline: python -m benchmarks.trace_loading

The target is 10 s for each.
"""

import json
from collections.abc import Iterator
from typing import Any

from benchmarks.measuring import timed
from mapro_core.data.columns.to_rows import to_rows
from mapro_core.data.read import read_table
from mapro_core.runs.setting_up.traces import draft_from

SPANS = 100_000
PROMPT = "You answer the customers of a bank. Be brief, and name the next step. "


def model_calls(per_trace: int) -> Iterator[tuple[int, int, str, str]]:
    """Each call's trace, place in it, message and reply."""
    for number in range(SPANS):
        trace, place = divmod(number, per_trace)
        note = f"\nNote: reply {place - 1} to {trace}." if place else ""
        yield trace, place, f"Why was card {trace} declined?{note}", f"reply {place} to {trace}."


def otlp_span(trace: int, place: int, user: str, reply: str) -> dict[str, Any]:
    fields = {
        "gen_ai.operation.name": "chat",
        "gen_ai.request.model": "small",
        "gen_ai.system_instructions": json.dumps([{"type": "text", "content": f"Step {place}. {PROMPT}"}]),
        "gen_ai.input.messages": json.dumps([{"role": "user", "parts": [{"type": "text", "content": user}]}]),
        "gen_ai.output.messages": json.dumps([{"role": "assistant", "parts": [{"type": "text", "content": reply}]}]),
    }
    return {
        "traceId": f"{trace:032x}",
        "spanId": f"{place:016x}",
        "name": "chat small",
        "startTimeUnixNano": str(100 * trace + 2 * place),
        "endTimeUnixNano": str(100 * trace + 2 * place + 1),
        "attributes": [{"key": key, "value": {"stringValue": value}} for key, value in fields.items()],
    }


def otlp(per_trace: int) -> str:
    spans = [otlp_span(*call) for call in model_calls(per_trace)]
    return json.dumps({"resourceSpans": [{"scopeSpans": [{"spans": spans}]}]})


def langsmith(per_trace: int) -> str:
    runs = (
        {
            "id": f"{trace}-{place}",
            "trace_id": str(trace),
            "run_type": "llm",
            "start_time": f"{place}.0",
            "end_time": f"{place}.5",
            "inputs": {"messages": [{"role": "system", "content": PROMPT}, {"role": "user", "content": user}]},
            "outputs": {"choices": [{"message": {"role": "assistant", "content": reply}}]},
        }
        for trace, place, user, reply in model_calls(per_trace)
    )
    return "\n".join(map(json.dumps, runs))


def main() -> None:
    for title, write, per_trace in (("OTLP", otlp, 4), ("OTLP", otlp, 1), ("LangSmith", langsmith, 4)):
        content = write(per_trace).encode()
        print(f"{title}, {len(content) >> 20} MB, in traces of {per_trace}")
        with timed("  Rows"):
            rows = to_rows(read_table("traces.jsonl", content))
        with timed("  A draft with its rows"):
            draft = draft_from("traces.jsonl", content)
        print(f"  Found {len(rows):,} rows and {len(draft.source.pipeline.agents)} agents")


if __name__ == "__main__":
    main()
