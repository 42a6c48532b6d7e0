"""Pins, bans, overrides and written candidates that a visitor tries out before recording them."""

import streamlit as st

from mapro_core.errors import InputError
from mapro_core.figures.diff import change_in_place
from mapro_core.figures.review.passage import with_line_ends_of
from mapro_core.figures.rewards.pool import in_words
from mapro_core.figures.rewards.round import RoundRewards
from mapro_core.runs.decisions import check_decision
from mapro_core.runs.run import Run
from mapro_core.runs.values.steering import Decision, DecisionKind
from pages.widgets.board import Act
from pages.widgets.text import attempt, show

KINDS: dict[str, DecisionKind] = {"pin": "pin", "ban": "ban", "write": "write", "override": "override"}


def drafts(run: Run) -> tuple[Decision, ...]:
    return tuple(st.session_state.get(f"what-if-{run.id}", ()))


def rewards_of(run: Run, round: int) -> RoundRewards:
    choice = run.choice(round, drafts(run))
    assert choice
    return RoundRewards(choice, run.steering, drafts(run), run.undone_texts)


def try_out(run: Run, rewards: RoundRewards, act: Act) -> None:
    kind, candidate = KINDS[act.name], act.about[0]
    if kind == "override":
        receiver = act.about[1] if len(act.about) == 2 else None
        decision = Decision(kind, candidate, other=receiver, value=float(act.text))
    else:
        decision = Decision(kind, candidate, with_line_ends_of(rewards.history.candidates[candidate].text, act.text))
    if not run.history.finished:  # A finished run records none of these, but can still be explored.
        check_decision(run.history, rewards.steering, decision)
    elif kind == "write":
        raise InputError("The run has finished, so a new candidate would never be scored. Branch from it in Results.")
    others = (d for d in drafts(run) if (d.kind, d.cell) != (kind, decision.cell))
    st.session_state[f"what-if-{run.id}"] = (*others, decision)


def preview(run: Run, rewards: RoundRewards, seen: int) -> None:
    """Say what the drafts would change, and offer to apply them."""
    changes = ", ".join(f"{name} #{before} → #{after}" for name, before, after in rewards.changes())
    if not rewards.drafts:
        if changes and rewards.choice.is_live:
            show(f"With your decisions, this round's choice changes: {changes}.", "info")
        return
    tried = "; ".join(in_words(rewards, decision) for decision in rewards.drafts)
    outcome = f"The choice changes: {changes}." if changes else "The choice stays the same."
    written = [decision for decision in rewards.drafts if decision.kind == "write"]
    if written:
        outcome += " A written candidate joins the pool, and is measured when the run goes on."
    with st.container(horizontal=True, vertical_alignment="center"):
        with st.container(gap="xsmall"):
            show(f"Not applied yet: {tried}. {outcome}", "warning")
            for decision in written:
                before = rewards.history.candidates[decision.candidate].text
                st.html(f'<div class="mapro-text">{change_in_place(before, decision.text)}</div>')
        finished = "The run has finished. Branch from it in Results to go on." if rewards.history.finished else None
        st.button(
            "Apply", type="primary", on_click=attempt, args=(_apply, run, seen), disabled=bool(finished), help=finished
        )
        st.button("Discard", on_click=_discard, args=(run,))


def _apply(run: Run, seen: int) -> None:
    run.decide(*drafts(run), seen=seen)
    _discard(run)


def _discard(run: Run) -> None:
    st.session_state.pop(f"what-if-{run.id}", None)
