"""Give each step of the traces the name of its agent, the same in every trace."""

import re
from collections import Counter, defaultdict
from collections.abc import Iterable, Sequence

from mapro_core.data.traces.steps import Step, Trace

SAME_OPENING = 30  # System messages that start alike for so many characters are one agent's.
MOST_AGENTS_IN_ONE_PLACE = 12
LONGEST_NAME = 60

_RESERVED_NAMES = ("input", "system", "own_prompt")


def name_agents(traces: Sequence[Trace]) -> None:
    """Steps with one name, or none, are told apart by their place in the trace and by their system messages."""
    _drop_names_that_are_ids(traces)
    taken = set(_RESERVED_NAMES)
    uses: Counter[str] = Counter()
    for (given, occurrence), steps in _by_name_and_occurrence(traces).items():
        is_named = bool(given) and occurrence == 1
        stem = re.sub(r"\W+", "_", given)[:LONGEST_NAME].strip("_") or "agent"
        for group in [steps] if is_named else _by_system_message(steps):
            name = stem
            while name in taken:
                uses[stem] += 1
                name = f"{stem}_{uses[stem] + 1}"
            taken.add(name)
            for step in group:
                step.agent = name


def _drop_names_that_are_ids(traces: Sequence[Trace]) -> None:
    """Many names that each occur once, such as "ticket 4711", name no agents."""
    steps = [step for trace in traces for step in trace.steps]
    uses = Counter(step.agent for step in steps)
    unique = [step for step in steps if uses[step.agent] == 1]
    if len(traces) > 1 and len(unique) > MOST_AGENTS_IN_ONE_PLACE:
        for step in unique:
            step.agent = ""


def _by_name_and_occurrence(traces: Sequence[Trace]) -> dict[tuple[str, int], list[Step]]:
    """The second step named "writer" in each trace is under ("writer", 2)."""
    groups: dict[tuple[str, int], list[Step]] = defaultdict(list)
    for trace in traces:
        seen: Counter[str] = Counter()
        for step in trace.steps:
            seen[step.agent] += 1
            groups[step.agent, seen[step.agent]].append(step)
    return groups


def _by_system_message(steps: list[Step]) -> Iterable[list[Step]]:
    """Where there are many, they are one agent's, with something filled in."""
    groups: dict[str, list[Step]] = defaultdict(list)
    for step in steps:
        groups[step.system[:SAME_OPENING]].append(step)
    most = min(MOST_AGENTS_IN_ONE_PLACE, max(2, len(steps) // 2))
    return groups.values() if len(groups) <= most else [steps]
