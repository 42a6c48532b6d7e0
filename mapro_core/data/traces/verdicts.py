"""Decide from a trace's feedback whether its output was approved, rejected or corrected."""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass
from typing import NamedTuple

from mapro_core.data.column_names import is_bookkeeping
from mapro_core.data.feedback.mark_names import is_plain_praise, meaning_of
from mapro_core.data.feedback.marks import BLANK, Mark, as_mark, is_always_one, is_good_word, read_marks
from mapro_core.data.identity import identity_of
from mapro_core.data.traces.payloads import root_reply_in
from mapro_core.data.traces.spans import Export, Feedback
from mapro_core.data.traces.steps import Trace


class Verdict(NamedTuple):
    target: str = ""
    rejected: bool = False
    complaint: str = ""


@dataclass(frozen=True)
class Verdicts:
    """`unread` names the scores that were not understood, and `always_one` those of them that might approve."""

    by_trace: Sequence[Verdict]
    unread: Sequence[str]
    always_one: Sequence[str]


@dataclass(frozen=True)
class _Score:
    """All values that one score has in the file. The `doubtful` ones reject nothing, but hold back an approval."""

    values: set[str]
    marks: dict[str, Mark]
    doubtful: set[str]


def verdicts(traces: Sequence[Trace], export: Export) -> Verdicts:
    """A bad mark on any span rejects. Only a good mark on the output approves, and only if no other leaves a doubt."""
    values = defaultdict(set)
    for feedback in export.feedback:
        values[feedback.name].add(as_mark(feedback.value))
    scores = {name: _score(name, values[name] - BLANK) for name in values}
    by_trace = []
    on_unrejected: set[str] = set()
    for trace, feedback_on_it in zip(traces, _feedback_on(traces, export), strict=True):
        verdict = _verdict(trace, feedback_on_it, scores)
        by_trace.append(verdict)
        if not verdict.rejected:
            on_unrejected.update(feedback.name for feedback in feedback_on_it)
    unread = [name for name, score in scores.items() if score.values and not score.marks]
    always_one = [
        name
        for name, score in scores.items()
        if name in on_unrejected and is_plain_praise(name) and is_always_one(name, score.values)
    ]
    return Verdicts(_without_rejected_replies(traces, by_trace), unread, always_one)


def _without_rejected_replies(traces: Sequence[Trace], by_trace: Sequence[Verdict]) -> list[Verdict]:
    """A reply that was rejected once is no target in another trace of the same task."""

    def task(trace: Trace) -> str:
        return identity_of(trace.earlier, [trace.question, *trace.arguments.values()])

    pairs = list(zip(traces, by_trace, strict=True))
    rejected = {(task(trace), trace.output) for trace, verdict in pairs if verdict.rejected}
    return [
        verdict._replace(target="") if verdict.target and (task(trace), verdict.target) in rejected else verdict
        for trace, verdict in pairs
    ]


def _feedback_on(traces: Sequence[Trace], export: Export) -> list[list[Feedback]]:
    """Where one trace gave several rows, feedback on a row's own span is that row's alone."""
    trace_of = {span.id: span.trace for span in export.spans}
    of_trace: defaultdict[str, list[int]] = defaultdict(list)
    of_span: defaultdict[tuple[str, str], list[int]] = defaultdict(list)
    for index, trace in enumerate(traces):
        of_trace[trace.id].append(index)
        for span in trace.output_spans:
            of_span[trace.id, span].append(index)
    found: list[list[Feedback]] = [[] for _ in traces]
    for feedback in export.feedback:
        trace_id = feedback.trace or trace_of.get(feedback.span, "")
        for index in of_span.get((trace_id, feedback.span)) or of_trace.get(trace_id, []):
            found[index].append(feedback)
    return found


def _score(name: str, values: set[str]) -> _Score:
    marks = read_marks(name, values)
    if not is_plain_praise(name):  # A high number approves only under a name that is known to mean so.
        marks = {value: mark for value, mark in marks.items() if mark != "good" or is_good_word(value)}
    doubtful = set()
    if meaning_of(name) != "defect":  # Under a name such as `toxicity`, "neither" is the best that a value can be.
        doubtful = {value for value, mark in marks.items() if mark == "neither"}
    if not is_bookkeeping(name):
        as_scores = read_marks("score", values)
        doubtful |= {value for value in values if value not in marks and as_scores.get(value) != "good"}
    return _Score(values, marks, doubtful)


def _verdict(trace: Trace, feedback: Sequence[Feedback], scores: dict[str, _Score]) -> Verdict:
    marked = [(each, scores[each.name].marks.get(as_mark(each.value))) for each in feedback]
    on_output = [(each, mark) for each, mark in marked if each.span in trace.output_spans]
    corrections = [root_reply_in(each.correction).strip() for each, _ in on_output if each.correction]
    correction = next((text for text in reversed(corrections) if text != trace.output), "")
    if correction or any(mark == "bad" for _, mark in marked):
        return Verdict(correction, rejected=True, complaint=_complaint(marked))
    is_doubted = any(as_mark(each.value) in scores[each.name].doubtful for each in feedback)
    is_praised = any(mark == "good" for _, mark in on_output)
    return Verdict(trace.output if is_praised and not is_doubted else "")


def _complaint(marked: Sequence[tuple[Feedback, Mark | None]]) -> str:
    """Every comment, but for those that came only with a mark that is not bad."""
    with_bad_marks = {each.comment for each, mark in marked if mark == "bad"}
    harmless = {each.comment for each, mark in marked if mark in ("good", "neither")} - with_bad_marks
    comments = [each.comment.strip() for each, _ in marked if each.comment not in harmless]
    return "\n".join(dict.fromkeys(filter(None, comments)))
