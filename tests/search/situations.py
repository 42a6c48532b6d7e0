"""A search in a state that is set by hand, for rules that a whole run seldom meets."""

from mapro_core.execution.rollout import Rollout, Turn
from mapro_core.models.cost import Bill
from mapro_core.runs.services.funds import funds
from mapro_core.search.context import Search
from mapro_core.search.methods.catalog import METHODS
from mapro_core.search.prompts.replacements import Replacement
from mapro_core.search.records import Candidate, Evidence, Mutation, Trial
from mapro_core.search.spending import Budget
from tests.search.scripted import NOBODY

WORKED = Evidence(True, failing=("a", "b"), fixed=("a", "b"), passing=("c", "d"), aim=("a", "b"), share=0.2)
DID_NOTHING = Evidence(False, failing=("a", "b"), fixed=())


def search_of(world, stage="select", steering=NOBODY, round=None):
    """It works on the world's own history, and not on a draft."""
    history = world.history
    left = funds(world.caps, history.steps[-1] if history.steps else None)
    budget = Budget(world.task, history, world.services.roster, left, Bill())
    round = history.round if round is None else round
    return Search(
        world.task, METHODS[world.task.options.method], history, steering, world.services, budget, round, stage
    )


def appending(parent, line, kind="rule"):
    return Mutation(kind, (Replacement(len(parent.text), "", f"\n{line}"),))


def add_rule(history, line, evidence=None, parent=1, origin="mutator", **fields):
    """A mutation that adds a line to the parent, which by default is the router's starting prompt."""
    base, number = history.candidates[parent], len(history.candidates)
    edit = appending(base, line)
    history.add_candidate(
        Candidate(number, base.agent, f"{base.text}\n{line}", origin, parent=parent, edit=edit, **fields)
    )
    if evidence:
        history.evidence[number] = evidence
    return number


def add_scores(world, prompts, scores, split="train", first=0, agents=("reader", "router"), output="", **fields):
    """Rollouts with these scores on the split's rows, from the `first` on. Returns the rows' ids."""
    rows = [row.id for row in getattr(world.task.splits, split)[first:][: len(scores)]]
    for row, score in zip(rows, scores, strict=True):
        turns = tuple(Turn(agent, f"Input {row}", output) for agent in agents)
        world.history.add_trial(Trial(prompts, split, Rollout(row, turns, output, score, **fields)))
    return tuple(rows)
