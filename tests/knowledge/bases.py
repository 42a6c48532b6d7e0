"""Small knowledge bases, and workspaces with practice runs."""

from mapro_core.data.splits import split
from mapro_core.knowledge.curating import write
from mapro_core.knowledge.export import to_yaml
from mapro_core.knowledge.file import read_shared
from mapro_core.knowledge.records import Base, Entry, Harvest, Sighting
from mapro_core.knowledge.refinements import holder_of, refinements_of
from mapro_core.knowledge.sharing import absorb
from mapro_core.runs.samples import sample
from mapro_core.runs.setup import Model, Models, Setup
from mapro_core.search.task import Options

BRIEF = "Be brief."
WORDINGS = [BRIEF, "Be concise.", "Keep it short.", "Do not be verbose.", "Fasse dich kurz."]


def seen(text, outcome="accepted", agent="critic", place="last", **fields):
    if text in WORDINGS:
        fields = {"name": "long reply -> be brief", "general": True} | fields
    return {"text": text, "agent": agent, "place": place, "model": "openai:small", "outcome": outcome, **fields}


def harvest(*sightings, simulated=False, progress=1):
    fields = (seen(each) if isinstance(each, str) else each for each in sightings)
    return Harvest("reviews", simulated, progress, tuple(Sighting(i, **each) for i, each in enumerate(fields)))


def base_of(**harvests):
    return Base(harvests=harvests)


def refinement(base, text):
    return holder_of(text, refinements_of(base).values())


def written(base, text, **fields):
    return write(base, refinements_of(base), Entry("", text, **fields))


def take_in(knowledge, *files):
    """Import these texts, or the exports of these knowledge bases."""
    texts = (file if isinstance(file, str) else file.export() for file in files)
    plan, news = knowledge.plan_import([("team.yaml", text.encode()) for text in texts])
    knowledge.carry_out(plan)
    return news


def undo(knowledge):
    knowledge.carry_out(knowledge.plan_undo())


def exported(base):
    return to_yaml(base, refinements_of(base))


def imported(base, *others):
    for other in others:
        base = absorb(base, read_shared("team.yaml", (other if isinstance(other, str) else exported(other)).encode()))
    return base


def practice_run(workspace, seed=0, review="none", rounds=2, name="review-verdict", shares=(50, 25, 25)):
    """A run that has worked until it ended or waits for a review."""
    found = sample(name)
    setup = Setup(found.source, found.metric, Models(Model("practice")), Options(seed=seed, rounds=rounds), 600)
    run = workspace.create(setup, split(found.rows, shares), review=review)
    run.work()
    return run
