"""Which entries a new run gets, for which agents, and how much it should expect of each."""

import math
from collections.abc import Iterable, Mapping, Sequence

from mapro_core.knowledge.evidence import Seen, pooled, pooled_effect
from mapro_core.knowledge.harvest import place_of
from mapro_core.knowledge.records import Place, one_line, wording_of
from mapro_core.knowledge.refinements import Refinement
from mapro_core.pipeline.graph import Pipeline
from mapro_core.pipeline.template import placeholders
from mapro_core.search.fitted_refinements import FittedRefinement, states
from mapro_core.search.records import Estimate

TYPICAL_EFFECT = 0.04  # the deviation of edits' effects on the score, before anything is known of them
USUAL_ADOPTION = 0.2  # one of a pool of five is selected
ADOPTION_TELLS = 0.5  # the correlation between an edit's effect and its being adopted
OTHER_NAME = 0.5  # the share of an effect expected to carry over to an agent that it was never tried on
MOST_NAMES = 5


def refinements_for(
    refinements: Iterable[Refinement], pipeline: Pipeline, simulated: bool
) -> tuple[FittedRefinement, ...]:
    """The approved entries that fit, the most promising first, and then the retired ones, which are ruled out."""
    free = [agent.name for agent in pipeline.agents if agent.prompt.strip() and not agent.locked]
    places = {name: place_of(pipeline, name) for name in free}
    refinements = sorted(refinements, key=lambda refinement: refinement.entry.id)
    approved = [refinement for refinement in refinements if refinement.entry.status == "approved"]
    fitting = [each for refinement in approved if (each := _fitted(refinement, pipeline, places, simulated))]
    wanted = {wording_of(each.text) for each in fitting if each.is_advice}
    retired = [
        FittedRefinement(refinement.entry.id, texts[0], tuple(free), retired=True, wordings=texts[1:])
        for refinement in refinements
        if refinement.entry.status == "retired"
        if (
            texts := tuple(
                t for t in (refinement.entry.text, *refinement.other_wordings) if wording_of(t) not in wanted
            )
        )
    ]
    return (*sorted(fitting, key=lambda each: -each.prior.mean if each.prior else 0.0), *retired)


def most_promising(refinements: Iterable[Refinement], simulated: bool) -> list[Refinement]:
    def promise(refinement: Refinement) -> float:
        prior = prior_from(refinement.seen_in(simulated))
        if not prior:
            return 0.0
        return -prior.mean if refinement.entry.avoid else prior.mean

    return sorted(refinements, key=promise, reverse=True)


def prior_from(seen: Sequence[Seen], share: float = 1.0) -> Estimate | None:
    """The effect to expect, from how it measured, was judged and was adopted. Thin evidence counts for little."""
    readings = []
    if effect := pooled_effect(seen):
        readings.append((effect.mean, effect.error**2))
    if judged := pooled((each, each.sighting.judged) for each in seen):
        readings.append((TYPICAL_EFFECT * judged.mean, (TYPICAL_EFFECT * judged.error) ** 2))
    # A seeded edit is adopted partly because of its prior, so counting that would feed the prior on itself.
    # A judged one is adopted mostly for that judgement, which has been counted.
    outcomes = (s.outcome for _, _, s in seen if not (s.seeded_by or s.judged or s.deleted))
    decided = [outcome for outcome in outcomes if outcome not in ("pending", "replaced")]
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


def _fitted(
    refinement: Refinement, pipeline: Pipeline, places: Mapping[str, Place], simulated: bool
) -> FittedRefinement | None:
    entry, agents = refinement.entry, _agents(refinement, places)
    if entry.pipelines and one_line(pipeline.name).casefold() not in entry.pipelines:
        return None
    if entry.avoid:
        wordings = tuple(refinement.other_wordings)
        return FittedRefinement(entry.id, entry.text, tuple(agents), avoid=True, wordings=wordings) if agents else None
    hurt, prompts = refinement.hurt(simulated), pipeline.prompts
    agents = [
        name
        for name in agents
        if name.casefold() not in hurt
        and placeholders(entry.text) <= placeholders(prompts[name])
        and not states(prompts[name], entry.text)
    ]
    if not agents:
        return None
    seen = refinement.seen_in(simulated)
    on_these = [each for each in seen if each.sighting.agent.casefold() in map(str.casefold, agents)]
    is_from_elsewhere = bool(refinement.seen) and all(each.harvest.task != pipeline.name for each in refinement.seen)
    rewrote = any(each.sighting.rewrote for each in refinement.seen if each.sighting.text == entry.text)
    return FittedRefinement(
        entry.id,
        entry.text,
        tuple(agents),
        prior=prior_from(on_these) if on_these else prior_from(seen, OTHER_NAME),
        when=entry.when,
        names=refinement.names[:MOST_NAMES],
        needs_fitting=is_from_elsewhere or rewrote,
    )


def _agents(refinement: Refinement, places: Mapping[str, Place]) -> list[str]:
    """Those that `roles` names; else those it was written for, by name or else by place; else all of them."""
    if roles := refinement.entry.roles:
        return [name for name, place in places.items() if name.casefold() in roles or place in roles]
    if not refinement.written_for:
        return list(places)
    their_names, their_places = zip(*refinement.written_for, strict=True)
    by_name = [name for name in places if name.casefold() in their_names]
    return by_name or [name for name, place in places.items() if place in their_places]
