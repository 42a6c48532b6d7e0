"""The judge: it scores a pool (4) or a hand-off (5). A missing or unreadable score is unscored, never a zero."""

import difflib
import math
import random
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from typing import Annotated, Any

from pydantic import BaseModel, BeforeValidator, ConfigDict, Field, field_validator, model_validator

from mapro_core.models.calls import Client, Reply, Request, UnansweredError
from mapro_core.search.advisers.asking import Fields, fields_of
from mapro_core.search.advisers.sheet import Section, instruction, write_sheet
from mapro_core.search.records import Demonstrations, Scores

Schema = dict[str, Any]

SCORE: Schema = {"type": "number"}
REASON: Schema = {"type": "string"}
# The limit of a reply, in tokens: its frame, and then by candidate of a pool, or by message and cell of a hand-off.
FRAME_TOKENS, CANDIDATE_TOKENS, MESSAGE_TOKENS, CELL_TOKENS = 60, 60, 50, 12


def _number_or_none(value: object) -> float | None:
    try:
        number = float(str(value))  # By way of text, so that `true` is no score.
    except ValueError:
        return None
    return None if math.isnan(number) else number


Score = Annotated[float | None, BeforeValidator(_number_or_none)]


class Entry(BaseModel):
    """What a reply says of one candidate or message. A field that cannot be read does not spoil the others.

    A candidate has a `score`, and a message has one under the name of each candidate.
    """

    model_config = ConfigDict(extra="allow", defer_build=True)
    __pydantic_extra__: dict[str, Score] = Field(init=False)

    reason: str = ""
    score: Score = None

    @model_validator(mode="before")
    @classmethod
    def _bare_score(cls, value: object) -> object:
        return value if isinstance(value, dict) else {"score": value}

    @field_validator("reason", mode="before")
    @classmethod
    def _only_text(cls, value: object) -> str:
        return value.strip() if isinstance(value, str) else ""

    def score_of(self, candidate: str) -> float | None:
        return self.__pydantic_extra__.get(candidate.lower())


@dataclass(frozen=True)
class PoolCase:
    """Candidates' outputs on one input. `context` is the goal, the graph and the neighbours' prompts.

    `desirable` is the agent's output in a rollout that passed, and `expected` the row's right answer.
    """

    context: Sequence[Section]
    agent: str
    prompts: tuple[str, ...]
    input: str
    outputs: tuple[str, ...]
    desirable: str
    expected: str
    demonstrations: Demonstrations
    seed: int


@dataclass(frozen=True)
class HandoffCase:
    """One or more upstream outputs, to be scored against each downstream prompt."""

    context: Sequence[Section]
    source: str
    target: str
    outputs: tuple[str, ...]
    prompts: tuple[str, ...]
    demonstrations: Demonstrations
    seed: int


@dataclass(frozen=True)
class Ruling:
    """Scores in [0, 1], in the order of the case. A pool has a reason per score, and a hand-off one."""

    scores: Scores
    reasons: tuple[str, ...]


Rulings = tuple[Ruling, ...]


def judge_pool(client: Client, case: PoolCase) -> Ruling:
    order = _shuffled(len(case.prompts), case.seed)
    names = keys("C", len(order))
    sheet = [
        *case.context,
        ("agent", case.agent),
        *candidate_sections([case.prompts[i] for i in order], case.demonstrations),
        ("input", case.input),
        ("right_final_answer", case.expected),
        ("output_that_worked", case.desirable),
        *((f"output:{name}", case.outputs[i] or "(empty)") for name, i in zip(names, order, strict=True)),
    ]
    form = _record(dict.fromkeys(names, _record({"reason": REASON, "score": SCORE})))

    def read(fields: Fields) -> Rulings:
        entries = [_entry(fields, names[order.index(i)]) for i in range(len(order))]
        (scores,) = _on_scale([[entry.score for entry in entries]])
        return (Ruling(scores, tuple(entry.reason for entry in entries)),)

    tokens = FRAME_TOKENS + CANDIDATE_TOKENS * len(names)
    return _ask_for_scores(client, _request("judge_pool", sheet, form, tokens), read)[0]


def judge_handoff(client: Client, case: HandoffCase) -> Rulings:
    distinct = list(dict.fromkeys(case.outputs))
    outputs = [distinct[i] for i in _shuffled(len(distinct), case.seed + 1)]
    order = _shuffled(len(case.prompts), case.seed)
    messages, names = keys("M", len(outputs)), keys("C", len(order))
    sheet = [
        *case.context,
        ("sender", case.source),
        ("receiver", case.target),
        *candidate_sections([case.prompts[i] for i in order], case.demonstrations),
        *((f"message:{name}", output or "(empty)") for name, output in zip(messages, outputs, strict=True)),
    ]
    form = _record(dict.fromkeys(messages, _record({"reason": REASON} | dict.fromkeys(names, SCORE))))

    def read(fields: Fields) -> Rulings:
        entries = [_entry(fields, messages[outputs.index(output)]) for output in case.outputs]
        table = _on_scale([[entry.score_of(names[order.index(i)]) for i in range(len(order))] for entry in entries])
        return tuple(Ruling(scores, (entry.reason,)) for scores, entry in zip(table, entries, strict=True))

    tokens = FRAME_TOKENS + (MESSAGE_TOKENS + CELL_TOKENS * len(names)) * len(messages)
    return _ask_for_scores(client, _request("judge_handoff", sheet, form, tokens), read)


def keys(letter: str, count: int) -> list[str]:
    """The names of candidates (C1, C2, ...) or messages (M1, ...) on a sheet and in its reply."""
    return [f"{letter}{number}" for number in range(1, count + 1)]


def candidate_sections(prompts: Sequence[str], shown: Demonstrations) -> Iterator[Section]:
    """The first prompt is shown whole, and every other as its difference from that, where that is shorter."""

    def written(name: str, prompt: str) -> Section:
        diff = list(difflib.unified_diff(prompts[0].splitlines(), prompt.splitlines(), lineterm="", n=1))[2:]
        changes = "\n".join("..." if line.startswith("@@") else line for line in diff) or "(the same as C1)"
        return (f"changes:{name}", changes) if len(changes) < len(prompt) else (f"candidate:{name}", prompt)

    yield "candidate:C1", prompts[0]
    yield from map(written, keys("C", len(prompts))[1:], prompts[1:])
    for kind, examples in (("good", shown.good), ("bad", shown.bad)):
        for name, example in zip(keys(kind, len(examples)), examples, strict=True):
            if example.prompt:
                yield written(name, example.prompt)
            if example.output:
                yield f"example:{name}", f"Input: {example.input}\nOutput: {example.output}"


def _request(name: str, sheet: Iterable[Section], form: Schema, tokens: int) -> Request:
    return Request("judge", instruction(name), write_sheet(sheet), tokens, schema=form)


def _ask_for_scores(client: Client, request: Request, read: Callable[[Fields], Rulings]) -> Rulings:
    """Ask once more if a score is missing, and keep the fuller reply: scores of two replies are not comparable."""

    def ask(request: Request) -> Reply | None:
        try:
            return client.ask(request)
        except UnansweredError:
            return None

    def unscored(rulings: Rulings) -> int:
        return sum(ruling.scores.count(None) for ruling in rulings)

    reply = ask(request)
    first = read(fields_of(reply or Reply("")))
    if reply is None or not unscored(first):
        return first
    room = request.max_tokens * (2 if reply.stop == "cut off" else 1)
    second = ask(replace(request, draw=request.draw + 1, max_tokens=room))
    return min(first, read(fields_of(second or Reply(""))), key=unscored)


def _record(fields: Mapping[str, Schema]) -> Schema:
    """The schema has a field for each candidate or message, so it is made for each request."""
    return {"type": "object", "properties": dict(fields), "required": list(fields), "additionalProperties": False}


def _shuffled(count: int, seed: int) -> list[int]:
    return random.Random(seed).sample(range(count), count)


def _entry(fields: Fields, name: str) -> Entry:
    return Entry.model_validate(fields.get(name.lower()))


def _on_scale(table: Sequence[Sequence[float | None]]) -> list[Scores]:
    """One number outside [0, 1] voids the table: beside a 9, a 1 may be the best score or the worst."""
    if all(0 <= score <= 1 for row in table for score in row if score is not None):
        return [tuple(row) for row in table]
    return [(None,) * len(row) for row in table]
