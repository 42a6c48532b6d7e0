"""The pieces of HTML that the Results page and the report share. All text in them is escaped."""

from collections import Counter
from html import escape

from mapro_core.figures.blocks import agent_name
from mapro_core.figures.diff import change_in_place, unnumbered, word_diff
from mapro_core.figures.palette import agent_colours
from mapro_core.figures.results.frontier import moves_text
from mapro_core.figures.styles import style_sheets
from mapro_core.figures.table import text_table
from mapro_core.knowledge.sentences import sentences
from mapro_core.runs.results.report import Report

STYLE = f"<style>{style_sheets('results/report.css', 'rollout.css')}</style>"
MOST_WORDS_SHOWN = 150  # Of a longer prompt, the changes are shown in place and the whole is folded away.


def lost_sentences(before: str, after: str) -> list[str]:
    """The original sentences that were deleted or replaced. One that only moved or was renumbered is not lost."""
    return list((Counter(sentences(unnumbered(before))) - Counter(sentences(unnumbered(after)))).elements())


def prompt_changes(report: Report) -> str:
    """Why accepted mutations are missing, a card for each prompt that changed, and one line for the rest."""
    colours = agent_colours(report.before)
    changed = [name for name in report.before if report.prompts[name] != report.before[name]]
    cards = [_prompt_change(name, report.before[name], report.prompts[name], colours[name]) for name in changed]
    if report.frontier and (moves := moves_text(report.frontier)):
        cards.insert(0, f'<div class="part"><b>Models:</b> {escape(" ".join(moves))}</div>')
    if same := [name for name in report.before if name not in changed]:
        cards.append(f'<div class="part"><b>Unchanged:</b> {escape(", ".join(same))}</div>')
    return "".join([*(f'<div class="part">{escape(why)}</div>' for why in report.left_out), *cards])


def fault_table(report: Report) -> str:
    """The faults that the search found in training rows, and how each stands under the champion."""
    rows = (
        (f"{f.number}. {f.text}", f.agent, str(f.rows), "✓ fixed" if f.status == "fixed" else f.status)
        for f in report.faults
    )
    return f'<div class="part figures faults">{text_table(("Fault", "Agent", "Rows", "Status"), rows)}</div>'


def _prompt_change(name: str, before: str, after: str, colour: str) -> str:
    lost = "".join(f"<li>{escape(sentence)}</li>" for sentence in lost_sentences(before, after))
    callout = f'<div class="lost"><b>Original sentences deleted or replaced</b><ul>{lost}</ul></div>' if lost else ""
    changes = f'<div class="words">{word_diff(before, after)}</div>'
    if len(after.split()) > MOST_WORDS_SHOWN:
        whole = f"<details><summary>The whole prompt</summary>{changes}</details>"
        changes = f'<div class="words">{change_in_place(before, after)}</div>{whole}'
    return (
        f'<div class="part" style="--agent: {colour}">{agent_name(name, colour)} '
        f"<small>{len(before.split())} to {len(after.split())} words</small>{changes}{callout}</div>"
    )
