"""Which approved entries a new run gets, for which agents, and how much it should expect of each."""

import math
from collections.abc import Iterable, Iterator, Mapping, Sequence

from mapro_core.knowledge.evidence import Seen, pooled, pooled_effect
from mapro_core.knowledge.harvest import place_of
from mapro_core.knowledge.lessons import Lesson
from mapro_core.knowledge.meaning import Groups
from mapro_core.knowledge.sentences import sentences
from mapro_core.pipeline.graph import Pipeline
from mapro_core.pipeline.template import placeholders
from mapro_core.search.records import Estimate
from mapro_core.search.task import Refinement

TYPICAL_EFFECT = 0.04  # the deviation of edits' effects on the score, before anything is known of them
USUAL_ADOPTION = 0.2  # one of a pool of five is selected
ADOPTION_TELLS = 0.5  # the correlation between an edit's effect and its being adopted
ALREADY_SAID = 0.85  # how like the entry a sentence of the prompt must be, for the entry to add nothing
OTHER_NAME = 0.5  # the share of an effect expected to carry over to an agent that only has the same place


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
        for name, seen, share in _fits(entry.roles, lesson.seen_in(simulated), places):
            hurt = (effect := pooled_effect(seen)) is not None and effect.verdict == "hurt"
            fillable = placeholders(entry.text) <= placeholders(pipeline.prompts[name])
            if entry.avoid or (fillable and not hurt and not said[name].nearest([entry.text], ALREADY_SAID)):
                prior = None if entry.avoid else prior_from(seen, share)
                found.setdefault((entry.id, entry.text, entry.avoid, prior), []).append(name)
    fitting = (Refinement(key, text, tuple(names), avoid, prior) for (key, text, avoid, prior), names in found.items())
    return tuple(sorted(fitting, key=lambda each: (-each.prior.mean if each.prior else 0.0, each.id)))


def most_promising(lessons: Iterable[Lesson], simulated: bool) -> list[Lesson]:
    def promise(lesson: Lesson) -> float:
        prior = prior_from(lesson.seen_in(simulated))
        return prior.mean * (-1 if lesson.entry.avoid else 1) if prior else 0.0

    return sorted(lessons, key=promise, reverse=True)


def prior_from(seen: Sequence[Seen], share: float = 1.0) -> Estimate | None:
    """The effect to expect, from how it measured, was judged and was adopted. Thin evidence counts for little."""
    readings = []
    if effect := pooled_effect(seen):
        readings.append((effect.mean, effect.error**2))
    if judged := pooled((each, each.sighting.judged) for each in seen):
        readings.append((TYPICAL_EFFECT * judged.mean, (TYPICAL_EFFECT * judged.error) ** 2))
    # A seeded edit is adopted partly because of its prior, so counting that would feed the prior on itself.
    # A judged one is adopted mostly for that judgement, which has been counted.
    decided = [s.outcome for _, _, s in seen if not (s.seeded_by or s.judged or s.deleted or s.outcome == "pending")]
    if decided:
        scale = TYPICAL_EFFECT / ADOPTION_TELLS
        surplus = decided.count("adopted") / len(decided) - USUAL_ADOPTION
        mean = scale * surplus / math.sqrt(USUAL_ADOPTION * (1 - USUAL_ADOPTION))
        readings.append((mean, scale**2 * (1 - ADOPTION_TELLS**2) / len(decided)))
    if not readings:
        return None
    precision = TYPICAL_EFFECT**-2 + sum(1 / variance for _, variance in readings)
    mean = sum(reading / variance for reading, variance in readings) / precision
    return Estimate(share * mean, math.sqrt(share**2 / precision + (1 - share**2) * TYPICAL_EFFECT**2))


def _fits(
    roles: tuple[str, ...], seen: list[Seen], places: Mapping[str, str]
) -> Iterator[tuple[str, list[Seen], float]]:
    """The agents that `roles` names; else those it was seen with, by name or else by place; else all of them."""
    by_name = {name: [e for e in seen if e.sighting.agent.casefold() == name.casefold()] for name in places}
    by_place = {name: [e for e in seen if e.sighting.place == place] for name, place in places.items()}
    if roles:
        agents = [name for name, place in places.items() if name.casefold() in roles or place in roles]
    else:
        agents = [n for n in places if by_name[n]] or [n for n in places if by_place[n]] or list(places)
    return ((name, by_name[name], 1.0) if by_name[name] else (name, by_place[name], OTHER_NAME) for name in agents)
