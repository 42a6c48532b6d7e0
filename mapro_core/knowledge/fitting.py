"""Which approved entries a new run gets, for which agents, and how much it should expect of each."""

import math
from collections.abc import Iterable, Iterator

from mapro_core.knowledge.evidence import Effect, Seen, pooled_effect
from mapro_core.knowledge.harvest import place_of
from mapro_core.knowledge.lessons import Lesson
from mapro_core.knowledge.meaning import Groups
from mapro_core.pipeline.graph import Pipeline
from mapro_core.pipeline.template import placeholders
from mapro_core.search.edits import sentences
from mapro_core.search.records import Estimate
from mapro_core.search.task import Refinement

# The chance that an effect carries over to an agent of the same name, and to one that only has the same place.
CARRIES_BY_NAME, CARRIES_BY_PLACE = 0.75, 0.5


def refinements_for(lessons: Iterable[Lesson], pipeline: Pipeline, simulated: bool) -> tuple[Refinement, ...]:
    """The most promising first. An entry comes once for each prior that its agents have."""
    free = [agent for agent in pipeline.agents if agent.prompt.strip() and not agent.locked]
    places = {agent.name: place_of(pipeline, agent.name) for agent in free}
    said = {agent.name: Groups({text: [text] for text in sentences(agent.prompt)}) for agent in free}
    found: dict[tuple[str, str, bool, Estimate | None], list[str]] = {}
    for lesson in lessons:
        entry = lesson.entry
        if entry.status != "approved":
            continue
        for name, effect, carries in _fits(entry.roles, lesson.seen_in(simulated), places):
            hurt = effect is not None and effect.verdict == "hurt"
            fillable = placeholders(entry.text) <= placeholders(pipeline.prompts[name])
            if entry.avoid or (fillable and not hurt and not said[name].nearest([entry.text])):
                prior = _prior(effect, carries) if effect and not entry.avoid else None
                found.setdefault((entry.id, entry.text, entry.avoid, prior), []).append(name)
    fitting = (Refinement(key, text, tuple(names), avoid, prior) for (key, text, avoid, prior), names in found.items())
    return tuple(sorted(fitting, key=lambda each: (-each.prior.mean if each.prior else 0.0, each.id)))


def _fits(
    roles: tuple[str, ...], seen: list[Seen], places: dict[str, str]
) -> Iterator[tuple[str, Effect | None, float]]:
    """The agents that `roles` names; else those it was seen with, by name or else by place; else all of them."""
    by_name = {name: [e for e in seen if e.sighting.agent.casefold() == name.casefold()] for name in places}
    by_place = {name: [e for e in seen if e.sighting.place == place] for name, place in places.items()}
    if roles:
        agents = [name for name, place in places.items() if name.casefold() in roles or place in roles]
    else:
        agents = [n for n in places if by_name[n]] or [n for n in places if by_place[n]] or list(places)
    for name in agents:
        own = pooled_effect(by_name[name])
        yield (name, own, CARRIES_BY_NAME) if own else (name, pooled_effect(by_place[name]), CARRIES_BY_PLACE)


def _prior(effect: Effect, carries: float) -> Estimate:
    """The mean and deviation of a mixture: the effect carries over, or it is nothing on the new task."""
    variance = effect.error**2 + effect.spread**2 + carries * (1 - carries) * effect.mean**2
    return Estimate(carries * effect.mean, math.sqrt(variance))
