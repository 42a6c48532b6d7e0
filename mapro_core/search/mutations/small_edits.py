"""The mutations of `paper` and the baselines: rival small edits (10), and rewordings for a first pool (3.1)."""

from collections.abc import Sequence
from dataclasses import replace

from mapro_core.models.cost import tokens_in
from mapro_core.search.advisers.mutator import Edit, ShownFault, reword, write_fixes
from mapro_core.search.context import Search
from mapro_core.search.mutations.briefing import case_for
from mapro_core.search.mutations.copying import CopyGuard
from mapro_core.search.mutations.guards import guarded, objection_to_rewrite
from mapro_core.search.mutations.proposal import Proposal, change, from_edits, objections_to, unchanged
from mapro_core.search.prompts.replacements import difference
from mapro_core.search.records import Blame, Candidate, Mutation

MOST_ADDED = 600  # characters: the paper's trust region keeps an edit small
PERSONS_BLAME_LASTS = 2  # rounds


def propose(
    search: Search, parent: Candidate, count: int, strategy: str, draw: int, copying: CopyGuard
) -> list[Proposal]:
    """The mutator sees the round's failing rollout, the metric's feedback on it, and the blames of this agent."""
    history, rows = search.history, search.task.train_rows
    latest = [blame for blame in history.blames if blame.round == search.round and blame.decision is None]
    own = [blame for blame in (*_by_person(search), *latest) if blame.agent == parent.agent]
    failures = [history.training[blame.trial].rollout for blame in latest[:1] if blame.trial is not None]
    told = " ".join(blame.text for blame in own) or "No blame falls on this agent."
    fault = ShownFault(told, [(rows[rollout.row], rollout) for rollout in failures if rollout.row in rows])
    case = replace(case_for(search, parent), faults=[fault] if own or failures else [])
    request = case.request("mutate_small", count, ("count", str(count)), ("strategy", strategy), draw=draw)

    def proposal(edits: Sequence[Edit]) -> Proposal:
        found = guarded(search, from_edits(history, "edit", [(parent, edits)]))
        added = found.changes[0].mutation.new
        found = found.stopped_by(
            objection_to_rewrite(history, found.changes, MOST_ADDED) or copying.objection(parent.text, added)
        )
        return replace(found, blame=own[0].id if own else None)

    fixes = write_fixes(search.services.client, request, range(1, count + 1), objections_to(proposal))
    if fixes.trouble:
        return [unchanged(parent, "edit", fixes.trouble)]
    return _without_twins([proposal(edits) for _, edits in sorted(fixes.edits.items())])


def variants(search: Search, parent: Candidate, count: int, draw: int) -> list[Proposal]:
    texts = reword(search.services.client, case_for(search, parent), count, tokens_in(parent.text), draw)
    mutations = (Mutation("variant", difference(parent.text, text)) for text in texts)
    proposals = [guarded(search, Proposal((change(search.history, parent, mutation),))) for mutation in mutations]
    return _without_twins(proposals) or [unchanged(parent, "variant", "the reply held no variant")]


def _by_person(search: Search) -> list[Blame]:
    recent = (blame for blame in search.history.blames if blame.round >= search.round - PERSONS_BLAME_LASTS)
    return [blame for blame in recent if blame.decision in search.steering.ids]


def _without_twins(proposals: Sequence[Proposal]) -> list[Proposal]:
    texts = [proposal.changes[0].text for proposal in proposals]
    return [
        proposal.stopped_by("it repeats an earlier mutation" if texts[place] in texts[:place] else None)
        for place, proposal in enumerate(proposals)
    ]
