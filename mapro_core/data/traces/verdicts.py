"""Decide from a trace's feedback whether its output was approved, rejected or corrected."""

from collections import defaultdict
from collections.abc import Mapping, Sequence
from typing import NamedTuple

from mapro_core.data.marks import BLANK, Mark, as_mark, is_plain_praise, read_marks
from mapro_core.data.names import is_bookkeeping
from mapro_core.data.traces.payloads import root_reply_in
from mapro_core.data.traces.spans import Export, Feedback
from mapro_core.data.traces.steps import Trace


class Verdict(NamedTuple):
    target: str = ""
    rejected: bool = False
    complaint: str = ""


def verdicts(traces: Sequence[Trace], export: Export) -> tuple[list[Verdict], list[str]]:
    """One for each trace, and the names of the scores that were not understood.

    A bad mark on any span rejects. Only a good mark on the output approves, and only if no other leaves a doubt.
    """
    values = defaultdict(set)
    for feedback in export.feedback:
        values[feedback.name].add(as_mark(feedback.value))
    marks = {name: _marks(name, its) for name, its in values.items()}
    doubts = {name: _doubts(name, its, marks[name]) for name, its in values.items()}
    found = []
    for trace, its in zip(traces, _feedback_on(traces, export), strict=True):
        marked = [(each, marks[each.name].get(as_mark(each.value))) for each in its]
        is_doubted = any(as_mark(each.value) in doubts[each.name] for each in its)
        found.append(_verdict(trace, marked, is_doubted) if marked else Verdict())
    # The same reply to the same question is rejected wherever it stands.
    keys = [(trace.question.strip(), *map(str.strip, trace.arguments.values()), trace.output) for trace in traces]
    rejected = {key for key, verdict in zip(keys, found, strict=True) if verdict.rejected}
    for place, key in enumerate(keys):
        if (*key[:-1], found[place].target) in rejected:
            found[place] = found[place]._replace(target="")
    return found, [name for name, its in values.items() if not marks[name] and its - BLANK]


def _feedback_on(traces: Sequence[Trace], export: Export) -> list[list[Feedback]]:
    """Where one trace gave several rows, feedback on a row's own span is that row's alone."""
    if not export.feedback:
        return [[] for _ in traces]
    trace_of = {span.id: span.trace for span in export.spans}
    of_trace: defaultdict[str, list[int]] = defaultdict(list)
    of_span: defaultdict[tuple[str, str], list[int]] = defaultdict(list)
    for place, trace in enumerate(traces):
        of_trace[trace.id].append(place)
        for span in trace.judged_as_whole:
            of_span[trace.id, span].append(place)
    found: list[list[Feedback]] = [[] for _ in traces]
    for feedback in export.feedback:
        name = feedback.trace or trace_of.get(feedback.span, "")
        for place in of_span.get((name, feedback.span)) or of_trace.get(name, []):
            found[place].append(feedback)
    return found


def _marks(name: str, values: set[str]) -> dict[str, Mark]:
    """A high number approves only under a name that is known to mean so."""
    marks = read_marks(name, values)
    if is_plain_praise(name):
        return marks
    return {value: mark for value, mark in marks.items() if mark != "good" or read_marks("", [value])}


def _doubts(name: str, values: set[str], marks: Mapping[str, Mark]) -> set[str]:
    """The middling values, and those that are not understood and could be a rejection."""
    middling = {value for value, mark in marks.items() if mark == "neither" and _may_praise(name)}
    unread = set() if is_bookkeeping(name) else values - BLANK - marks.keys()
    if unread:
        unread -= {value for value, mark in read_marks("score", values).items() if mark == "good"}
    return middling | unread


def _may_praise(name: str) -> bool:
    """Unlike a score such as `toxicity`, whose best value is no praise."""
    return read_marks(name, ["true"]).get("true") == "good"


def _verdict(trace: Trace, marked: Sequence[tuple[Feedback, Mark | None]], is_doubted: bool) -> Verdict:
    whole = [(feedback, mark) for feedback, mark in marked if feedback.span in trace.judged_as_whole]
    corrections = [root_reply_in(feedback.correction).strip() for feedback, _ in whole if feedback.correction]
    correction = next((text for text in reversed(corrections) if text != trace.output), "")
    if correction or any(mark == "bad" for _, mark in marked):
        against = {feedback.comment for feedback, mark in marked if mark == "bad"}
        others = {feedback.comment for feedback, mark in marked if mark in ("good", "neither")} - against
        comments = (feedback.comment.strip() for feedback, _ in marked if feedback.comment not in others)
        return Verdict(correction, True, "\n".join(dict.fromkeys(filter(None, comments))))
    is_approved = not is_doubted and any(mark == "good" for _, mark in whole)
    return Verdict(trace.output if is_approved else "")
