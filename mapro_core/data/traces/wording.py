"""Tell the fixed wording of an agent's messages from what each trace filled in."""

import re
from collections import defaultdict
from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass
from itertools import groupby
from typing import NamedTuple, TypeVar

from mapro_core.data.traces.steps import Step, Trace

LONG_VALUE = 20  # A shorter text, such as a label, may stand in a prompt by chance.
RECENT_STEPS = 20  # whose replies are looked for in a message
LEAST_USES_OF_A_VERSION = 3
LONGEST_WORD = 40  # A longer run of letters is in a script without spaces, and may be cut anywhere.

_ESCAPING = "\\{"  # Either would change the meaning of a placeholder after it.
_LAST_WORD = re.compile(rf"(?<![^\W_])[^\W_]{{1,{LONGEST_WORD}}}\Z")
_FIRST_WORD = re.compile(rf"[^\W_]{{1,{LONGEST_WORD}}}(?![^\W_])")


class Blank(NamedTuple):
    """The place of a row's input or of an earlier agent's reply."""

    name: str


Template = tuple[str | Blank, ...]
Items = TypeVar("Items", str, tuple[str, ...])


@dataclass(frozen=True)
class Wording:
    """`has_versions` says that the system message changed over time, and that this is the latest."""

    system: Template
    user: Template
    has_versions: bool


class _Use(NamedTuple):
    """One step of an agent. `known` are the values that its messages may hold, and `inputs` are its row's."""

    step: Step
    known: dict[str, str]
    inputs: dict[str, str]


def wordings(traces: Sequence[Trace], inputs: Sequence[dict[str, str]]) -> dict[str, Wording]:
    """By agent. What a trace filled in from neither its `inputs` nor a reply, such as a search result, joins them."""
    uses: dict[str, list[_Use]] = defaultdict(list)
    for trace, own in zip(traces, inputs, strict=True):
        for index, step in enumerate(trace.steps):
            recent = trace.steps[max(0, index - RECENT_STEPS) : index]
            replies = {other.agent: other.reply.strip() for other in recent if _ended_before(other, step)}
            uses[step.agent].append(_Use(step, own | replies, own))
    return {agent: _wording(agent, own_uses) for agent, own_uses in uses.items()}


def _ended_before(other: Step, step: Step) -> bool:
    return other.span.end <= step.span.start or not step.span.end


def _wording(agent: str, uses: Sequence[_Use]) -> Wording:
    systems = [use.step.system for use in uses]
    questions = [use.step.question for use in uses]
    known = [use.known for use in uses]
    rows = [use.inputs for use in uses]
    has_versions = _are_versions(systems)
    if len(uses) == 1:
        long_values = {name: text for name, text in known[0].items() if len(text) >= LONG_VALUE}
        system = _template(systems, [long_values], rows, f"{agent}_context")
    elif has_versions or len(set(systems)) == 1:
        system = (systems[-1],)
    else:
        system = _template(systems, known, rows, f"{agent}_context")
    user = _template(questions, known, rows, f"{agent}_text")
    if not any(systems) and len(user) == 1 and _share_a_prompt(questions):  # The prompt is inside the row's input.
        user = _template(questions, [{}] * len(uses), rows, f"{agent}_text")
    return Wording(system, user, has_versions)


def _share_a_prompt(texts: Sequence[str]) -> bool:
    return len(set(texts)) > 1 and sum(map(len, _shared_ends(texts))) >= LONG_VALUE


def _are_versions(texts: Sequence[str]) -> bool:
    """Whether each was used several times, and then never again."""
    runs = [len(list(run)) for _, run in groupby(texts)]
    return 1 < len(runs) == len(set(texts)) and min(runs) >= LEAST_USES_OF_A_VERSION


def _template(
    texts: Sequence[str], values: Sequence[Mapping[str, str]], rows: Sequence[dict[str, str]], name: str
) -> Template:
    """Where the traces disagree on which values the text holds, those that all of them hold count."""
    cuts = [_cut(text, known) for text, known in zip(texts, values, strict=True)]
    orders = {tuple(cut.names) for cut in cuts}
    if len(orders) > 1:
        shared = set.intersection(*map(set, orders))
        if all(set(order) == shared for order in orders):  # The same values, in different orders.
            shared = set()
        return _template(texts, [{key: known[key] for key in shared} for known in values], rows, name)
    names = cuts[0].names
    template: list[str | Blank] = []
    for index, passages in enumerate(zip(*(cut.passages for cut in cuts), strict=True)):
        if len(set(passages)) == 1:
            template.append(passages[0])
        else:
            template += _with_new_input(passages, rows, f"{name}_{index + 1}" if name in rows[0] else name)
        if index < len(names):
            template.append(Blank(names[index]))
    return tuple(piece for piece in template if piece)


def _with_new_input(passages: Sequence[str], rows: Sequence[dict[str, str]], name: str) -> Template:
    """What differs between the passages becomes an input of each row."""
    opening, closing = _shared_ends(passages)
    for row, text in zip(rows, passages, strict=True):
        row[name] = text[len(opening) : len(text) - len(closing)]
    return opening, Blank(name), closing


class _Cut(NamedTuple):
    """A text's passages, and the name of the value that stood between each two."""

    passages: list[str]
    names: list[str]


def _cut(text: str, values: Mapping[str, str]) -> _Cut:
    """Each value is looked for once, the longest first, and from the end of the text."""
    cut = _Cut([text], [])
    for name, value in sorted(values.items(), key=lambda item: (-len(item[1]), item[0])):
        if not value:
            continue
        for index in reversed(range(len(cut.passages))):
            before, found, after = cut.passages[index].rpartition(value)
            is_inside_a_word = len(value) < LONG_VALUE and (before[-1:].isalnum() or after[:1].isalnum())
            if found and not is_inside_a_word and not before.endswith(tuple(_ESCAPING)):
                cut.passages[index : index + 1] = [before, after]
                cut.names.insert(index, name)
                break
    return cut


def common_start(sequences: Collection[Items]) -> Items:
    """What the first and the last in sorted order start with, all do."""
    first, last = min(sequences), max(sequences)
    length = next((index for index, item in enumerate(first) if item != last[index]), len(first))
    return first[:length]


def _shared_ends(texts: Sequence[str]) -> tuple[str, str]:
    """What all start and end with, in whole words."""
    opening = common_start(texts)
    if word := _LAST_WORD.search(opening[-LONGEST_WORD - 1 :]):
        opening = opening.removesuffix(word[0])
    opening = opening.rstrip(_ESCAPING)
    closing = common_start([text[len(opening) :][::-1] for text in texts])[::-1]
    if word := _FIRST_WORD.match(closing):
        closing = closing.removeprefix(word[0])
    return opening, closing
