import json
from dataclasses import replace

from mapro_core.practice.script import scripts
from mapro_core.search.advisers.blamer import BlameCase, OpenFault, complain, diagnose
from mapro_core.search.advisers.judge import HandoffCase, PoolCase, judge_handoff, judge_pool
from mapro_core.search.advisers.mutator import MutationCase, ShownFault
from mapro_core.search.advisers.sheet import lines
from mapro_core.search.fitted_refinements import FittedRefinement
from mapro_core.search.prompts.replacements import anchored, apply, in_order
from mapro_core.search.records import Demonstrations
from tests.practice.played import Played

REVIEWS, TICKETS = Played("review-verdict"), Played("ticket-routing")
SARCASM = next(habit for habit in scripts()[0].parts["reader"].habits if "Sarcastic" in habit.blame)


def rollouts(played, *words):
    return [next(each for each in played.rollouts() if word in each[0].inputs["input"]) for word in words]


def blame_case(failed, **more):
    return BlameCase(REVIEWS.pipeline, REVIEWS.pipeline.prompts, REVIEWS.pipeline.names, failed, **more)


def edits(played, request):
    return json.loads(played.ask(request).text)["edits"]


def wordings(tried=(), **more):
    """What the mutator writes for the sarcasm fault as the second of two, over many draws."""
    fault = ShownFault(SARCASM.blame, tried=tried)
    case = MutationCase(
        REVIEWS.pipeline, REVIEWS.pipeline.prompts, "reader", [ShownFault("It rambles."), fault], **more
    )
    written = (edit for draw in range(60) for edit in edits(REVIEWS, case.request("mutate", 2, draw=draw)))
    return {edit["text"].strip() for edit in written if edit["fix"] == 2}


def test_the_blamer_follows_a_fault_upstream_and_adds_unrun_rows_of_its_kind():
    unrun = [row for row, _ in rollouts(REVIEWS, "courtroom", "your cure")]
    known = [OpenFault(7, SARCASM.blame, "reader", [])]
    case = blame_case(rollouts(REVIEWS, "Oh good", "masterclass"), unrun=unrun, open_faults=known)
    first = diagnose(REVIEWS, case)[0].faults[0]
    assert (first.agent, first.misleads, first.rows, first.continues) == ("reader", "critic", [1, 2, 4], 7)


def test_the_blamer_spares_a_locked_agent():
    case = replace(blame_case(rollouts(REVIEWS, "Oh good", "masterclass")), editable=("critic", "labeller"))
    diagnosis, trouble = diagnose(REVIEWS, case)
    assert trouble is None
    assert SARCASM.blame not in [fault.fault for fault in diagnosis.faults]


def test_an_agent_complains_only_of_a_sender_that_erred_itself():
    (failed,) = rollouts(REVIEWS, "Oh good")
    pipeline = REVIEWS.pipeline
    assert complain(REVIEWS, pipeline, pipeline.prompts, "critic", failed, []) == {"reader": SARCASM.blame}
    assert complain(REVIEWS, pipeline, pipeline.prompts, "labeller", failed, []) == {}


def test_a_first_fix_has_several_wordings_and_may_be_vague_or_too_broad():
    assert wordings() == {*SARCASM.fixes[:-1], *SARCASM.vague, *SARCASM.too_broad}


def test_a_wording_that_was_tried_vetoed_or_warned_against_is_not_repeated():
    first, second, third, shortest = SARCASM.fixes
    tried, vetoes = [f"add “{first}”: dropped"], {"reader": [(f"add “{second}”", "")]}
    assert wordings(tried, vetoes=vetoes) == {third}
    assert wordings(tried, vetoes=vetoes, avoid=[third]) == {shortest}
    assert wordings(tried, vetoes=vetoes, avoid=[third, shortest]) == set()


def test_a_refinement_that_fits_the_fault_is_used():
    lessons = [FittedRefinement(text, text, ("reader",)) for text in ("Be brief.", "Look out for irony.")]
    assert wordings(refinements=lessons) == {"Look out for irony."}


def test_a_persons_fault_is_answered_in_the_scripts_words_or_else_in_their_own():
    faults = [ShownFault("It misses irony."), ShownFault("It writes in French.")]
    case = MutationCase(REVIEWS.pipeline, REVIEWS.pipeline.prompts, "reader", faults)
    known, unknown = edits(REVIEWS, case.request("mutate", 2))
    assert known["text"].strip() in (*SARCASM.fixes, *SARCASM.vague, *SARCASM.too_broad)
    assert "It writes in French." in unknown["text"]


def test_tidying_shortens_the_added_rules_and_keeps_their_effect():
    added = [habit.fixes[0] for habit in scripts()[1].parts["router"].habits if habit.label]
    prompts = TICKETS.adding(router="\n".join(added))
    request = MutationCase(TICKETS.pipeline, prompts, "router").request("tidy", 1, ("added", lines(added)))
    long = prompts["router"]
    short = apply(long, in_order(anchored(long, e["find"], e["put"], e["text"]) for e in edits(TICKETS, request)))
    assert len(long) - len(short) > len("".join(added)) / 2
    assert TICKETS.passing({"router": short}) == TICKETS.passing(prompts)


def test_the_judge_prefers_a_mended_prompt_that_is_shown_only_as_its_changes():
    start = TICKETS.pipeline.prompts["router"]
    prompts = (start + "\nPlay devil's advocate.", start.replace("List every team that might help", "Name one team"))
    for seed in range(4):
        case = PoolCase([], "router", prompts, "A ticket", ("billing",) * 2, "", "billing", Demonstrations(), seed)
        worse, better = judge_pool(TICKETS, case).scores
        assert worse < better


def test_the_judge_sees_that_a_flag_needs_a_receiver_that_knows_it():
    prompts = ("Decide.", "Decide. FLAG: yes means scam.")
    case = HandoffCase([], "demands", "verdict", ("FLAG: yes.",), prompts, Demonstrations(), 0)
    unaware, aware = judge_handoff(Played("scam-screening"), case)[0].scores
    assert unaware < aware
