"""An agent's pool as cards, with what the judge saw and said of the cell that is being inspected."""

from collections.abc import Iterator
from html import escape

from mapro_core.figures.blocks import Block, button, folded, footer, form, note, tag, text_area
from mapro_core.figures.candidates import compared_with, holdings, pairs_between
from mapro_core.figures.diff import change_in_place
from mapro_core.figures.rewards.round import GONE, STEERS, Cell, RoundRewards, cell_name
from mapro_core.search.records import Demonstrations, Example, HandoffJudgement, PoolJudgement
from mapro_core.search.steering.decisions import Decision

ORIGINS = {
    "start": "starting prompt",
    "given": "from the file",
    "knowledge": "from the knowledge base",
    "rows": "from training rows",
    "person": "yours",
    "bundle": "bundle",
}


def pool_blocks(rewards: RoundRewards, cell: Cell) -> Iterator[Block]:
    """The pool is that of the cell's first agent. A hand-off's card goes above it."""
    if len(cell) == 2:
        yield f"cell-{cell}", _handoff_card(rewards, cell)
    for i in sorted(rewards.selection.pools[rewards.agents(cell)[0]], key=lambda i: (i,) != cell):
        yield f"candidate-{i}", _candidate_card(rewards, i, inspected=(i,) == cell)


def steering_blocks(rewards: RoundRewards) -> Iterator[Block]:
    """The pins, bans, overrides and written candidates that stand."""
    for decision in rewards.standing.decisions:
        if decision.kind in STEERS:
            undo = f"<span class=end>{button('Undo', 'undo', decision.id, style='link')}</span>"
            words = escape(in_words(rewards, decision))
            yield f"decision-{decision.id}", f"<article><header>{words}{undo}</header></article>"


def in_words(rewards: RoundRewards, decision: Decision) -> str:
    cell = decision.cell
    place = f"{cell_name(cell)} ({' → '.join(rewards.agents(cell))})"
    if decision.kind == "override":
        return f"Override {place} with {decision.value:g}"
    return f"Write a candidate from {place}" if decision.kind == "write" else f"{decision.kind.capitalize()} {place}"


def _candidate_card(rewards: RoundRewards, i: int, inspected: bool) -> str:
    history = rewards.history
    candidate = history.candidates[i]
    marks = {
        tag("chosen", "good"): i in rewards.choice.chosen,
        tag("pinned", "good"): i in rewards.choice.pinned,
        tag("banned or vetoed", "bad"): i in rewards.choice.excluded,
        tag("left the pool"): i in rewards.gone,
    }
    tags = "".join(mark for mark, holds in marks.items() if holds)
    kinds = (candidate.edit.kind if candidate.edit else "", ORIGINS.get(candidate.origin, ""))
    opener = "" if inspected else f"<span class=end>{button('Inspect', 'inspect', i, style='link')}</span>"
    other = compared_with(history, rewards.selection.pools[candidate.agent], i)
    facts = " · ".join(filter(None, (holdings(history, i), "" if other == i else f"shown against #{other}")))
    header = f"<header><b>#{i}</b>{''.join(map(tag, filter(None, kinds)))}{tags}<small>{facts}</small>{opener}</header>"
    change = change_in_place(history.candidates[other].text, candidate.text)
    diff = f"<p>{change or 'No prompt: it passes its input on.'}</p>"
    if not inspected:
        return f"<article>{header}{diff}</article>"
    added = (m for m in history.parts[i] if m in history.evidence and m not in history.parts[other])
    diff += "".join(note(f"#{m}", str(history.evidence[m])) for m in added)
    diff += note("", GONE) if i in rewards.gone else ""
    if (original := rewards.choice.stand_ins.get(i, i)) != i:
        diff += note("", f"It is what your decisions leave of #{original}, and takes over its combined rewards.")
    whole = folded("The whole prompt", candidate.text)
    return (
        f'<article class="marked">{header}{diff}{_evidence(rewards, (i,))}{whole}{_controls(rewards, (i,))}</article>'
    )


def _handoff_card(rewards: RoundRewards, cell: Cell) -> str:
    source, target = map(escape, rewards.agents(cell))
    chosen = tag("chosen", "good") if set(cell) <= set(rewards.choice.chosen) else ""
    header = f"<header><b>Hand-off {cell_name(cell)}</b><small>{source} → {target}</small>{chosen}</header>"
    pairs = pairs_between(rewards.history, *cell)
    header += "".join(note("A pair:", f"#{a} and #{b} change both ends of this hand-off together.") for a, b in pairs)
    reader = folded(f"The prompt that reads it, #{cell[1]}", rewards.history.candidates[cell[1]].text)
    return f'<article class="marked">{header}{_evidence(rewards, cell)}{reader}{_controls(rewards, cell)}</article>'


def _evidence(rewards: RoundRewards, cell: Cell) -> str:
    judged, probed = rewards.judgement(cell), rewards.judgement(cell[:1])
    parts = [note(f"{view}:", str(rewards.reward(view, cell))) for view in rewards.views]
    if isinstance(judged, HandoffJudgement):
        reason = judged.reasons[judged.source_pool.index(cell[0])]
    else:
        reason = judged.reasons[judged.pool.index(cell[0])] if judged else ""
    reason = reason or ("It gave no readable reason." if judged else "It was not asked about this one.")
    parts = [f"<header>{''.join(parts)}</header>", f"<p><b>The judge:</b> {escape(reason)}</p>"]
    if isinstance(probed, PoolJudgement):
        output = probed.outputs[probed.pool.index(cell[0])]
        parts.append(f"<p><b>#{cell[0]} wrote:</b> {'(the call failed)' if output is None else escape(output)}</p>")
        parts.append(folded("The input that it was given", probed.input))
    return "".join(parts) + _demonstrations(
        rewards.round.demonstrations.get(rewards.agents(cell)[-1], Demonstrations())
    )


def _demonstrations(shown: Demonstrations) -> str:
    def described(kind: str, example: Example) -> str:
        fields = {"Prompt": example.prompt, "Read": example.input, "Wrote": example.output}
        return "\n".join((f"{kind} example", *(f"{name}: {text}" for name, text in fields.items() if text)))

    examples = [*(described("Good", e) for e in shown.good), *(described("Bad", e) for e in shown.bad)]
    summary = f"Demonstrations: {len(shown.good)} good, {len(shown.bad)} bad"
    return folded(summary, "\n\n".join(examples)) if examples else ""


def _controls(rewards: RoundRewards, cell: Cell) -> str:
    if any(map(rewards.is_provisional, cell)):
        return ""
    history, i = rewards.history, cell[0]
    candidate, buttons = history.candidates[i], []
    number = '<input type="number" aria-label="Reward" min="0" max="1" step="any" required placeholder="0 to 1">'
    forms = [form("Override", *cell, field=number, acts={"override": "Try it"}, key="o")]
    if len(cell) == 1 and rewards.steering.allows(history, i):
        if i not in rewards.steering.pins(history).values():
            buttons.append(button("Pin", "pin", i, key="p"))
        if candidate.origin != "start":
            buttons.append(button("Ban", "ban", i, key="b"))
    if len(cell) == 1 and candidate.text and not history.pipeline.agent(candidate.agent).locked:
        prompt = text_area("The whole prompt", rewards.written.get(i, candidate.text))
        acts = {"write": "Try it"}
        forms.append(form("Write from this", i, field=prompt, acts=acts, key="w", is_prefilled=True, keeps_text=True))
    return footer(buttons, forms)
