"""The pieces of HTML that the Results page and the report share. All text in them is escaped."""

from collections import Counter
from html import escape
from itertools import zip_longest

from mapro_core.data.table import as_text
from mapro_core.execution.rollout import Rollout, Turn
from mapro_core.figures.diff import unnumbered, word_diff
from mapro_core.figures.palette import agent_colours
from mapro_core.knowledge.sentences import sentences
from mapro_core.pipeline.requests import row_text
from mapro_core.runs.report import Report, RowChange

STYLE = """<style>
.part { border: 1px solid #8c94a555; border-left: 5px solid var(--agent, #8c94a5); border-radius: 8px;
  padding: 10px 14px; margin-bottom: 10px; overflow-wrap: anywhere; }
.part small { opacity: .7; font-weight: normal; }
.part .words { white-space: pre-wrap; margin-top: 4px; }
.part .lost { margin-top: 8px; padding: 6px 10px; border-radius: 6px; background: #e69f0022; }
.part .lost ul { margin: 2px 0 0; }
.part table { width: 100%; border-collapse: collapse; table-layout: fixed; margin-top: 8px; }
.part th, .part td { text-align: left; vertical-align: top; padding: 5px 8px; border-top: 1px solid #8c94a544; }
.part th:first-child { width: 16%; }
.part td { white-space: pre-wrap; }
.part summary { opacity: .7; font-size: .85em; cursor: pointer; }
.part.faults table { table-layout: auto; margin: 0; }
.part.faults th { width: auto; border: 0; }
.part.faults td + td { white-space: nowrap; }
.part tr.same td { opacity: .6; }
</style>"""


def lost_sentences(before: str, after: str) -> list[str]:
    """The original sentences that were deleted or replaced. One that only moved or was renumbered is not lost."""
    return list((Counter(sentences(unnumbered(before))) - Counter(sentences(unnumbered(after)))).elements())


def prompt_changes(report: Report) -> str:
    """A card for each prompt that changed, and one line for the rest."""
    colours = agent_colours(report.before)
    changed = [name for name in report.before if report.prompts[name] != report.before[name]]
    cards = [_prompt_change(name, report.before[name], report.prompts[name], colours[name]) for name in changed]
    if same := [name for name in report.before if name not in changed]:
        cards.append(f'<div class="part"><b>Unchanged:</b> {escape(", ".join(same))}</div>')
    return "".join(cards)


def fault_table(report: Report) -> str:
    """The faults that the search found in training rows, and how each stands under the champion."""
    lines = "".join(
        f"<tr><td>{escape(fault.text)}</td><td>{escape(fault.agent)}</td><td>{fault.rows}</td>"
        f"<td>{'✓ ' if fault.status == 'fixed' else ''}{fault.status}</td></tr>"
        for fault in report.faults
    )
    head = "<tr><th>Fault</th><th>Agent</th><th>Rows</th><th>Status</th></tr>"
    return f'<div class="part faults"><table>{head}{lines}</table></div>'


def traces(change: RowChange) -> str:
    """What each agent wrote on one row, under the starting prompts and under the champion."""
    before, after = change.before, change.after
    turns = [(name, old, new) for name in _agents(before, after) for old, new in _paired(name, before, after)]
    lines = "".join(
        f'<tr class="{"same" if old and new and old.output == new.output else ""}">'
        f"<th>{escape(name)}</th><td>{_turn(old)}</td><td>{_turn(new)}</td></tr>"
        for name, old, new in turns
    )
    target = "" if change.row.target is None else f"<b>Right answer:</b> {escape(as_text(change.row.target))}"
    return (
        f'<div class="part"><div class="words">{escape(row_text(change.row.inputs))}</div>{target}<table>'
        f"<tr><th></th><th>Starting prompts <small>score {before.score:.2g}</small></th>"
        f"<th>Champion <small>score {after.score:.2g}</small></th></tr>{lines}"
        f"<tr><th>Metric</th><td>{escape(before.feedback)}</td><td>{escape(after.feedback)}</td></tr></table></div>"
    )


def _prompt_change(name: str, before: str, after: str, colour: str) -> str:
    lost = "".join(f"<li>{escape(sentence)}</li>" for sentence in lost_sentences(before, after))
    callout = f'<div class="lost"><b>Original sentences deleted or replaced</b><ul>{lost}</ul></div>' if lost else ""
    return (
        f'<div class="part" style="--agent: {colour}"><b>{escape(name)}</b> '
        f"<small>{len(before.split())} to {len(after.split())} words</small>"
        f'<div class="words">{word_diff(before, after)}</div>{callout}</div>'
    )


def _agents(*rollouts: Rollout) -> list[str]:
    return list(dict.fromkeys(turn.agent for rollout in rollouts for turn in rollout.turns))


def _paired(name: str, *rollouts: Rollout) -> list[tuple[Turn | None, ...]]:
    """An agent in a loop has several turns, and one on a branch may have none."""
    return list(zip_longest(*([turn for turn in rollout.turns if turn.agent == name] for rollout in rollouts)))


def _turn(turn: Turn | None) -> str:
    if turn is None:
        return "<small>did not run</small>"
    stop = "" if turn.stop == "done" else f" <small>({escape(turn.stop)})</small>"
    return f"{escape(turn.output)}{stop}<details><summary>What it read</summary>{escape(turn.input)}</details>"
