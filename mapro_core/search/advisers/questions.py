"""The request put to each adviser: its sheet, the form of its reply in words and as a schema, and room for it."""

import json
from collections.abc import Iterator, Mapping, Sequence
from typing import Any

from mapro_core.models.calls import Request, Role
from mapro_core.search.advisers.sheet import Section, clip, instruction, write_sheet
from mapro_core.search.edits import sentences
from mapro_core.search.lab import BlameCase, HandoffCase, MutationCase, PoolCase
from mapro_core.search.records import Demonstrations, Edit, Example

Schema = dict[str, Any]

YES_OR_NO: Schema = {"type": "boolean", "description": "true or false"}
SCORE: Schema = {"type": "number", "description": "0.0 to 1.0"}
REASON: Schema = {"type": "string", "description": "a few words"}
ACTIONS = ("add", "replace", "delete", "move to start", "move to end")
"""A prompt of one sentence is offered only the first two."""
SHORT = 400
"""The characters shown of a demonstration, a complaint or a lesson."""
LISTED = 8
"""The most blames, vetoes or lessons of a kind that the mutator is shown."""


def keys(letter: str, count: int) -> list[str]:
    """The names of candidates (C1, C2, ...) or messages (M1, ...) on a sheet and in its reply."""
    return [f"{letter}{number}" for number in range(1, count + 1)]


def about_pool(case: PoolCase, order: Sequence[int]) -> Request:
    names = keys("C", len(order))
    shared, own = _shared_and_own([case.prompts[i] for i in order])
    sheet = [
        ("agent", case.agent),
        *_demonstrations(case.demonstrations),
        ("shared_prompt", shared),
        ("input", clip(case.input)),
        ("right_final_answer", clip(case.expected, SHORT)),
        ("output_that_worked", clip(case.desirable or "")),
    ]
    for name, words, i in zip(names, own, order, strict=True):
        sheet += [(f"{name}_prompt", words), (f"{name}_output", clip(case.outputs[i]) or "(empty)")]
    form = _record(dict.fromkeys(names, _record({"reason": REASON, "score": SCORE})))
    return _request("judge", "judge_pool", sheet, form, 40 + 50 * len(names))


def about_handoff(case: HandoffCase, outputs: Sequence[str], order: Sequence[int]) -> Request:
    messages, names = keys("M", len(outputs)), keys("C", len(order))
    shared, own = _shared_and_own([case.prompts[i] for i in order])
    sheet = [
        ("sender", case.source),
        ("receiver", case.target),
        *_demonstrations(case.demonstrations),
        ("shared_prompt", shared),
        *((f"{name}_prompt", words) for name, words in zip(names, own, strict=True)),
        *((name, clip(output) or "(empty)") for name, output in zip(messages, outputs, strict=True)),
    ]
    form = _record(dict.fromkeys(messages, _record({"reason": REASON} | dict.fromkeys(names, SCORE))))
    return _request("judge", "judge_handoff", sheet, form, 40 + (40 + 12 * len(names)) * len(messages))


def about_degrading(agent: str, example: Example) -> Request:
    good = clip(example.output, SHORT)
    sheet = [("agent", agent), ("input", clip(example.input)), ("good_output", good)]
    return _request(
        "critic", "degrade", sheet, _record({"bad_output": _text("the faulty output")}), 60 + len(good) // 2
    )


def about_demonstration(agent: str, prompt: str, example: Example, feedback: str) -> Request:
    sheet = [("agent", agent), ("prompt", clip(prompt)), *_example(example), ("result", clip(feedback, SHORT))]
    return _request("critic", "criticise", sheet, _record({"good": YES_OR_NO}), 30)


def about_blame(case: BlameCase) -> Request:
    messages = keys("M", len(case.parents))
    sheet = [
        ("agent", case.turn.agent),
        ("prompt", clip(case.prompt)),
        *_example(Example(case.turn.input, case.turn.output)),
        ("result", clip(case.feedback, SHORT)),
        ("held_against_the_agent", _listed(case.complaints)),
    ]
    for name, parent in zip(messages, case.parents, strict=True):
        ending = "" if parent.stop == "done" else f" ({parent.stop})"
        sheet += [(f"{name}_sender", parent.agent), (name, (clip(parent.output) or "(empty)") + ending)]
    form = _record(
        dict.fromkeys(messages, _record({"complaint": _text("what the sender did wrong"), "at_fault": YES_OR_NO}))
    )
    return _request("blamer", "blame", sheet, form, 30 + 70 * len(messages))


def about_mutation(case: MutationCase) -> Request:
    numbered = [f"{number}. {sentence}" for number, sentence in enumerate(sentences(case.prompt), 1)]
    directions = instruction("directions").splitlines()
    vetoes = [f"{_in_words(edit)}. Reason: {reason or 'none given'}" for edit, reason in case.vetoes[-LISTED:]]
    sheet = [
        ("agent", case.agent),
        ("place", "Its output is the final answer." if case.final else "Its output goes to another agent."),
        *(_example(case.example) if case.example else ()),
        ("result", clip(case.feedback, SHORT)),
        ("prompt", "\n".join(numbered)),
        ("blames", _listed([blame for blame in case.blames if blame != case.feedback])),
        ("vetoed", _listed(vetoes)),
        ("helped_before", _listed(case.advice)),
        ("avoid", _listed(case.avoid)),
        ("direction", case.strategy or directions[case.variant % len(directions)]),
    ]
    form = _record(
        {
            "why": REASON,
            "instruction": _text("your new sentence, for any input"),
            "action": _text("the action") | {"enum": list(ACTIONS if len(numbered) > 1 else ACTIONS[:2])},
            "sentence": {"type": "integer", "description": "number"},
        }
    )
    return _request("mutator", "mutate", sheet, form, 200, case.draw)


def about_strategy(strategy: str, draw: int) -> Request:
    return _request(
        "mutator", "vary", [("instruction", clip(strategy))], _record({"instruction": _text("one sentence")}), 80, draw
    )


def _request(role: Role, name: str, sheet: Sequence[Section], form: Schema, tokens: int, draw: int = 0) -> Request:
    # Some servers ignore the schema, so the form is spelled out as well.
    user = f"{write_sheet(sheet)}\nReply with JSON in this form: {_outline(form)}"
    return Request(role, instruction(name), user, max_tokens=tokens, schema=form, draw=draw)


def _record(fields: Mapping[str, Schema]) -> Schema:
    return {"type": "object", "properties": dict(fields), "required": list(fields), "additionalProperties": False}


def _text(description: str) -> Schema:
    return {"type": "string", "description": description}


def _outline(form: Schema) -> str:
    if form["type"] == "object":
        fields = (f"{json.dumps(name)}: {_outline(field)}" for name, field in form["properties"].items())
        return "{" + ", ".join(fields) + "}"
    blank = f"<{form['description']}>"
    return json.dumps(blank) if form["type"] == "string" else blank


def _shared_and_own(prompts: Sequence[str]) -> tuple[str, list[str]]:
    """A pool's prompts differ by a sentence or two: show the rest once, so that clipping never hides an edit."""
    parts = [sentences(prompt) for prompt in prompts]
    shared = set(parts[0]).intersection(*parts)
    own = [clip(" ".join(s for s in part if s not in shared)) or "(the shared prompt alone)" for part in parts]
    return clip(" ".join(s for s in parts[0] if s in shared)), own


def _demonstrations(shown: Demonstrations) -> Iterator[Section]:
    for tag, examples in (("good_example", shown.good), ("bad_example", shown.bad)):
        for example in examples:
            yield tag, f"Input: {clip(example.input, SHORT)}\nOutput: {clip(example.output, SHORT)}"


def _example(example: Example) -> list[Section]:
    return [("input", clip(example.input)), ("output", clip(example.output) or "(empty)")]


def _listed(texts: Sequence[str]) -> str:
    return "\n".join(f"- {clip(text, SHORT)}" for text in list(dict.fromkeys(texts))[:LISTED])


def _in_words(edit: Edit) -> str:
    old, new = clip(edit.old, SHORT // 3), clip(edit.new, SHORT // 3)
    return {
        "add": f'add "{new}"',
        "replace": f'replace "{old}" with "{new}"',
        "delete": f'delete "{old}"',
        "reorder": f'move "{old}"',
        "rewrite": f'rewrite as "{new}"',
    }[edit.kind]
