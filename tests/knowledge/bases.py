"""Small knowledge bases, and workspaces with practice runs."""

from mapro_core.data.splits import split
from mapro_core.knowledge.export import to_yaml
from mapro_core.knowledge.file import read_shared
from mapro_core.knowledge.grouping import regrouped
from mapro_core.knowledge.lessons import lessons_of
from mapro_core.knowledge.records import Base, Harvest, Sighting, wording_of
from mapro_core.knowledge.sharing import absorb
from mapro_core.runs.samples import sample
from mapro_core.runs.setup import Model, Models, Setup
from mapro_core.search.task import Options


def seen(text, outcome="accepted", agent="critic", place="last", **fields):
    return {"text": text, "agent": agent, "place": place, "model": "openai:small", "outcome": outcome, **fields}


def harvest(*sightings, simulated=False, progress=1):
    fields = (seen(each) if isinstance(each, str) else each for each in sightings)
    return Harvest("reviews", simulated, progress, tuple(Sighting(i, **each) for i, each in enumerate(fields)))


def base_of(**harvests):
    return regrouped(Base(harvests=harvests))


def lesson(base, text):
    return lessons_of(base)[base.homes[wording_of(text)]]


def exported(base):
    return to_yaml(base, lessons_of(base))


def imported(base, *others):
    for other in others:
        base = absorb(base, read_shared("team.yaml", (other if isinstance(other, str) else exported(other)).encode()))
    return base


def practice_run(workspace, seed=0, review="none", rounds=2, name="review-verdict"):
    """A run that has worked until it ended or waits for a review."""
    found = sample(name)
    setup = Setup(found.source, found.metric, Models(Model("practice")), Options(seed=seed, rounds=rounds), 600)
    run = workspace.create(setup, split(found.rows), review=review)
    run.work()
    return run
