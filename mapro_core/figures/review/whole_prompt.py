"""A whole prompt, each changed line marked with the fault that it answers, its evidence and who accepted it."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from html import escape
from itertools import groupby

from mapro_core.figures.blocks import Block, agent_name, button, footer, note, remark, tag
from mapro_core.figures.diff import DELETED, INSERTED
from mapro_core.figures.palette import agent_colours
from mapro_core.figures.review.cards import rolling_back
from mapro_core.figures.review.standings import Standings
from mapro_core.wording import counted


@dataclass
class _Line:
    html: str = ""
    mutations: dict[int, None] = field(default_factory=dict)


def prompts_under_review(standings: Standings) -> dict[str, tuple[int, tuple[int, ...]]]:
    """By agent, its whole prompt and mutations: those that it holds, and those that it gets if all is accepted."""
    history, steering = standings.history, standings.steering
    versions = (standings.version(card) for card in (() if history.finished else history.asks))
    coming = [m for m in versions if m is not None and steering.permits(history, m) and not standings.is_dropped(m)]
    applied = steering.applied(history, history.current)
    prompts, pins = {}, steering.pins(history)
    for name, (root, parts) in zip(history.pipeline.names, applied, strict=True):
        own = [mutation for mutation in coming if history.roots[mutation] == root and name not in pins]
        prompts[name] = root, history.versions(root).combined([*parts, *own]) if own else parts
    return prompts


def prompt_blocks(standings: Standings, asked: str | None) -> Iterator[Block]:
    """The prompt of the agent that is `asked` for, or else of the one with the most mutations."""
    history, prompts = standings.history, prompts_under_review(standings)
    names, colours = history.pipeline.names, agent_colours(history.pipeline.names)
    agent = asked if asked in prompts else max(history.pipeline.order, key=lambda name: len(prompts[name][1]))
    choices = (
        button(
            f"{agent_name(name, colours[name])} <small>{counted(len(prompts[name][1]), 'change')}</small>",
            "agent",
            names.index(name),
            style="current" if name == agent else "",
        )
        for name in history.pipeline.order
    )
    root, mutations = prompts[agent]
    stretches, first_keys = _stretches(standings, root, mutations)
    jumps = "".join(f'<button class="link" data-jump="{key}">#{m}</button>' for m, key in first_keys.items())
    if jumps:
        jumps = f"Go to{jumps}"
    yield "agents", f'<nav class="agents">{"".join(choices)}<span class="end">{jumps}</span></nav>'
    if model := history.model_under(reversed(mutations)):
        yield remark(f"This agent moves to {model}.")
    if root not in history.start:
        yield remark(f"This is candidate #{root} from the pipeline file, not the starting prompt.")
    yield from stretches if history.candidates[root].text else [remark("No prompt: it passes its input on.")]


def _stretches(standings: Standings, root: int, mutations: Sequence[int]) -> tuple[list[Block], dict[int, str]]:
    """Neighbouring lines that the same mutations changed go together. Each mutation is explained at its first."""
    blocks, first_keys = [], dict[int, str]()
    lines = _lines(standings.history.versions(root).marked(mutations))
    for place, (own, stretch) in enumerate(groupby(lines, key=lambda line: tuple(line.mutations))):
        key = "-".join(map(str, ("lines", *own, place)))
        text = "\n".join(line.html for line in stretch)
        notes = "".join(_margin_note(standings, m, is_repeat=m in first_keys) for m in own)
        first_keys.update({m: key for m in own if m not in first_keys})
        kind = "changed" if own else ""
        if len(own) > 1:
            kind += " shared"
        blocks.append((key, f'<div class="lines {kind}" tabindex="-1"><p>{text}\n</p><aside>{notes}</aside></div>'))
    return blocks, first_keys


def _lines(stretches: Sequence[tuple[str, int | None, bool]]) -> list[_Line]:
    """Each stretch has its text, the mutation that added or cut it, and whether it was cut."""
    lines = [_Line()]
    for (mutation, is_cut), pieces in groupby(stretches, key=lambda stretch: stretch[1:]):
        parts = "".join(text for text, _, _ in pieces).replace("\r\n", "\n").split("\n")
        for place, part in enumerate(parts):
            if place > 0:
                lines.append(_Line())
            if mutation is None or not part.strip():
                lines[-1].html += "" if is_cut else escape(part)
                continue
            lines[-1].html += (DELETED if is_cut else INSERTED).format(escape(part))
            lines[-1].html += "" if is_cut else f"<sup>#{mutation}</sup>"
            lines[-1].mutations[mutation] = None
    return lines


def _margin_note(standings: Standings, mutation: int, is_repeat: bool) -> str:
    if is_repeat:
        return f"<small>Part of #{mutation}, above</small>"
    history = standings.history
    found = history.candidates[mutation]
    faults = [f"<b>Fault {i + 1}</b> {escape(history.first_found[i].text)}" for i in sorted(found.answers)]
    why = escape(found.why if found.blame is None else history.blames[found.blame].text)
    answers = f"<p><b>#{mutation}</b> {faults[0] if faults else why}</p>"
    if len(faults) > 1:
        summary = f"<summary><b>#{mutation}</b> answers {len(faults)} faults</summary>"
        answers = f"<details>{summary}<p>{'<br>'.join(faults)}</p></details>"
    if mutation in standings.left_out:
        answers += note("Not in the champion:", standings.left_out[mutation])
    evidence = "not tried by itself"
    if mutation in history.evidence:
        evidence = button(str(history.evidence[mutation]), "evidence", mutation, style="link")
    is_held = mutation in standings.held
    acceptor = tag(standings.acceptor(mutation), "good" if is_held else "waits")
    return (
        f'<div class="margin" data-mutation="{mutation}">{answers}'
        f"{footer([f'<small>{evidence}</small>', acceptor], [rolling_back(mutation)] if is_held else [])}</div>"
    )
