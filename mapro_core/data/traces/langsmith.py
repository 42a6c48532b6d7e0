"""Read LangSmith's runs, and the feedback in or beside them."""

from collections.abc import Iterable, Iterator

from mapro_core.data.traces.spans import (
    MOST_LEVELS,
    Export,
    Feedback,
    Fields,
    Span,
    fields_of,
    keyword_at,
    objects_in,
    parsed,
    text_at,
)


def is_langsmith(record: Fields) -> bool:
    is_run = "run_type" in record and "inputs" in record
    return is_run or any("run_type" in run for run in objects_in(record.get("runs"))[:1])


def read_langsmith(records: Iterable[Fields]) -> Export:
    export = Export()
    for record in records:
        _add(export, record)
    parents = {span.id: span.parent for span in export.spans}
    for span in export.spans:
        span.trace = span.trace or _root(span.id, parents)
    return export


def _add(export: Export, record: Fields, parent: str = "") -> None:
    """Add a run with its children, a record of feedback, or a page that lists these."""
    if "run_type" in record:
        run_id = text_at(record, "id", "run_id") or str(len(export.spans) + 1)
        export.spans.append(_span(record, run_id, text_at(record, "parent_run_id") or parent))
        export.feedback += _feedback(record, run_id)
        for child in objects_in(record.get("child_runs")):
            _add(export, child, run_id)
    elif "key" in record:
        export.feedback.append(_one_feedback(record, text_at(record, "run_id")))
    else:
        for inner in (*objects_in(record.get("runs")), *objects_in(record.get("feedback"))):
            _add(export, inner)


def _root(run: str, parents: dict[str, str]) -> str:
    for _ in range(MOST_LEVELS):
        if not parents.get(run):
            break
        run = parents[run]
    return run


def _span(run: Fields, run_id: str, parent: str) -> Span:
    extra = fields_of(run.get("extra"))
    metadata, settings = fields_of(extra.get("metadata")), fields_of(extra.get("invocation_params"))
    inputs = parsed(run.get("inputs"))
    kind = keyword_at(run, "run_type")
    return Span(
        text_at(run, "trace_id"),
        run_id,
        parent,
        name=text_at(run, "name"),
        start=text_at(run, "start_time").rstrip("Z"),
        end=text_at(run, "end_time").rstrip("Z"),
        is_call=kind == "llm",
        failed=bool(run.get("error")),
        request=inputs if kind in ("llm", "chain") else None,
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
