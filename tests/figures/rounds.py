"""One round of the default method, written out step by step: two faults, and what was proposed for them."""

from dataclasses import replace

from mapro_core.execution.rollout import Rollout
from mapro_core.pipeline.graph import Agent, Pipeline
from mapro_core.search.history import History
from mapro_core.search.records import Blame, Candidate, Estimate, Evidence, Fault, Mutation, Selection, Tables, Trial
from mapro_core.search.steering.decisions import Steering
from mapro_core.search.steps import Blamed, Mutated, Selected, Surveyed, Tried

PIPELINE = Pipeline("p", (Agent("a", "Read.\nWrite."), Agent("b", "Decide.\nReply.")), (("a", "b"),), "b")
BRIEF, SENDS, READS, USELESS, STOPPED, BUNDLE = range(2, 8)
POOLS = {"a": (0, BUNDLE, BRIEF), "b": (1, READS)}
CHOSEN = (BUNDLE, READS)
COMBINED = Tables({"a": (0.2, 0.9, 0.5), "b": (0.6, 0.8)}, (((1.0, 1.0),) * 3,))
UNJUDGED = Tables({"a": (None,) * 3, "b": (None,) * 2}, (((None, None),) * 3,))
SELECTION = Selection(POOLS, UNJUDGED, COMBINED, CHOSEN, measured=COMBINED)
WORKED = Evidence(True, ("x", "y"), ("x", "y"), ("z",))


def trials(prompts, **scores):
    return tuple(Trial(prompts, "train", Rollout(row, (), "", score)) for row, score in scores.items())


def mutation(number, agent, text, kind="rule", **fields):
    return Candidate(number, agent, text, "mutator", 1, PIPELINE.names.index(agent), Mutation(kind), **fields)


PROPOSING = [
    Surveyed(trials=trials((0, 1), z=1)),
    Surveyed(round=1, trials=trials((0, 1), w=0, x=0, y=0)),
    Blamed(
        round=1,
        faults=(Fault(0, "It rambles.", "a", ("w",), 1, accuser="b"), Fault(1, "It hedges.", "b", ("x", "y"), 1)),
        blames=(Blame(0, "a", "b", "It rambles.", None, 1, fault=0), Blame(1, "b", None, "It hedges.", 2, 1, fault=1)),
    ),
    Mutated(
        round=1,
        pools={"a": (0, BRIEF, SENDS), "b": (1, READS, USELESS)},
        candidates=(
            mutation(BRIEF, "a", "Read.\nBe brief.\nWrite.", fault=0),
            mutation(SENDS, "a", "Read.\nWrite.\nEnd with a verdict.", "pair", fault=1, pair=SENDS),
            mutation(READS, "b", "Decide.\nCopy the verdict.\nReply.", "pair", fault=1, pair=SENDS),
            replace(
                mutation(USELESS, "b", "Decide.\nReply.\nSmile.", "refinement"), origin="knowledge", refinement="e"
            ),
            Candidate(STOPPED, "a", "Read.\nWrite.", "mutator", 1, 0, stopped="the reply was cut off"),
        ),
    ),
]
TRIED = Tried(
    round=1,
    pools=POOLS,
    candidates=(Candidate(BUNDLE, "a", "Read.\nBe brief.\nWrite.\nEnd with a verdict.", "bundle", 1, 0, parts=(2, 3)),),
    trials=trials(CHOSEN, w=1, x=1, y=1),
    evidence={
        BRIEF: Evidence(True, ("w",), ("w",)),
        SENDS: WORKED,
        READS: WORKED,
        USELESS: Evidence(False, ("x",), ()),
    },
    effects={READS: Estimate(0.12, 0.04)},
)
ASKING = [*PROPOSING, TRIED, Selected(round=1, selection=SELECTION, asks=(BRIEF, SENDS, READS))]
ADOPTING = [*ASKING, Selected(round=1, selection=SELECTION, incumbent=CHOSEN)]


def after(steps):
    return History(PIPELINE, steps)


def steered(*decisions, review="adopted"):
    return Steering(review, tuple(replace(decision, id=number) for number, decision in enumerate(decisions, 1)))
