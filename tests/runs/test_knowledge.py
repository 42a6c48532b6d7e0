from concurrent.futures import ThreadPoolExecutor

import pytest

from mapro_core.errors import InputError
from mapro_core.knowledge.harvest import changed_text
from mapro_core.knowledge.refinements import ranked
from mapro_core.runs.workspace import Workspace
from mapro_core.search.steering.decisions import Decision
from tests.knowledge.bases import base_of, exported, harvest, practice_run, take_in, undo

FILE = exported(base_of(r=harvest("Be brief.", "Be concise.", "Cite it.")))


@pytest.fixture
def workspace():
    return Workspace()


def total(base):
    return sum(len(refinement.seen) for refinement in base.refinements().values())


def first_addition(run):
    return next(i for i in run.waiting if changed_text(run.history, i) and not changed_text(run.history, i)[1])


def test_a_saved_card_seeds_the_next_run_for_review_and_its_result_flows_back(workspace):
    first, base = practice_run(workspace, review="all"), workspace.knowledge
    card = first.history.candidates[first_addition(first)]
    entry = base.save_from(first, card.id)
    second = practice_run(workspace, seed=1, review="all")
    assert first.setup.refinements == () and {each.id for each in second.setup.refinements} == {entry.id}
    [seeded] = [c for c in second.history.candidates if c.refinement == entry.id and c.agent == card.agent]
    assert seeded.id in second.waiting and seeded.text.endswith(entry.text)
    second.decide(Decision("veto", seeded.id, "too vague"))
    evidence = base.refinements()[entry.id].evidence(simulated=True)
    assert evidence.seeded >= 1 and evidence.vetoed == 1
    second.undo()
    assert base.refinements()[entry.id].evidence(simulated=True).vetoed == 0


def test_a_vetoed_card_is_saved_as_an_entry_to_avoid(workspace):
    run = practice_run(workspace, review="all")
    run.decide(Decision("veto", card := first_addition(run), "no"))
    assert workspace.knowledge.save_from(run, card).avoid


def test_a_branch_adds_nothing_that_it_inherits_and_a_deleted_run_takes_its_evidence(workspace):
    run, base = practice_run(workspace), workspace.knowledge
    before = total(base)
    assert any(refinement.evidence(simulated=True).effect for refinement in base.refinements().values())
    workspace.branch(run.id, 1)
    assert total(base) == before
    kept = ranked(base.refinements().values())[0].entry
    base.amend([kept], status="approved")
    workspace.delete(run.id)
    assert list(base.refinements()) == [kept.id] and total(base) == 0


def test_no_row_or_veto_reason_is_exported(workspace):
    run, base = practice_run(workspace, review="all"), workspace.knowledge
    quoted = run.splits.validation[0].inputs["input"]
    one, two, three = (run.history.candidates[i] for i in run.waiting[:3])
    run.decide(
        Decision("edit", one.id, f"{run.history.candidates[one.parent].text} For example: {quoted}"),
        Decision("edit", two.id, f"{run.history.candidates[two.parent].text} Mind the gap."),
        Decision("veto", three.id, "a secret reason"),
    )
    run.set_review("none")
    run.work()
    shared = base.export() + base.playbook()
    assert "Mind the gap." in shared
    private = [row.inputs["input"][:40] for row in run.rows.values()]
    assert not [text for text in (*private, "a secret reason") if text in shared]
    with pytest.raises(InputError, match="quotes a row"):
        base.save_from(run, next(c.id for c in run.history.candidates if quoted in c.text))


def test_every_act_can_be_undone_in_turn_from_another_process(workspace):
    base = workspace.knowledge

    def state():
        return {key: (str(refinement.entry), len(refinement.seen)) for key, refinement in base.refinements().items()}

    def entries():
        return [refinement.entry for refinement in ranked(base.refinements().values())]

    acts = [
        lambda: take_in(base, FILE),
        lambda: base.amend(entries()[:1], status="approved"),
        lambda: base.amend(entries()[:1], text="Use few words.", tags=("Style",)),
        lambda: base.carry_out(base.plan_merge(entries())),
        lambda: base.carry_out(base.plan_split(entries()[0], ["Be concise."])),
        lambda: base.write(text="Reply in JSON."),
        lambda: base.amend(entries(), status="retired"),
    ]
    states = []
    for act in acts:
        states.append(state())
        act()
        assert state() != states[-1]
    for earlier in reversed(states):
        undo(Workspace().knowledge)
        assert state() == earlier
    with pytest.raises(InputError, match="nothing to undo"):
        undo(base)


def test_an_undo_reaches_those_who_imported_the_act(workspace, tmp_path):
    ours, theirs = workspace.knowledge, Workspace(tmp_path / "other").knowledge
    ours.amend([ours.write(text="Be brief.")], status="retired")
    take_in(theirs, ours)
    undo(ours)
    assert [entry.status for entry in take_in(theirs, ours).changed] == ["approved"]


def test_a_stale_act_is_refused(workspace):
    base = workspace.knowledge
    entry = base.write(text="Be brief.")
    act = base.last_act()
    Workspace().knowledge.amend([entry], text="Use ten words.")
    with pytest.raises(InputError, match="changed elsewhere"):
        base.amend([entry], status="retired")
    with pytest.raises(InputError, match="another one"):
        base.plan_undo(act)
    with pytest.raises(InputError, match="has this text already"):
        base.write(text="use ten words")


def test_an_import_is_whole_or_nothing_and_a_second_one_is_no_act(workspace):
    base = workspace.knowledge
    with pytest.raises(InputError):
        take_in(base, FILE, "entries: 3")
    assert base.plan_import([("team.yaml", FILE.encode())])[1].mutations == 3 and not base.refinements()
    take_in(base, FILE)
    act = base.last_act()
    assert str(take_in(base, FILE)) == "Nothing new." and base.last_act() == act


def test_writers_at_once_lose_nothing(workspace):
    with ThreadPoolExecutor(4) as pool:
        list(pool.map(lambda i: Workspace().knowledge.write(text=f"Mention topic{i}."), range(12)))
    assert len(workspace.knowledge.refinements()) == 12
