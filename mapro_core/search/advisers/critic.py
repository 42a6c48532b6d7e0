"""The critic of `paper`: it keeps the judge's demonstrations, which are good and bad prompts (3.1 and 9)."""

from collections.abc import Sequence

from mapro_core.models.calls import Client
from mapro_core.search.advisers.asking import Form, ask, request_for
from mapro_core.search.advisers.judge import candidate_sections, keys
from mapro_core.search.advisers.mutator import Edits
from mapro_core.search.advisers.sheet import Section, line
from mapro_core.search.prompts.replacements import AnchorError, anchored, apply, in_order
from mapro_core.search.records import Demonstrations, Scores

EDIT_TOKENS, SORTING_TOKENS = 400, 150  # the limits of the two replies


class Sorting(Form):
    good: list[str]
    bad: list[str]


def degrade(client: Client, context: Sequence[Section], agent: str, prompt: str) -> str | None:
    """A plausible but worse version of a prompt that worked."""
    sheet = [*context, (f"prompt:{agent}", prompt), ("edit", agent)]
    form = ask(client, request_for("critic", "degrade", sheet, Edits, EDIT_TOKENS), Edits).form
    if form is None:
        return None
    try:
        worse = apply(prompt, in_order(anchored(prompt, edit.find, edit.put, edit.text) for edit in form.edits))
    except AnchorError:
        return None
    return worse if worse.strip() and worse != prompt else None


def criticise(
    client: Client,
    context: Sequence[Section],
    agent: str,
    prompts: Sequence[str],
    scores: Scores,
    result: float,
    shown: Demonstrations,
) -> dict[int, bool]:
    """Whether each candidate is a good demonstration or a bad one, by place. The first was run, and scored `result`."""
    names = keys("C", len(prompts))
    sheet = [
        *context,
        ("agent", agent),
        *candidate_sections(prompts, shown),
        ("rewards", line(dict(zip(names, scores, strict=True)))),
        ("result", f"With C1 the pipeline scored {result:.0%} on a batch of training rows."),
    ]
    form = ask(client, request_for("critic", "criticise", sheet, Sorting, SORTING_TOKENS), Sorting).form
    if form is None:
        return {}
    on_one_side = set(form.good) ^ set(form.bad)
    return {place: name in form.good for place, name in enumerate(names) if name in on_one_side}
