"""Read LangSmith's runs, and the feedback in or beside them."""

from collections.abc import Iterable, Iterator
from typing import Any

from mapro_core.data.traces.spans import Export, Feedback, Span, fields_of, objects_in, parsed, text_at

Fields = dict[str, Any]


def is_langsmith(record: Fields) -> bool:
    is_run = "run_type" in record and "inputs" in record
    return is_run or any("run_type" in run for run in objects_in(record.get("runs"))[:1])


def read_langsmith(records: Iterable[Fields]) -> Export:
    export = Export()
    waiting = [(record, "") for record in records][::-1]
    parents: dict[str, str] = {}
    while waiting:
        run, parent = waiting.pop()
        if "run_type" in run:
            run_id = text_at(run, "id", "run_id") or str(len(export.spans) + 1)
            parents[run_id] = parent = text_at(run, "parent_run_id") or parent
            export.spans.append(_span(run, run_id, parent))
            export.feedback += _feedback(run, run_id)
            waiting += [(child, run_id) for child in reversed(objects_in(run.get("child_runs")))]
        elif "key" in run:
            export.feedback.append(_one_feedback(run, text_at(run, "run_id")))
        else:
            waiting += [
                (inner, "") for inner in reversed([*objects_in(run.get("runs")), *objects_in(run.get("feedback"))])
            ]
    for span in export.spans:
        span.trace = span.trace or _root(span.id, parents)
    return export


def _root(run: str, parents: dict[str, str], most_levels: int = 100) -> str:
    for _ in range(most_levels):
        run = parents.get(run) or run
    return run


def _span(run: Fields, run_id: str, parent: str) -> Span:
    extra = fields_of(run.get("extra"))
    metadata, settings = fields_of(extra.get("metadata")), fields_of(extra.get("invocation_params"))
    inputs = parsed(run.get("inputs"))
    is_task = run["run_type"] in ("llm", "chain")
    return Span(
        text_at(run, "trace_id"),
        run_id,
        parent,
        name=text_at(run, "name"),
        start=text_at(run, "start_time").rstrip("Z"),
        end=text_at(run, "end_time").rstrip("Z"),
        is_call=run["run_type"] == "llm",
        failed=bool(run.get("error")),
        request=inputs if is_task else None,
        response=parsed(run.get("outputs")),
        tools=fields_of(inputs).get("tools") or settings.get("tools"),
        agent=text_at(metadata, "lc_agent_name", "langgraph_node"),
        conversation=text_at(metadata, "thread_id", "session_id", "conversation_id"),  # The run's own is its project.
    )


def _feedback(run: Fields, run_id: str) -> Iterator[Feedback]:
    """Where several people scored a run, the lowest and the highest score both count."""
    for name, figures in fields_of(run.get("feedback_stats")).items():
        stats = fields_of(figures)
        comments = stats.get("comments")
        comment = "\n".join(str(text) for text in comments if text) if isinstance(comments, list) else ""
        given = (value for value, count in fields_of(stats.get("values")).items() if count)
        for value in (stats.get("min"), stats.get("max"), stats.get("avg"), *given):
            yield Feedback("", run_id, name, value, comment)
    for feedback in objects_in(run.get("feedback")):
        yield _one_feedback(feedback, run_id)


def _one_feedback(feedback: Fields, run_id: str) -> Feedback:
    """A correction with a `score` is a person's correction of an evaluator's score, and not of the output."""
    name, correction = text_at(feedback, "key"), feedback.get("correction")
    if "score" in (audit := fields_of(correction)) and audit.keys() <= {"score", "explanation"}:
        return Feedback("", run_id, name, audit["score"], text_at(audit, "explanation"))
    value = feedback.get("value") if feedback.get("score") is None else feedback["score"]
    return Feedback("", run_id, name, value, text_at(feedback, "comment"), correction)
