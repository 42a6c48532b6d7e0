"""Ask for a rubric's criteria, from the goal and what a person said of some outputs."""

from collections.abc import Sequence

from mapro_core.data.rows import Row
from mapro_core.models.calls import Request
from mapro_core.models.cost import tokens_in
from mapro_core.pipeline.conversations import whole_text
from mapro_core.search.advisers.asking import Form, request_for
from mapro_core.search.advisers.sheet import line, right_answer

MOST_REJECTED, MOST_APPROVED = 30, 5
REPLY_TOKENS = 600
CONTEXT_SHARE = 0.4  # The rest is for the instruction, the reply and one retry.


class Criteria(Form):
    criteria: list[str]


def drafting_request(goal: str, rows: Sequence[Row], context: int) -> Request:
    """`rows` hold their marked outputs. Those with a comment come first, and one that does not fit is left out."""
    rejected = sorted((row for row in rows if row.rejected), key=lambda row: (not row.complaint, row.target is None))
    approved = [row for row in rows if not row.rejected]
    room = CONTEXT_SHARE * context - tokens_in(goal)
    shown: dict[str, list[str]] = {"rejected": [], "approved": []}
    for row in (*rejected[:MOST_REJECTED], *approved[:MOST_APPROVED]):
        said = {"comment": row.complaint, "correction": right_answer(row) if row.rejected else ""}
        said = {name: text for name, text in said.items() if text}
        text = line({"input": whole_text(row), "output": row.output, **said})
        if tokens_in(text) > room and row.complaint:
            text = line({"comment": row.complaint})
        if tokens_in(text) <= room:
            shown["rejected" if row.rejected else "approved"].append(text)
            room -= tokens_in(text)
    sheet = [("goal", goal), *((name, "\n".join(texts)) for name, texts in shown.items())]
    return request_for("grader", "draft_rubric", sheet, Criteria, REPLY_TOKENS)
