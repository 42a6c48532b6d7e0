import pytest

from mapro_core.errors import InputError
from mapro_core.knowledge.harvest import changed_text
from mapro_core.knowledge.refinements import holder_of
from mapro_core.runs.workspace import Workspace
from mapro_core.search.fitted_refinements import objection_to_ruled_out
from mapro_core.search.steering.decisions import Decision
from tests.knowledge.bases import base_of, exported, harvest, practice_run, seen, take_in, undo
from tests.knowledge.test_workspaces import PIPELINE, state_of

LABEL, WORD, QUOTE = (
    "Reply with the label and nothing else.",
    "Answer with one word.",
    "Quote the words that decide it.",
)
NAMED = {"agent": "labeller", "name": "extra words -> label only", "general": True}
EVIDENCE = exported(
    base_of(r=harvest(*(seen(text, **NAMED) for text in (LABEL, LABEL, WORD)), seen(QUOTE, place="middle")))
)


@pytest.fixture
def team(tmp_path):
    bases = [Workspace(tmp_path / name).knowledge for name in "ab"]
    for base in bases:
        take_in(base, EVIDENCE)
    return bases


def entry(base, text):
    return holder_of(text, base.refinements().values()).entry


def offered(base):
    return {each.text: each.agents for each in base.refinements_for(PIPELINE, False) if each.is_advice}


def test_an_undone_approval_is_withdrawn_everywhere_and_no_old_file_brings_it_back(team):
    ours, theirs = team
    ours.amend([entry(ours, LABEL)], "approved")
    ours.write(text="Always answer in French.")
    first = ours.export()
    take_in(theirs, first)
    stale = theirs.export()
    assert [(change.text, change.after) for change in ours.plan_undo().changes] == [
        ("Always answer in French.", "not used")
    ]
    undo(ours)
    undo(ours)
    assert str(take_in(theirs, ours)) == "Changed entries: 2."
    take_in(ours, theirs, stale, first)
    assert offered(ours) == offered(theirs) == {} and not ours.conflicts() and state_of(ours) == state_of(theirs)
    theirs.amend([entry(theirs, LABEL)], "approved")
    take_in(ours, theirs)
    assert offered(ours) == {LABEL: ("labeller",)}


@pytest.mark.parametrize("status", ["suggested", "retired", "approved"])
@pytest.mark.parametrize("order", [1, -1])
def test_a_merge_keeps_an_approved_text_on_its_agents_or_shows_what_goes(team, status, order):
    base = team[0]
    base.amend([entry(base, LABEL)], "approved")
    base.amend([entry(base, QUOTE)], status, roles=("middle",))
    plan = base.plan_merge([entry(base, LABEL), entry(base, QUOTE)][::order])
    base.carry_out(plan)
    if (status, order) == ("approved", -1):
        assert offered(base) == {QUOTE: ("critic",)}
        assert [(change.text, change.after) for change in plan.changes] == [(LABEL, "not used")]
    else:
        assert offered(base) == {LABEL: ("labeller",)}
    assert [len(refinement.seen) for refinement in base.refinements().values()] == [4]


def test_a_split_leaves_the_approved_text_and_takes_every_mutation_of_the_wording(team):
    base = team[0]
    base.amend([entry(base, LABEL)], "approved")
    take_in(base, exported(base_of(later=harvest(seen(WORD, seeded_by=entry(base, LABEL).id)))))
    with pytest.raises(InputError, match="keeps its own text"):
        base.plan_split(entry(base, LABEL), [LABEL])
    base.carry_out(base.plan_split(entry(base, LABEL), [WORD]))
    assert offered(base) == {LABEL: ("labeller",)} and entry(base, WORD).status == "suggested"
    assert [base.find(entry(base, text).id).wordings for text in (LABEL, WORD)] == [{LABEL: 2}, {WORD: 2}]


@pytest.mark.parametrize("take_theirs", [False, True])
def test_an_import_takes_no_evidence_from_an_entry_of_ours_without_asking(team, take_theirs):
    ours, theirs = team
    ours.carry_out(ours.plan_merge([ours.write(text="Give only the label."), entry(ours, LABEL)]))
    theirs.amend([entry(theirs, LABEL)], "approved")
    before = [state_of(base) for base in team]
    take_in(ours, theirs)
    take_in(theirs, ours)
    assert [state_of(base) for base in team] == before and ours.conflicts() and theirs.conflicts()
    while theirs.conflicts():
        theirs.carry_out(theirs.plan_settle(theirs.conflicts()[0][0].id, take_theirs))
    take_in(ours, theirs)
    assert state_of(ours) == state_of(theirs) and not ours.conflicts()
    assert list(offered(ours)) == ["Give only the label." if take_theirs else LABEL]


def test_a_colleagues_retirement_does_not_overrule_an_approval_that_they_never_saw(team):
    ours, theirs = team
    for status in ("approved", "retired"):
        theirs.amend([entry(theirs, LABEL)], status)
    ours.amend([entry(ours, LABEL)], "approved")
    assert str(take_in(ours, theirs)) == "Conflicts: 1." and LABEL in offered(ours)


def test_two_entries_reworded_to_the_same_text_become_one(team):
    for base, text in zip(team, (LABEL, QUOTE), strict=True):
        base.amend([entry(base, text)], "approved", text="Be exact.")
    take_in(team[0], team[1])
    take_in(team[1], team[0])
    assert state_of(team[0]) == state_of(team[1]) and [len(each.seen) for each in team[0].refinements().values()] == [4]


def test_a_plan_is_refused_once_it_would_do_more_than_it_showed(team):
    ours, theirs = team
    theirs.amend([entry(theirs, LABEL)], "approved")
    plan, _ = ours.plan_import([("b.yaml", theirs.export().encode())])
    take_in(ours, exported(base_of(later=harvest(seen(LABEL, agent="reader", place="first")))))
    with pytest.raises(InputError, match="changed elsewhere"):
        ours.carry_out(plan)
    assert offered(ours) == {}


def test_saving_a_vetoed_card_leaves_the_approved_entry_that_had_its_wording():
    workspace = Workspace()
    run, base = practice_run(workspace, review="all"), workspace.knowledge
    old = base.save_from(run, card := next(i for i in run.waiting if not changed_text(run.history, i)[1]))
    run.decide(Decision("veto", card, "a duplicate"))
    with pytest.raises(InputError, match="has this text already"):
        base.save_from(run, card)
    base.amend([old], text="Say it plainly.")
    [before] = base.refinements_for(run.pipeline, True)
    assert base.save_from(run, card).headline == f"Avoid: {old.text}"
    [after] = (each for each in base.refinements_for(run.pipeline, True) if each.is_advice)
    assert (after.id, after.text, after.agents) == (before.id, before.text, before.agents)


def test_a_retired_text_is_in_no_new_run_or_branch_whoever_writes_it():
    workspace = Workspace()
    base, french = workspace.knowledge, workspace.knowledge.write(text="Always answer in French.")
    first = practice_run(workspace, rounds=1)
    added = [c for c in first.history.candidates if c.edit and not c.stopped]
    assert {c.origin for c in added} == {"mutator", "knowledge"}
    texts = [changed_text(first.history, c.id)[0] for c in added]
    base.amend([refinement.entry for refinement in base.refinements().values()], "retired")
    assert base.entry(french.id).status == "retired"
    branch = workspace.branch(first.id, 0)
    branch.work()
    for run in (branch, practice_run(workspace, rounds=1)):
        tried = [c for c in run.history.candidates if c.edit and not c.stopped]
        assert tried and not [text for text in texts for c in tried if text in c.text]


@pytest.mark.parametrize("review", ["all", "adopted"])
@pytest.mark.parametrize("act", ["retire", "undo"])
def test_a_branch_drops_an_undecided_mutation_whose_entry_has_gone(review, act):
    workspace = Workspace()
    base = workspace.knowledge
    practice_run(workspace, rounds=1)
    refinements = [each.entry for each in base.refinements().values() if each.evidence(True).adopted]
    base.amend(refinements, "approved")
    first = practice_run(workspace, review=review)
    seeded = {i for i in first.waiting if first.history.candidates[i].refinement}
    assert seeded and seeded <= set(workspace.branch(first.id).waiting)
    base.amend([base.entry(each.id) for each in refinements], "retired") if act == "retire" else undo(base)
    branch = workspace.branch(first.id)
    assert not seeded & set(branch.waiting) and seeded <= set(first.waiting)
    branch.set_review("none")
    branch.work()
    assert branch.history.finished and not seeded & set(branch.champion.mutations)


def test_a_branch_keeps_what_was_adopted_before_its_entry_was_retired():
    workspace = Workspace()
    first, base = practice_run(workspace, rounds=1), workspace.knowledge
    base.amend([refinement.entry for refinement in base.refinements().values()], "retired")
    assert first.champion.mutations and workspace.branch(first.id).champion.mutations == first.champion.mutations


def test_a_wording_that_joins_a_retired_entry_later_is_kept_out_too(team):
    base, later = team[0], "Give the bare label."
    base.amend([entry(base, LABEL)], "retired")
    plan, _ = base.plan_import([("b.yaml", exported(base_of(s=harvest(seen(later, **NAMED)))).encode())])
    assert [(change.text, change.after) for change in plan.changes] == [(later, "kept out of every prompt")]
    base.carry_out(plan)
    assert objection_to_ruled_out(base.refinements_for(PIPELINE, False), "labeller", "Work.", f"Work. {later}")


def test_deleting_a_run_does_not_send_its_approved_entries_to_every_agent():
    workspace = Workspace()
    run, base = practice_run(workspace, rounds=1), workspace.knowledge
    base.amend([refinement.entry for refinement in base.refinements().values()], "approved")
    pipeline = run.pipeline

    def agents():
        return {each.text: each.agents for each in base.refinements_for(pipeline, False)}

    before = agents()
    workspace.delete(run.id)
    assert any(len(names) == 1 for names in before.values()) and agents() == before


def test_undoing_the_import_of_a_typed_file_travels_and_the_file_can_be_imported_again(team):
    (ours, theirs), typed = team, "entries:\n  - text: Always answer in French.\n"
    take_in(ours, typed)
    take_in(theirs, ours)
    stale = theirs.export()
    undo(ours)
    take_in(ours, stale)
    take_in(theirs, ours)
    assert offered(ours) == offered(theirs) == {}
    take_in(ours, typed)
    take_in(theirs, ours)
    assert list(offered(ours)) == list(offered(theirs)) == ["Always answer in French."]
    assert str(take_in(ours, typed)) == "Nothing new."
