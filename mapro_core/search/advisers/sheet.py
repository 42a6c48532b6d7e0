"""The layout of what an adviser is shown: an instruction from its text file, and a sheet of tagged sections."""

import json
import re
from collections.abc import Iterable, Iterator, Mapping, Sequence
from functools import cache
from importlib.resources import files
from typing import Any

from mapro_core.data.rows import Row
from mapro_core.execution.metrics.verdict import answers
from mapro_core.execution.rollout import Rollout, Turn
from mapro_core.pipeline.conversations import sent_to, whole_text
from mapro_core.pipeline.graph import END, Pipeline
from mapro_core.pipeline.tools import is_tool_node, tool_node

Section = tuple[str, str]
"""A tag and its text. In "prompt:reader", what follows the colon says whose prompt it is."""

LONGEST_ANSWER = 4000  # characters: a longer target is a program's tests, and the metric's feedback says more
_QUOTED = re.compile(r'"([^"]*?)(?:\.\.\.)?"')
_SECTION = re.compile(r'^<(\w+)(?: of=("(?:[^"\\]|\\.)*"))?>\n(.*?)\n</\1>$', re.MULTILINE | re.DOTALL)


@cache
def instruction(name: str) -> str:
    """A line "{edits}" in a file stands for edits.txt, which says how to write an edit."""
    text = (files("mapro_core.search.advisers") / "instructions" / f"{name}.txt").read_text(encoding="utf-8").strip()
    return text.replace("{edits}", instruction("edits")) if "{edits}" in text else text


def write_sheet(sections: Iterable[Section]) -> str:
    """Tag each section that has text. No text can close its own tag."""

    def tagged(name: str, text: str) -> str:
        tag, colon, owner = name.partition(":")
        opening = f"{tag} of={line(owner)}" if colon else tag
        return "<{}>\n{}\n</{}>".format(opening, text.replace(f"</{tag}>", f"<\\/{tag}>"), tag)

    return "\n".join(tagged(name, text) for name, text in sections if text)


def read_sheet(text: str) -> dict[str, str]:
    return {f"{tag}:{json.loads(owner)}" if owner else tag: body for tag, owner, body in _SECTION.findall(text)}


def line(value: object) -> str:
    """As JSON on one line, so that no row or reply can pass for a part of the sheet."""
    return json.dumps(value, ensure_ascii=False, separators=(",", ":"))


def lines(values: Iterable[object]) -> str:
    return "\n".join(map(line, values))


def about_pipeline(pipeline: Pipeline, prompts: Mapping[str, str]) -> Iterator[Section]:
    """The goal, the graph with what each agent is sent, and these prompts, whole."""
    yield "goal", pipeline.goal
    yield "agents", "\n".join(_described(pipeline, name) for name in pipeline.order)
    yield from ((f"prompt:{name}", prompts[name]) for name in pipeline.order if name in prompts)


def _described(pipeline: Pipeline, name: str) -> str:
    """What routes and tools mean is said here, so that a pipeline with neither does not pay for the words."""
    if is_tool_node(name):
        tool = next(tool for tool in pipeline.tools if tool_node(tool.name) == name)
        parameters = f", with the fixed parameters {line(tool.parameters)}" if tool.parameters else ""
        return (
            f"{name} is no agent. Its prompt is the description of a tool of {' and '.join(pipeline.children(name))}"
            f"{parameters}. It is at fault if it fails to say when to call the tool or how to write the arguments"
        )
    agent = pipeline.agent(name)
    parents = [parent for parent in pipeline.parents(name) if not is_tool_node(parent)]
    reads = line(agent.input) if agent.input is not None else " and ".join(["the input", *parents])
    notes = [f"{name} reads {reads}"]
    if agent.tools:
        notes.append(f"may call {', '.join(agent.tools)}")
    if agent.max_tokens:
        notes.append(f"is cut off at {agent.max_tokens} tokens")
    if routes := pipeline.routes_from(name):
        ways = (f"{line(route.text)} to {'the end' if route.target == END else route.target}" for route in routes)
        notes.append(f"its reply routes the row ({', '.join(ways)}), so a row on the wrong path is its fault")
    if name in pipeline.outputs:
        notes.append("its reply is scored" if pipeline.output else "its reply is scored if it runs last")
    return "; ".join(notes)


def right_answer(row: Row) -> str:
    text = "" if row.target is None else " | ".join(answers(row.target))
    return text if len(text) <= LONGEST_ANSWER else ""


def brief_row(number: int, row: Row) -> list[object]:
    return [number, whole_text(row), right_answer(row)]


class RolloutWriter:
    """Writes rollouts for one sheet. Nothing is cut, and what the sheet already tells is left out."""

    def __init__(self, pipeline: Pipeline) -> None:
        self._pipeline = pipeline
        self._feedback_forms: set[str] = set()

    def __call__(self, number: int, row: Row, rollout: Rollout) -> dict[str, Any]:
        replies = [self._turn(row, turn, rollout.turns[:place]) for place, turn in enumerate(rollout.turns)]
        written: dict[str, Any] = {"row": number, "input": whole_text(row), "replies": replies}
        if right := right_answer(row):
            written["right"] = right
        if row.complaint:
            written["complaint"] = {"a_person_said": row.complaint}
            if row.output not in ("", rollout.output):
                written["complaint"]["of_the_earlier_reply"] = row.output
        if rollout.score not in (0, 1, None):
            written["score"] = round(rollout.score or 0, 2)
        if rollout.score != 1 and self._is_news(rollout.feedback, f"{right} {rollout.output}"):
            written["feedback"] = rollout.feedback
        return written

    def _turn(self, row: Row, turn: Turn, before: Sequence[Turn]) -> list[object]:
        notes: dict[str, object] = {} if turn.stop == "done" else {"ended": turn.stop}
        if turn.chose:
            notes["chose"] = turn.chose
        if turn.offered or turn.tool_uses:
            notes["called"] = [[use.name, use.arguments, use.result] for use in turn.tool_uses]
        if self._read_something_else(row, turn, before):
            notes["read"] = turn.input
        return [turn.agent, turn.output, notes] if notes else [turn.agent, turn.output]

    def _read_something_else(self, row: Row, turn: Turn, before: Sequence[Turn]) -> bool:
        """Than what follows from the row and the replies, as an agent in the user's own code may."""
        agent = self._pipeline.agent(turn.agent)
        if not agent.prompt or agent.system is not None:  # With `system`, the input would repeat the whole prompt.
            return False
        heard = {other.agent: other.output for other in before if other.agent in turn.heard or not turn.heard}
        try:
            return turn.input != sent_to(self._pipeline, agent.name, " ", row, heard).user
        except KeyError:  # The user's own code fills placeholders as it likes.
            return True

    def _is_news(self, feedback: str, shown: str) -> bool:
        """Feedback that only quotes the reply and the right answer, in words already seen, is not."""
        known = " ".join(shown.split()).casefold()
        form = _QUOTED.sub(lambda quote: "" if quote[1].casefold() in known else quote[0], feedback)
        is_new = form not in self._feedback_forms
        self._feedback_forms.add(form)
        return is_new
