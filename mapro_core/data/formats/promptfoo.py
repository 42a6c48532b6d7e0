"""Read promptfoo's tests, whose variables are inputs and whose `equals` assertion is the right answer."""

import re
from collections.abc import Sequence
from dataclasses import replace
from typing import Any

from mapro_core.data.table import RowError, Table, as_list, as_text

_COLUMN = re.compile(r"__expected\d*|assert")
_ASSERTION = re.compile(
    r"(?P<type>(?:not-)?(?:equals|i?contains(?:-[a-z]+)?|is-(?:json|sql|xml|html|refusal|valid-[a-z-]+)|starts-with"
    r"|regex|javascript|python|ruby|fn|eval|file|webhook|similar|grade|llm-rubric|g-eval|factuality|classifier"
    r"|model-graded-[a-z]+|answer-relevance|context-[a-z]+|moderation|levenshtein|rouge-n|bleu|gleu|meteor|cost"
    r"|latency|perplexity(?:-score)?|finish-reason|word-count))(?:\([\d.]+\))?(?::(?P<value>.*))?",
    re.DOTALL,
)


def with_known_roles(table: Table) -> Table:
    """Every column of promptfoo's CSV is a variable, but for those that start with two underscores."""
    if any(column.startswith("__expected") for column in table.columns):
        return replace(table, inputs=tuple(column for column in table.columns if not column.startswith("__")))
    return table


def assertion_columns(columns: Sequence[str]) -> tuple[str, ...]:
    found = [column for column in columns if _COLUMN.fullmatch(column)]
    return tuple(column for column in found if column != "assert" or "vars" in columns)


def asserted_answer(cells: Sequence[Any]) -> Any:
    """The one answer that a test's assertions ask for. Any other kind of assertion is no right answer."""
    assertions = [_parsed(written) for cell in cells if cell for written in as_list(cell)]
    for kind, value in assertions:
        if kind != "equals" or re.search(r"^file://|\{\{", as_text(value)):
            what = f"{kind}:{as_text(value)}".removesuffix(":")[:60]
            raise RowError(
                f"the promptfoo assertion {what!r} is not a right answer. Put the answer itself in a column named "
                'target and choose the metric that compares so, or use a rubric with --target "".'
            )
    if len({as_text(value) for _, value in assertions}) > 1:
        raise RowError("no output can equal all of its promptfoo assertions. Keep one.")
    return assertions[0][1] if assertions else None


def _parsed(assertion: Any) -> tuple[str, Any]:
    if isinstance(assertion, dict):
        kind = str(assertion.get("type"))
        return (f"{kind} after a transform" if assertion.get("transform") else kind), assertion.get("value")
    found = _ASSERTION.fullmatch(as_text(assertion).strip())
    if found and (found["value"] is not None or "-" in found["type"]):
        return found["type"], (found["value"] or "").strip()
    return "equals", assertion
