"""Tell the fixed wording of an agent's messages from what each trace filled in."""

import re
from collections import Counter, defaultdict
from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass
from itertools import groupby
from typing import Any, NamedTuple

from mapro_core.data.traces.steps import Step, Trace

LONG_VALUE = 20  # A shorter text, such as a label, may stand in a prompt by chance.

_BINDING = "\\{"  # Either would change the meaning of a placeholder after it.
_LAST_WORD = re.compile(r"(?<![^\W_])[^\W_]{1,40}\Z")
_FIRST_WORD = re.compile(r"[^\W_]{1,40}(?![^\W_])")


class Blank(NamedTuple):
    """The place of a row's input or of an earlier agent's reply."""

    name: str


Template = tuple[str | Blank, ...]


@dataclass(frozen=True)
class Wording:
    """`has_versions` says that the system message changed over time, and that this is the latest."""

    system: Template
    user: Template
    has_versions: bool


def wordings(traces: Sequence[Trace], inputs: Sequence[dict[str, str]]) -> dict[str, Wording]:
    """By agent. What a trace filled in from neither its `inputs` nor a reply, such as a search result, joins them."""
    uses: dict[str, list[tuple[Step, dict[str, str], dict[str, str]]]] = defaultdict(list)
    for trace, own in zip(traces, inputs, strict=True):
        known = dict(own)
        for place, step in enumerate(trace.steps):
            before = (
                s for s in trace.steps[max(0, place - 20) : place] if s.span.end <= step.span.start or not step.span.end
            )
            uses[step.agent].append((step, known | {s.agent: s.reply.strip() for s in before}, own))
    found = {}
    for agent, its in uses.items():
        steps, values, rows = zip(*its, strict=True)
        systems = [step.system for step in steps]
        has_versions = _are_versions(systems)
        if has_versions or (len(steps) > 1 and len(set(systems)) == 1):
            system: Template = (systems[-1],)
        else:
            long = [{name: text for name, text in each.items() if len(text) >= LONG_VALUE} for each in values]
            system = _template(systems, long if len(steps) == 1 else values, rows, f"{agent}_context")
        questions = [step.question for step in steps]
        user = _template(questions, values, rows, f"{agent}_text")
        if not any(systems) and len(user) == 1 and len(set(questions)) > 1:  # The prompt is inside the row's input.
            inner = _template(questions, [{}] * len(steps), [{} for _ in steps], "")
            if sum(len(piece) for piece in inner if isinstance(piece, str)) >= LONG_VALUE:
                user = _template(questions, [{}] * len(steps), rows, f"{agent}_text")
        found[agent] = Wording(system, user, has_versions)
    return found


def _are_versions(texts: Sequence[str]) -> bool:
    """Whether each was used several times, and then never again."""
    runs = [len(list(run)) for _, run in groupby(texts)]
    return 1 < len(runs) == len(set(texts)) and min(runs) >= 3


def _template(
    texts: Sequence[str], values: Sequence[Mapping[str, str]], rows: Sequence[dict[str, str]], name: str
) -> Template:
    """Where the traces disagree on which values the text holds, those that all of them hold count."""
    cuts = [_cut(text, known) for text, known in zip(texts, values, strict=True)]
    shapes = Counter(tuple(pieces[1::2]) for pieces in cuts)
    if len(shapes) > 1:
        shared = set.intersection(*map(set, shapes))
        if all(set(shape) == shared for shape in shapes):
            shared = set()
        return _template(texts, [{key: known[key] for key in shared} for known in values], rows, name)
    template: list[str | Blank] = []
    for place, column in enumerate(zip(*cuts, strict=True)):
        if place % 2:
            template.append(Blank(column[0]))
        elif len(set(column)) == 1:
            template.append(column[0])
        else:
            opening, closing = _shared_ends(column)
            blank = f"{name}_{place // 2 + 1}" if name in rows[0] else name
            for row, text in zip(rows, column, strict=True):
                row[blank] = text[len(opening) : len(text) - len(closing)]
            template += [opening, Blank(blank), closing]
    return tuple(piece for piece in template if piece)


def _cut(text: str, values: Mapping[str, str]) -> list[str]:
    """Wording and the names of values, in turn. Each value is looked for once, the longest first."""
    pieces = [text]
    for name, value in sorted(values.items(), key=lambda item: (-len(item[1]), item[0])):
        for place in range(len(pieces) - 1, -1, -2) if value else ():
            before, found, after = pieces[place].rpartition(value)
            is_inside_a_word = len(value) < LONG_VALUE and (before[-1:].isalnum() or after[:1].isalnum())
            if found and not is_inside_a_word and not before.endswith(tuple(_BINDING)):
                pieces[place : place + 1] = [before, name, after]
                break
    return pieces


def shared_length(sequences: Collection[Any]) -> int:
    """Of the start that all have in common. What the first and the last in order share, all do."""
    first, last = min(sequences), max(sequences)
    return next((place for place, item in enumerate(first) if item != last[place]), len(first))


def _shared_ends(texts: Sequence[str]) -> tuple[str, str]:
    """What all start and end with, in whole words."""
    opening = texts[0][: shared_length(texts)]
    opening = opening[: len(opening) - len(word[0])] if (word := _LAST_WORD.search(opening[-41:])) else opening
    opening = opening.rstrip(_BINDING)
    backwards = [text[len(opening) :][::-1] for text in texts]
    closing = backwards[0][: shared_length(backwards)][::-1]
    return opening, closing[word.end() :] if (word := _FIRST_WORD.match(closing)) else closing
