"""Rollouts of one row, alone or side by side: the row, the path, every turn, and the metric's verdict.

All text is escaped. The HTML needs rollout.css.
"""

from collections.abc import Mapping, Sequence
from html import escape
from itertools import zip_longest

from mapro_core.data.rows import ChatTurn, Row
from mapro_core.data.table import as_text
from mapro_core.execution.rollout import Rollout, ToolUse, Turn
from mapro_core.execution.setbacks import setbacks
from mapro_core.figures.blocks import agent_name, folded, tag
from mapro_core.figures.fields import in_app
from mapro_core.figures.palette import NEUTRAL, agent_colours
from mapro_core.pipeline.graph import Pipeline
from mapro_core.pipeline.requests import row_text

LATEST_TURNS = 6  # of a conversation; those before them are folded away


def rollout_html(
    pipeline: Pipeline,
    rollouts: Mapping[str, Rollout],
    row: Row | None = None,
    *,
    marks: Mapping[str, str] | None = None,
    prompts: Mapping[str, str] | None = None,
    with_result: bool = True,
) -> str:
    """A column for each rollout, under its title. `marks` are words to put beside agents, such as "blamed"."""
    colours, columns = agent_colours(pipeline.names), list(rollouts.values())
    lines = []
    if len(columns) > 1:
        lines.append(f"<tr><td></td>{''.join(f'<th>{escape(title)}</th>' for title in rollouts)}</tr>")
    if pipeline.routes:
        lines.append(_line("Path", [escape(" → ".join(each.path)) for each in columns]))
    for name, turns in _aligned(columns):
        heading = agent_name(name, colours.get(name, NEUTRAL))
        for marked, mark in (marks or {}).items():
            if any(turn.used(marked) for turn in turns if turn):
                heading += " " + tag(mark if marked == name else f"{marked} {mark}", "bad")
        cells = [_turn(turn, (prompts or {}).get(name, "")) for turn in turns]
        is_same = len(cells) > 1 and len(set(cells)) == 1
        lines.append(_line(heading, [cells[0], "<small>the same</small>"] if is_same else cells))
    if with_result:
        lines.append(_line("Result", [_result(each) for each in columns]))
    return f'<div class="rollout">{row_html(row) if row else ""}<table>{"".join(lines)}</table></div>'


def row_html(row: Row) -> str:
    """What the pipeline was given, a conversation as a chat, and the right answer."""
    given = _chat(row) if row.earlier else _text(row_text(row.inputs))
    target = "" if row.target is None else f"<p><b>Right answer:</b> {escape(as_text(row.target))}</p>"
    place = f"<small>In your data: {escape(row.place)}</small>" if row.place else ""
    return f'<div class="given">{given}{target}{place}</div>'


def score_tag(rollout: Rollout) -> str:
    if rollout.score is None:
        return tag("unscored")
    if rollout.score == 1:
        return tag("✓ passes", "good")
    if rollout.score == 0:
        return tag("✕ fails", "bad")
    return tag(f"scores {rollout.score:.3g}", "partly")


def _chat(row: Row) -> str:
    (_, latest), *columns = row.inputs.items()
    turns = (*row.earlier, ChatTurn("user", latest))
    bubbles = [f'<p class="said {turn.role}"><small>{turn.role}</small>{escape(turn.text)}</p>' for turn in turns]
    if earlier := bubbles[:-LATEST_TURNS]:
        summary = f"<summary>Earlier turns ({len(earlier)})</summary>"
        bubbles = [f"<details>{summary}{''.join(earlier)}</details>", *bubbles[-LATEST_TURNS:]]
    return "".join(bubbles) + "".join(_text(f"{name}: {value}") for name, value in columns)


def _aligned(rollouts: Sequence[Rollout]) -> list[tuple[str, tuple[Turn | None, ...]]]:
    """The turns in running order. An agent in a loop has several, and one on a branch may have none."""
    lines = []
    for name in dict.fromkeys(turn.agent for rollout in rollouts for turn in rollout.turns):
        own = ([(place, turn) for place, turn in enumerate(each.turns) if turn.agent == name] for each in rollouts)
        for together in zip_longest(*own):
            place = max(found[0] for found in together if found)
            lines.append((place, name, tuple(found[1] if found else None for found in together)))
    return [(name, turns) for _, name, turns in sorted(lines, key=lambda line: line[0])]


def _line(heading: str, cells: Sequence[str]) -> str:
    return f"<tr><th>{heading}</th>{''.join(f'<td>{cell}</td>' for cell in cells)}</tr>"


def _turn(turn: Turn | None, prompt: str) -> str:
    if turn is None:
        return "<small>did not run</small>"
    parts = [*map(_tool_use, turn.tool_uses), _text(turn.output) if turn.output else "<small>wrote nothing</small> "]
    if turn.stop != "done":
        parts.append(f"{tag(turn.stop, 'bad')} {escape(turn.refusal)}")
    if turn.chose is not None:
        parts.append(tag(f"route: {turn.chose}"))
    on_request = {"Its prompt": prompt, "What it read": turn.input, "Its thinking": turn.thinking}
    folds = "".join(folded(summary, text) for summary, text in on_request.items() if text)
    return f'{"".join(parts)}<div class="folds">{folds}</div>'


def _tool_use(use: ToolUse) -> str:
    outcome = tag("failed", "bad") if use.failed else "<small>returned</small>"
    call = f"<small>called</small> <b>{escape(use.name)}</b> {escape(use.arguments)}"
    return f'<div class="tool"><p>{call}</p><p>{outcome} {escape(use.result)}</p></div>'


def _result(rollout: Rollout) -> str:
    remedies = "".join(f"<p><small>{escape(in_app(found.remedy))}</small></p>" for found in setbacks([rollout]))
    if rollout.score is None:
        return f"<p>{score_tag(rollout)} {escape(in_app(rollout.error or ''))}</p>{remedies}"
    answer = "" if rollout.answer is None else f" <b>Answer read:</b> {escape(rollout.answer)}"
    parts = " ".join(
        tag(f"{name}: {score:.3g}", "good" if score == 1 else "bad") for name, score in rollout.parts.items()
    )
    return f"<p>{score_tag(rollout)}{answer}</p>{_text(rollout.feedback)}{parts}{remedies}"


def _text(text: str) -> str:
    return f"<p>{escape(text)}</p>" if text else ""
