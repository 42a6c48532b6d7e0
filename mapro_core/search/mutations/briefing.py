"""What the mutator is told about an agent, whatever kind of mutation it is asked for."""

from mapro_core.search.advisers.mutator import MutationCase
from mapro_core.search.context import Search
from mapro_core.search.faults import fails
from mapro_core.search.history import History
from mapro_core.search.mutations.copying import CopyGuard
from mapro_core.search.records import Candidate, Mutation
from mapro_core.search.steps import Blamed, Mutated

MOST_LISTED = 8  # vetoes, or refinements of a kind


def case_for(search: Search, parent: Candidate) -> MutationCase:
    """The parent's prompt and its neighbours', and what people have turned down for each."""
    pipeline, name = search.task.pipeline, parent.agent
    prompts = {other: search.current(other).text for other in (*pipeline.parents(name), *pipeline.children(name))}
    prompts[name] = parent.text
    vetoes = {agent: _vetoes(search, agent) for agent in prompts}
    return MutationCase(pipeline, prompts, name, vetoes=vetoes, model=search.services.roster.model_name(name))


def _vetoes(search: Search, agent: str) -> list[tuple[str, str]]:
    return [
        (in_words(refusal.change), decision.text)
        for refusal, decision in search.steering.refusals(search.history)
        if refusal.agent == agent and refusal.change.kind not in ("examples", "model")
    ][-MOST_LISTED:]


def in_words(mutation: Mutation) -> str:
    if mutation.old and mutation.new:
        return f"replace “{mutation.old}” with “{mutation.new}”"
    return f"add “{mutation.new}”" if mutation.new else f"delete “{mutation.old}”"


def how_it_went(search: Search, candidate: Candidate) -> str:
    """One earlier mutation and its fate, for an adviser."""
    history = search.history
    what = in_words(candidate.edit) if candidate.edit else "an edit"
    if candidate.faults and candidate.id in history.held(history.incumbent):
        what = "the recast that is now in the prompt"
    if candidate.stopped:
        return f"{what}: refused, because {candidate.stopped}"
    if search.steering.status(history, candidate.id) == "edited":
        return f"{what}: a person rewrote it, and their version took its place"
    if candidate.decision is not None and candidate.decision not in search.steering.ids:
        return f"{what}: taken back by the person who wrote it"
    if not search.steering.permits(history, candidate.id):
        return f"{what}: vetoed"
    fate = "kept" if candidate.id in history.held(history.incumbent) else "dropped"
    evidence = history.evidence.get(candidate.id)
    record = evidence.counts if evidence else "not tried"
    if evidence and evidence.unexplained:
        record += f", {len(evidence.unexplained)} broke with other mutations in place"
    return f"{what}: {record}, {fate}{_with_it(history, candidate)}"


def _with_it(history: History, candidate: Candidate) -> str:
    """What was written on a row that the mutation did not fix, which may show a second cause behind the first."""
    evidence = history.evidence.get(candidate.id)
    if not evidence or evidence.worked:
        return ""
    for trial in history.training.values():
        rollout = trial.rollout
        if rollout.row in evidence.failing and fails(trial) and candidate.id in history.held(trial.prompts):
            shown = (turn for turn in rollout.turns if turn.used(candidate.agent) or turn is rollout.turns[-1])
            return "; with it, " + " and ".join(f"{turn.agent} wrote “{turn.transcript}”" for turn in shown)
    return ""


def copy_guard(search: Search, also_shown: tuple[str, ...] = ()) -> CopyGuard:
    """The mutator can copy a row that it never saw, by way of the blamer's words, so both count."""
    history, rows = search.history, search.task.train_rows
    shown = [row for event in history.events(Blamed) for row in (*event.shown, *event.read)]
    shown += [row for event in history.events(Mutated) for row in event.shown]
    shown += [trial.rollout.row for trial in history.training.values()]
    seen = (rows[row] for row in dict.fromkeys((*also_shown, *shown)) if row in rows)
    return CopyGuard(seen, search.task.splits.train)
