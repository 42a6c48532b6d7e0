"""The checks that every kind of mutation must pass. Each objection is a reason in words."""

from collections.abc import Iterable
from difflib import SequenceMatcher

from mapro_core.pipeline.template import placeholders, protected
from mapro_core.search.context import Search
from mapro_core.search.history import History
from mapro_core.search.mutations.proposal import Change, Proposal
from mapro_core.search.prompts.replacements import wording
from mapro_core.search.prompts.structure import damage
from mapro_core.search.records import Mutation

NEARLY_THE_SAME = 0.95  # the share of characters that a rewording of a vetoed mutation has in common with it
MOST_TRIALS = 2
SHORT_PROMPT = 600  # characters: a prompt of a few sentences may be recast whole, with what was added to it
MOST_REMOVED = 0.5  # of a longer prompt


def objection_to_person(history: History, parent: int, text: str) -> str | None:
    """What would break the pipeline, whoever wrote it."""
    before = history.candidates[parent]
    if history.pipeline.agent(before.agent).locked:
        return "the agent is locked"
    if not text.strip():
        return "it leaves the prompt empty"
    had, has = placeholders(before.text), placeholders(text)
    if had - has:
        return f"it drops the placeholder {{{min(had - has)}}}"
    if has - had:
        return f"it invents the placeholder {{{min(has - had)}}}"
    tags_moved = any(before.text.count(tag) != text.count(tag) for tag in ("<keep>", "</keep>"))
    if tags_moved or protected(before.text) != protected(text):
        return "it changes protected text"
    return None


def guarded(search: Search, proposal: Proposal) -> Proposal:
    """With the first objection that any of its changes meets."""
    for change in () if proposal.stopped else proposal.changes:
        parent = change.parent
        proposal = proposal.stopped_by(
            ("it changes nothing" if change.text.split() == parent.text.split() else None)
            or objection_to_person(search.history, parent.id, change.text)
            or damage(parent.text, change.text)
            or _objection_to_vetoed(search, change)
        )
    is_repeat = not proposal.stopped and all(_was_tried(search.history, change) for change in proposal.changes)
    return proposal.stopped_by("it repeats an earlier mutation" if is_repeat else None)


def objection_to_rewrite(history: History, changes: Iterable[Change], most_added: int) -> str | None:
    """A person must be able to read a mutation, and to recognise their prompt after it."""
    for change in changes:
        own = history.candidates[history.roots[change.parent.id]].text
        kept = sum(len(line) for line in own.splitlines() if line.strip() in change.text)
        is_large = len(change.mutation.old) > MOST_REMOVED * len(own)
        if len(own) > SHORT_PROMPT and is_large and kept < (1 - MOST_REMOVED) * len(own):
            return "it rewrites most of the prompt"
        if len(change.mutation.new) > most_added:
            return f"it adds {len(change.mutation.new):,} characters, and the most is {most_added:,}"
    return None


def _objection_to_vetoed(search: Search, change: Change) -> str | None:
    history, agent = search.history, change.parent.agent
    for veto in search.steering.vetoes:
        vetoed = history.candidates[veto.candidate]
        if vetoed.agent == agent and vetoed.edit and _nearly_the_same(vetoed.edit, change.mutation):
            return "it repeats a vetoed mutation"
    banned = (
        t
        for t in _twins(history, change)
        if t not in search.steering.verdicts and not search.steering.permits(history, t)
    )
    return "it repeats a mutation that was turned down" if any(banned) else None


def _was_tried(history: History, change: Change) -> bool:
    """A mutation that did no harm gets a second trial on a later prompt, where another fault may no longer hide it."""
    twins = _twins(history, change)
    trials = [history.evidence[twin] for twin in twins if twin in history.evidence]
    on_this_prompt = any(history.candidates[twin].parent == change.parent.id for twin in twins)
    return on_this_prompt or len(trials) >= MOST_TRIALS or any(evidence.broken for evidence in trials)


def _twins(history: History, change: Change) -> list[int]:
    this = (change.parent.agent, wording(change.mutation.replacements))
    return [i for i, other in enumerate(history.changes) if other == this and not history.candidates[i].stopped]


def _nearly_the_same(first: Mutation, second: Mutation) -> bool:
    one, other = (" ".join(map("→".join, wording(mutation.replacements))) for mutation in (first, second))
    matcher = SequenceMatcher(None, one, other, autojunk=False)
    return matcher.quick_ratio() >= NEARLY_THE_SAME and matcher.ratio() >= NEARLY_THE_SAME
