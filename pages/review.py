"""Review: what is wrong with the pipeline, and which mutations may go ahead?"""

from collections.abc import Iterable
from functools import partial

import streamlit as st

from mapro_core.figures.blocks import counted
from mapro_core.figures.cards import Deck, decisions_on, mutated_rounds
from mapro_core.runs.run import Run
from mapro_core.search.history import History
from mapro_core.search.steering import DecisionKind
from pages.widgets.board import Act, board
from pages.widgets.controls import review_mode
from pages.widgets.following import follow
from pages.widgets.review_blames import blames
from pages.widgets.session import current_run, go, link, workspace
from pages.widgets.text import attempt, refusal, show

VERDICTS: dict[str, DecisionKind] = {"accept": "accept", "edit": "edit", "veto": "veto"}
NOTHING = {
    "Mutations": "This round has no mutation that passed the guards and its trial.",
    "Adopted": "No mutation has been adopted yet. One that is can be rolled back here.",
    "Dropped": "No mutation of this round was tried and dropped.",
    "Stopped by a guard": "The guards stopped nothing in this round.",
}


def decide(run: Run, kind: DecisionKind, cards: Iterable[int], seen: int, text: str = "") -> None:
    run.decide(*decisions_on(run.history, kind, cards, text), seen=seen)


def on_card(run: Run, act: Act) -> None:
    if act.name in VERDICTS:
        decide(run, VERDICTS[act.name], act.about, act.seen, act.text)
    elif act.name == "undo":
        run.undo(*act.about)
    elif act.name == "save":
        workspace().knowledge.save_from(run, act.about[0])
        st.session_state[f"saved-{run.id}"] = saved(run) | set(act.about)
    else:
        st.session_state["entry-asked"] = run.history.candidates[act.about[0]].refinement


def saved(run: Run) -> frozenset[int]:
    return frozenset(st.session_state.get(f"saved-{run.id}", ()))


def shown_round(history: History) -> int:
    """The newest round with mutations, unless the address names an older one."""
    rounds, asked = mutated_rounds(history), st.query_params.get("round")
    return next((number for number in rounds if str(number) == asked), rounds[-1])


def toolbar(run: Run, deck: Deck, working: bool, seen: int) -> None:
    """Bulk decisions cover only the cards on show, so that nothing is accepted unseen."""
    cards = [candidate.id for candidate in deck.proposed if candidate.id in deck.waiting]
    if cards:
        accept = partial(attempt, decide, run, "accept", cards, seen)
        st.button(
            f"Accept all {len(cards)}", key="accept-all", type="primary", icon=":material/done_all:", on_click=accept
        )
        with st.popover(f"Veto all {len(cards)}"), st.form("veto-all", border=False, clear_on_submit=True):
            st.text_input("Why? The mutator will be told.", key="veto-reason")
            st.form_submit_button(
                "Veto them", on_click=lambda: attempt(decide, run, "veto", cards, seen, st.session_state["veto-reason"])
            )
    elif deck.history.finished or run.setup.recorded:
        link("results", "See the results", run)
    elif not deck.waiting:
        st.button(
            "Run to next review",
            type="primary",
            icon=":material/play_arrow:",
            disabled=working,
            on_click=go_on,
            args=(run,),
        )
    st.button(
        "Undo last", icon=":material/undo:", disabled=not deck.steering.decisions, on_click=attempt, args=(run.undo,)
    )
    st.markdown(f"**{standing(deck, working, len(cards))}**", width="stretch")
    review_mode(run)


def go_on(run: Run) -> None:
    st.query_params.pop("round", None)
    attempt(run.start, "review")


def standing(deck: Deck, working: bool, shown: int) -> str:
    if deck.waiting:
        return f"{counted(len(deck.waiting), 'mutation')} to decide" + ("" if shown else ", in the newest round")
    if deck.history.finished:
        return "The run has finished. Adopted mutations can still be rolled back."
    return "The run is working…" if working else "Nothing to decide"


def round_picker(deck: Deck) -> None:
    rounds = mutated_rounds(deck.history)

    def switch() -> None:
        st.query_params["round"] = st.session_state["review-round"]
        if st.session_state["review-round"] == rounds[-1]:
            del st.query_params["round"]

    st.session_state["review-round"] = deck.round
    st.selectbox(
        "Round",
        rounds[::-1],
        key="review-round",
        on_change=switch,
        format_func="Round {}".format,
        label_visibility="collapsed",
        width=130,
    )


def cards(run: Run, deck: Deck, seen: int) -> None:
    piles = dict(zip(NOTHING, (deck.proposed, deck.adopted, deck.dropped, deck.stopped), strict=True))
    with st.container(horizontal=True, vertical_alignment="center"):
        round_picker(deck)
        pile = st.segmented_control(
            "Show",
            piles,
            default="Mutations",
            required=True,
            format_func=lambda name: f"{name} ({len(piles[name])})",
            key="review-pile",
            label_visibility="collapsed",
        )
        st.caption("Keys: a, e, v, u, arrows", width="stretch", text_alignment="right")
    board(
        f"cards-{run.id}", deck.blocks(piles[pile]), partial(on_card, run), revision=seen, height="calc(100vh - 255px)"
    )
    if not piles[pile]:
        show(NOTHING[pile], "info")


if entry := st.session_state.pop("entry-asked", None):
    go("knowledge", entry=entry)
shown = current_run("Review")
busy, revision, past = shown.working, shown.revision, shown.history
dealt = Deck(past, shown.steering, shown_round(past), saved(shown))
with st.container(horizontal=True, vertical_alignment="center"):
    toolbar(shown, dealt, busy, revision)
left, right = st.columns([1, 2.1], gap="medium")
with right:
    refusal(shown.cause)
    cards(shown, dealt, revision)
with left:
    blames(shown, dealt)
follow(shown, busy, len(past.rounds))
