"""What each button of the Review page does."""

from collections.abc import Callable
from functools import partial

import streamlit as st

from mapro_core.figures.candidates import numbers
from mapro_core.figures.review.bar import VIEWS
from mapro_core.figures.review.cards import Cards, decisions_on
from mapro_core.figures.review.standings import Standings
from mapro_core.runs.decisions import corrected, in_words, set_aside, stated_fault, stated_rule
from mapro_core.runs.run import Run
from mapro_core.runs.values.steering import Decision, DecisionKind
from pages.widgets.board import Act
from pages.widgets.session import go_after_callback, workspace


def take(run: Run, act: Act) -> None:
    st.session_state.pop(f"notice-{run.id}", None)
    _ACTS[act.name](run, act)


def notice(run: Run) -> str:
    """What the latest act did, where that is not plain to see."""
    return str(st.session_state.get(f"notice-{run.id}", ""))


def unfolded(run: Run) -> frozenset[int]:
    """The groups of cards that this visitor has opened."""
    return frozenset(st.session_state.get(f"unfolded-{run.id}", ()))


def undo(run: Run, *decisions: int) -> str:
    """Take back these decisions, or with none the latest act, and say what that was."""
    undone = run.undo(*decisions)
    words = f"Undid {in_words(run.history, undone)}." if undone else "There was nothing to undo."
    if any(decision.kind in ("edit", "write") for decision in undone):
        words += " Your text is still in the card's form."
    return words


def _undo(run: Run, act: Act) -> None:
    st.session_state[f"notice-{run.id}"] = undo(run, *act.about)


def _record(run: Run, act: Act, *decisions: Decision) -> None:
    """The acts whose names start with "try-" also have the decisions tried at once."""
    if act.name.startswith("try-"):
        run.try_now(*decisions, seen=act.seen)
    else:
        run.decide(*decisions, seen=act.seen)


def _decide(kind: DecisionKind, run: Run, act: Act) -> None:
    _record(run, act, *decisions_on(run.history, kind, act.about, act.text))


def _decide_all(kind: DecisionKind, run: Run, act: Act) -> None:
    """A card that is being typed in is left open, and one that was decided a moment ago is left as it is."""
    history, waiting = run.history, run.waiting
    cards = [card for card in act.about if card in waiting]
    spared = [card for card in cards if not set(history.halves(card)).isdisjoint(act.typing)]
    _record(run, act, *decisions_on(history, kind, (card for card in cards if card not in spared), act.text))
    if spared:
        st.session_state[f"notice-{run.id}"] = f"Left {numbers(spared)} undecided, since you have typed there."


def _edit(run: Run, act: Act) -> None:
    history = run.history
    edited = Cards(Standings(history, run.steering), undone=run.undone_texts).editable(act.about[0])
    _record(run, act, *decisions_on(history, "edit", act.about, edited.replaced(act.text), run.steering.verdicts))


def _state(statement: Callable[..., Decision], run: Run, act: Act) -> None:
    history = run.history
    _record(run, act, statement(history, history.pipeline.names[act.about[0]], act.text))
    st.query_params.pop("view", None)


def _save(run: Run, act: Act) -> None:
    workspace().knowledge.save_from(run, act.about[0])


def _unfold(run: Run, act: Act) -> None:
    st.session_state[f"unfolded-{run.id}"] = unfolded(run) ^ set(act.about)


def _open_rows(run: Run, act: Act) -> None:
    st.session_state[f"opened-rows-{run.id}"] = act.name, act.about[0]


def _go_on(run: Run, _: Act) -> None:
    st.query_params.pop("round", None)
    run.start("review")


def _view(_: Run, act: Act) -> None:
    st.query_params.pop("round", None)
    st.query_params["view"] = VIEWS[act.about[0]]


_ACTS: dict[str, Callable[[Run, Act], None]] = {
    "accept": partial(_decide, "accept"),
    "veto": partial(_decide, "veto"),
    "pin": lambda run, act: _record(run, act, Decision("pin", act.about[0])),
    "accept-all": partial(_decide_all, "accept"),
    "veto-all": partial(_decide_all, "veto"),
    "edit": _edit,
    "try-edit": _edit,
    "state-fault": partial(_state, stated_fault),
    "try-fault": partial(_state, stated_fault),
    "state-rule": partial(_state, stated_rule),
    "try-rule": partial(_state, stated_rule),
    "correct": lambda run, act: _record(run, act, corrected(run.rows[act.row], act.text)),
    "aside": lambda run, act: _record(run, act, set_aside(run.rows[act.row])),
    "undo": _undo,
    "save": _save,
    "unfold": _unfold,
    "fault": _open_rows,
    "evidence": _open_rows,
    "go-on": _go_on,
    "view": _view,
    "agent": lambda run, act: st.query_params.update(agent=run.history.pipeline.names[act.about[0]]),
    "results": lambda run, act: go_after_callback("results", run),
    "entry": lambda run, act: go_after_callback("knowledge", entry=run.history.candidates[act.about[0]].refinement),
}
