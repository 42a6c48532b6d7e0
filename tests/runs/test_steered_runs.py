"""What a person does to a practice run, through `Run`."""

import gzip
import json
from dataclasses import replace

import pytest

from mapro_core.data.rows import Row
from mapro_core.errors import InputError
from mapro_core.runs import archive
from mapro_core.runs.decisions import corrected, in_words, set_aside, stated_fault, stated_rule
from mapro_core.runs.workspace import Workspace
from mapro_core.search.steering.decisions import Decision
from mapro_core.search.task import Options
from tests.runs.world import practice

METHODS = ["mapro", "paper"]


def started(workspace, method="mapro", review="adopted", rounds=3):
    setup, splits = practice(max_calls=1500, options=Options(method, rounds=rounds, validation_rows=10), concurrency=1)
    run = workspace.create(setup, replace(splits, test=splits.test[:10]), review=review)
    run.work()
    return run


def accept_all(run):
    run.decide(*(Decision("accept", card) for card in run.waiting))


def to_the_next_round(run):
    round = run.choice().round
    while run.choice().round == round:
        accept_all(run)
        run.work("step")


def after_its_first_round(workspace, method):
    """Under `paper` the run then waits after Mutate, which has cut the pools."""
    run = started(workspace, method, "all", rounds=5)
    while not (run.history.selection and run.waiting):
        accept_all(run)
        run.work()
    return run


def changed_agent(run):
    """The place of an agent for which the latest round chose a new prompt, that prompt, and a rival that lost."""
    choice = run.choice()
    at = next(at for at, i in enumerate(choice.chosen) if i not in run.history.start)
    pool = list(choice.selection.pools.values())[at]
    return at, choice.chosen[at], next(i for i in reversed(pool) if i != choice.chosen[at])


@pytest.mark.parametrize("method", METHODS)
def test_an_override_takes_effect_as_shown_and_leaves_the_past_round_as_it_was(workspace, method):
    run = after_its_first_round(workspace, method)
    (at, chosen, rival), before = changed_agent(run), run.choice()
    overrides = [Decision("override", rival, value=1), Decision("override", chosen, value=0)]
    shown = run.choice(drafts=overrides).chosen
    run.decide(*overrides)
    run.work("step")
    assert run.history.incumbent == run.choice().chosen == shown != before.chosen
    run.set_review("none")
    while run.choice().round == before.round:
        run.work("step")
    assert rival in run.choice().selection.pools[run.pipeline.names[at]]
    assert run.choice().overrides[rival,] == 1
    assert (run.choice(before.round).chosen, run.choice(before.round).overrides) == (before.chosen, {})


@pytest.mark.parametrize("method", METHODS)
def test_a_ban_holds_in_the_children_and_its_undo_brings_the_candidate_back(workspace, method):
    run = after_its_first_round(workspace, method)
    at, banned, _ = changed_agent(run)
    agent, own = run.pipeline.names[at], set(run.history.parts[banned])
    [ban] = run.decide(Decision("ban", banned))
    to_the_next_round(run)
    history, choice = run.history, run.choice()
    assert own.isdisjoint(history.held(choice.selection.pools[agent]))
    if method == "paper":  # The children compete without it, and the judge is asked about them.
        assert len(choice.selection.pools[agent]) > 2
        assert None not in choice.selection.judged.nodes[agent]
    assert in_words(history, run.undo(ban.id)) == f"the ban of #{banned} ({agent})"
    to_the_next_round(run)
    assert banned in run.choice().selection.pools[agent]


def test_a_veto_of_a_later_round_holds_in_a_branch_that_has_not_seen_the_mutation(workspace):
    run = started(workspace, review="none")
    vetoed = run.history.candidates[max(run.champion.mutations)]
    run.decide(Decision("veto", vetoed.id, "Not this."))
    assert (run.champion.test, run.champion.outdated, run.champion.is_checked) == (None, True, False)
    branch = workspace.branch(run.id, 0)
    inherited = run.history.rounds[0].steps[-1].calls
    assert branch.progress.calls == branch.progress.inherited.calls == inherited > 0
    branch.work()
    assert vetoed.edit.new not in branch.prompts[vetoed.agent]
    assert branch.progress.calls == branch.history.steps[-1].calls
    assert in_words(branch.history, branch.last_act).startswith("the inherited veto of")


def test_a_wording_that_a_person_replaced_stays_out_of_a_branch_that_has_not_seen_the_mutation(workspace):
    run = started(workspace, rounds=1)
    edited = run.history.candidates[run.waiting[0]]
    run.decide(Decision("edit", edited.id, f"{run.history.candidates[edited.parent].text} Mine."))
    branch = workspace.branch(run.id, 0)
    branch.set_review("none")
    branch.work()
    assert branch.champion.mutations and edited.edit.new not in branch.prompts[edited.agent]
    assert [decision.text for decision in branch.steering.decisions] == [""]


def test_a_branchs_cap_cannot_be_set_below_what_it_inherited(workspace):
    branch = workspace.branch(started(workspace, review="none", rounds=1).id)
    with pytest.raises(InputError, match="Give caps above that"):
        branch.raise_budget(branch.progress.inherited.calls - 1)


def test_a_saved_run_keeps_its_acts_and_a_newer_file_shows_the_newer_copy(workspace, tmp_path):
    run = started(workspace, rounds=1)
    first, *others = run.waiting
    [edit] = run.decide(Decision("edit", first, f"{run.history.candidates[first].text} Mine."))
    assert (run.undo(), run.undone_texts) == ((edit,), {first: edit.text})
    run.decide(Decision("veto", first))
    accepted = run.decide(*(Decision("accept", card) for card in others))
    run.set_review("none")
    run.work()
    older, elsewhere = archive.save(run), Workspace(tmp_path / "elsewhere")
    run.decide(Decision("veto", max(run.champion.mutations)))
    copies = [archive.load(elsewhere, file) for file in (older, archive.save(run))]
    assert copies[0].prompts != copies[1].prompts == run.prompts
    assert copies[0].undo() == accepted
    assert [decision.kind for decision in copies[0].steering.decisions] == ["veto"]


def test_a_saved_run_whose_decisions_do_not_fit_it_is_refused_whole(workspace):
    run = started(workspace, review="none", rounds=1)
    run.decide(set_aside(run.splits.train[0]))
    saved = json.loads(gzip.decompress(archive.save(run)))
    for damage in ({"row": "other"}, {"kind": "correct", "text": "{"}, {"candidate": 999}, {"id": 2**70}):
        file = gzip.compress(json.dumps({**saved, "decisions": [saved["decisions"][0] | damage]}).encode())
        with pytest.raises(InputError, match="damaged"):
            archive.load(workspace, file)
    assert len(workspace.runs()) == 1


@pytest.mark.parametrize("method", METHODS)
def test_an_edit_is_tried_at_once_for_about_its_price_and_the_round_stays_where_it_is(workspace, method):
    run = started(workspace, method)
    (card, *others), before = run.waiting, run.history
    edit = Decision("edit", card, f"{before.candidates[card].text} Take care.")
    price, spent = run.price_of_trying(edit), run.progress.calls
    [edit] = run.try_now(edit, wait=True)
    history = run.history
    assert history.evidence[history.written[edit.id]].failing
    assert (run.waiting, history.asks, history.incumbent) == (tuple(others), before.asks, before.incumbent)
    assert 0 < run.progress.calls - spent <= 1.25 * price.calls
    assert run.steering.accepted_by(history, history.written[edit.id]) == "author"


@pytest.mark.parametrize("method", METHODS)
@pytest.mark.parametrize("state", [stated_fault, stated_rule])
def test_what_a_person_states_gets_a_tried_mutation_at_once(workspace, method, state):
    run = started(workspace, method)
    [stated] = run.try_now(state(run.history, "reader", "Do not be fooled by sarcasm or irony."), wait=True)
    history = run.history
    [fault] = (fault for fault in history.faults.values() if fault.decision == stated.id)
    [answer] = (c for c in history.candidates if c.fault == fault.id)
    assert (answer.agent, history.evidence[answer.id].failing != ()) == ("reader", True)
    assert (stated.text in answer.text) == (state is stated_rule)


def test_a_stated_rule_that_works_is_in_the_champion_until_it_is_undone(workspace):
    run = started(workspace, rounds=2)
    history = run.history
    run.decide(*(Decision("veto" if history.candidates[c].agent == "reader" else "accept", c) for c in run.waiting))
    [stated] = run.decide(stated_rule(history, "reader", "Do not be fooled by irony."))
    run.set_review("none")
    run.work()
    assert run.prompts["reader"].count(stated.text) == 1
    run.undo()
    assert stated.text not in run.prompts["reader"]


def test_a_correction_shows_at_once_and_can_be_undone(workspace):
    run = started(workspace)
    fault = max(run.history.faults.values(), key=lambda fault: len(fault.rows))
    row = run.rows[fault.rows[0]]
    other = "negative" if row.target == "positive" else "positive"
    run.decide(corrected(row, f" {other} "))
    assert (run.rows[row.id].target, run.history.faults[fault.id].rows) == (other, fault.rows[1:])
    run.undo()
    assert (run.rows[row.id], run.history.faults[fault.id]) == (row, fault)


@pytest.mark.parametrize(
    ("make", "message"),
    [
        (lambda run: corrected(run.splits.train[0], "postive"), "no row has the label 'postive'"),
        (lambda run: corrected(run.splits.train[0], " "), "it is empty"),
        (lambda run: corrected(Row("a", {}, {"desk": "billing"}), "{desk"), "it is not JSON"),
        (lambda run: set_aside(run.splits.test[0]), "Only a training row"),
        (lambda run: stated_rule(run.history, "reader", " "), "it is empty"),
        (lambda run: stated_rule(run.history, "reader", "Use {weather}."), "weather"),
        (lambda run: stated_fault(run.history, "raeder", "It errs."), "no agent 'raeder'"),
    ],
)
def test_what_cannot_be_used_is_refused_with_the_reason(workspace, make, message):
    run = workspace.create(*practice())
    with pytest.raises(InputError, match=message):
        run.decide(make(run))
    assert not run.steering.decisions
