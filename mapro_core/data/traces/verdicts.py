"""Decide from a trace's feedback whether its output was approved, rejected or corrected."""

from collections import defaultdict
from collections.abc import Sequence
from typing import NamedTuple

from mapro_core.data.marks import BLANK, Mark, as_mark, read_marks
from mapro_core.data.traces.payloads import root_reply_in
from mapro_core.data.traces.spans import Export, Feedback
from mapro_core.data.traces.steps import Trace


class Verdict(NamedTuple):
    target: str = ""
    rejected: bool = False
    complaint: str = ""


def verdicts(traces: Sequence[Trace], export: Export) -> tuple[list[Verdict], list[str]]:
    """One for each trace, and the names of the scores that were not understood.

    A bad mark on any span rejects. Only a good mark on the output approves, and only if no mark is middling.
    """
    trace_of = {span.id: span.trace for span in export.spans} if export.feedback else {}
    by_trace, values = defaultdict(list), defaultdict(set)
    for feedback in export.feedback:
        by_trace[feedback.trace or trace_of.get(feedback.span)].append(feedback)
        values[feedback.name].add(as_mark(feedback.value))
    marks = {name: read_marks(name, its) for name, its in values.items()}
    praise = {name for name, its in marks.items() if "neither" in its.values() and _may_praise(name)}
    found = []
    for trace in traces:
        marked = [(each, marks[each.name].get(as_mark(each.value))) for each in by_trace.get(trace.id, ())]
        found.append(_verdict(trace, marked, praise) if marked else Verdict())
    # The same reply to the same question is rejected wherever it stands.
    keys = [(trace.question, *trace.arguments.values(), trace.output) for trace in traces]
    rejected = {key for key, verdict in zip(keys, found, strict=True) if verdict.rejected}
    for place, key in enumerate(keys):
        if (*key[:-1], found[place].target) in rejected:
            found[place] = found[place]._replace(target="")
    return found, [name for name, its in values.items() if not marks[name] and its - BLANK]


def _may_praise(name: str) -> bool:
    """Unlike a score such as `toxicity`, whose best value is no praise."""
    return read_marks(name, ["true"]).get("true") == "good"


def _verdict(trace: Trace, marked: Sequence[tuple[Feedback, Mark | None]], praise: set[str]) -> Verdict:
    whole = [(feedback, mark) for feedback, mark in marked if feedback.span in trace.judged_as_whole]
    corrections = [root_reply_in(feedback.correction).strip() for feedback, _ in whole if feedback.correction]
    correction = next((text for text in reversed(corrections) if text != trace.output), "")
    if correction or any(mark == "bad" for _, mark in marked):
        against = {feedback.comment for feedback, mark in marked if mark == "bad"}
        others = {feedback.comment for feedback, mark in marked if mark in ("good", "neither")} - against
        comments = (feedback.comment.strip() for feedback, _ in marked if feedback.comment not in others)
        return Verdict(correction, True, "\n".join(dict.fromkeys(filter(None, comments))))
    is_middling = any(mark == "neither" and feedback.name in praise for feedback, mark in marked)
    is_approved = not is_middling and any(mark == "good" for _, mark in whole)
    return Verdict(trace.output if is_approved else "")
