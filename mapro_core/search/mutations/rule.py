"""A rule: the mutator's fix for one fault, in the blamed agent's prompt."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, replace

from mapro_core.models.calls import Request
from mapro_core.search.advisers.mutator import Edit, MutationCase, NamedEdit, ShownFault, write_fixes
from mapro_core.search.advisers.sheet import Section, instruction
from mapro_core.search.context import Search
from mapro_core.search.faults import answers_to, fails, standing_trials
from mapro_core.search.fitted_refinements import FittedRefinement
from mapro_core.search.likeness import most_like, texts_of
from mapro_core.search.mutations import pair, refinement
from mapro_core.search.mutations.briefing import MOST_LISTED, case_for, how_it_went
from mapro_core.search.mutations.copying import CopyGuard
from mapro_core.search.mutations.guards import guarded, objection_to_rewrite
from mapro_core.search.mutations.proposal import Proposal, from_edits, unchanged
from mapro_core.search.records import Fault
from mapro_core.search.refinement_names import parsed, stems, tidy_name

MOST_ADDED = 2400  # characters: a section with a few examples
ROWS_PER_FAULT = 2  # The blamer has read them all and said what they share, so these only make its words concrete.
PASSING_ROWS = 6
EARLIER_TRIES = 3
MOST_OF_A_NAME = 2  # fixes in one reply: a mutator that gives more the same name is not telling fixes apart


@dataclass(frozen=True)
class Order:
    """One call to the mutator, and the rows and refinements that it shows."""

    agent: str
    faults: Sequence[Fault]
    request: Request
    shown: tuple[str, ...]
    refinements: Sequence[FittedRefinement]


def orders_by_size(
    search: Search,
    agent: str,
    faults: Sequence[Fault],
    job: str = "mutate",
    rows_per_fault: int = ROWS_PER_FAULT,
    more: Sequence[Section] = (),
) -> Iterator[Order]:
    """The whole request, then smaller ones in case it does not fit: fewer rows, prompts, and then faults."""
    history, rows, trials = search.history, search.task.train_rows, standing_trials(search.history)
    failing = {row: trial.rollout for row, trial in trials.items() if fails(trial)}
    passing = {row: rows[row] for row in trials if row not in failing and row in rows}
    edited = (agent, *search.task.pipeline.parents(agent)) if job == "recast" else (agent,)
    base = replace(
        case_for(search, search.current(agent)),
        refinements=refinement.for_the_mutator(search, edited, faults)[: max(MOST_LISTED, len(faults))],
        avoid=[each.text for each in search.task.refinements if each.avoid and agent in each.agents][:MOST_LISTED],
    )
    of_faults = [texts_of(rows, (row for row in fault.rows if row in rows)) for fault in faults]
    alike = most_like(of_faults, passing, PASSING_ROWS)

    def order(
        case: MutationCase, per_fault: int, passed: Sequence[str] = (), faults: Sequence[Fault] = faults
    ) -> Order:
        shown, told = list(passed), []
        for fault in faults:
            # A row is kept back where there is one, so that trying can tell a rule from a patch for what was shown.
            examples = [row for row in fault.rows if row in failing][: min(per_fault, max(1, len(fault.rows) - 1))]
            tried = [
                how_it_went(search, earlier)
                for earlier in answers_to(history, fault)[-EARLIER_TRIES:]
                if not earlier.faults
            ]
            told.append(ShownFault(fault.text, [(rows[row], failing[row]) for row in examples], fault.accuser, tried))
            shown += examples
        case = replace(case, faults=told, passed=[rows[row] for row in passed])
        request = case.request(job, len(faults), *more, draw=search.round)
        return Order(agent, faults, request, tuple(shown), case.refinements)

    alone = replace(base, prompts={agent: base.prompts[agent]})
    yield order(base, rows_per_fault, alike)
    yield order(base, 1)
    for count in range(len(faults), 0, -1):
        yield order(alone, 1, (), faults[:count])
    yield order(replace(alone, refinements=()), 0, (), faults[:1])


def propose(search: Search, order: Order, copying: CopyGuard) -> list[Proposal]:
    def proposals(fixes: Mapping[int, Sequence[Edit]]) -> dict[int, Proposal]:
        found: dict[int, Proposal] = {}
        for number, edits in fixes.items():
            proposal = guarded_edits(search, order.agent, edits, copying, MOST_ADDED)
            found[number] = proposal.stopped_by(_objection_to_overlap(proposal, found))
        return found

    def objections(fixes: Mapping[int, Sequence[Edit]]) -> dict[int, str]:
        return {number: proposal.stopped for number, proposal in proposals(fixes).items() if proposal.stopped}

    fixes = write_fixes(search.services.client, order.request, range(1, len(order.faults) + 1), objections)
    if fixes.trouble:
        return [unchanged(search.current(order.agent), "rule", fixes.trouble)]
    blames = {blame.fault: blame.id for blame in search.history.blames}
    written, names = [], [_naming(edits).lesson for edits in fixes.edits.values()]
    for number, proposal in sorted(proposals(fixes.edits).items()):
        fault, naming = order.faults[number - 1], _naming(fixes.edits[number])
        if names.count(naming.lesson) <= MOST_OF_A_NAME and not _is_the_example(naming, fault):
            proposal = _named(proposal, naming, order.refinements)
        written.append(replace(proposal, fault=fault.id, blame=blames.get(fault.id)))
    return written


def guarded_edits(search: Search, agent: str, edits: Sequence[Edit], copying: CopyGuard, most_added: int) -> Proposal:
    if all(edit.agent in ("", agent) for edit in edits):
        proposal = from_edits(search.history, "rule", [(search.current(agent), edits)])
    else:
        proposal = pair.propose(search, agent, edits)
    proposal = guarded(search, proposal).stopped_by(objection_to_rewrite(search.history, proposal.changes, most_added))
    for change in proposal.changes:
        proposal = proposal.stopped_by(copying.objection(change.parent.text, change.mutation.new))
    return proposal


def _naming(edits: Sequence[NamedEdit]) -> NamedEdit:
    return next((edit for edit in edits if edit.lesson), edits[0])


def _is_the_example(naming: NamedEdit, fault: Fault) -> bool:
    """A weak model copies the name of a rule from its instruction, whatever the fault."""
    name = tidy_name(naming.lesson)
    is_copied = bool(name) and name in instruction("mutate")
    return is_copied and not naming.general and not parsed(name).case & stems(fault.text)


def _named(proposal: Proposal, naming: NamedEdit, shown: Sequence[FittedRefinement]) -> Proposal:
    """A fix that bears the name of a refinement that the mutator was shown is that one, adapted."""
    name = tidy_name(naming.lesson)
    repeated = next((each.id for each in shown if each.name in (name, naming.lesson.strip())), None)
    return replace(proposal, lesson=name, general=naming.general, refinement=repeated)


def _objection_to_overlap(proposal: Proposal, others: Mapping[int, Proposal]) -> str | None:
    """Two fixes that replace the same words could never both be kept."""
    for number, other in others.items():
        for ours in proposal.changes:
            theirs = (change for change in other.changes if change.parent == ours.parent and not other.stopped)
            for change in theirs:
                if change.text == ours.text:
                    return f"it repeats fix {number}"
                pairs = ((a, b) for a in ours.mutation.replacements for b in change.mutation.replacements)
                if any(a.start < b.end and b.start < a.end for a, b in pairs):
                    return f"it changes the same words as fix {number}"
    return None
