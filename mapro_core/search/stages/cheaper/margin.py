"""Check and stop for a search that wants the lowest cost within a margin of today's score."""

from dataclasses import replace
from statistics import fmean

import numpy as np

from mapro_core.search.belief.posterior import Belief
from mapro_core.search.champion import CLEAR_SAVING, CheaperChallenge
from mapro_core.search.context import Search
from mapro_core.search.held_out import growing_samples
from mapro_core.search.model_costs import ModelCosts, Offer, allowance, offers
from mapro_core.search.mutations.move import on_each_model
from mapro_core.search.pools import on_offer
from mapro_core.search.records import PromptSet
from mapro_core.search.stages.check import check_by_evidence
from mapro_core.search.steps import Checked

MOST_AT_THE_END = 3  # challengers, since each is another chance to be fooled
FIRST_SAMPLE, GROWTH = 16, 2  # validation rows, and from one sample to the next


def check_within_margin(search: Search) -> Checked | None:
    """A cheaper set against the starting one, so that small losses cannot add up from one champion to the next.

    One that falls short is kept, since its faults may yet be mended. On the champion's own models, better prompts are
    promoted as in any search, for they give the test a better chance.
    """
    history, champion, step = search.history, search.champion, None
    most = MOST_AT_THE_END if history.stopped else 1
    for offer in _challengers(search)[:most]:
        step = _challenge(search, offer.prompts) or step
        if step and step.check.outcome == "promoted":
            return step
    if step or not history.models(champion) or history.models(champion) != history.models(history.incumbent):
        return step
    step = check_by_evidence(search, at_once=False)
    if step and step.check.outcome == "promoted" and not _saves(search, step.check.challenger, history.start):
        return Checked(check=replace(step.check, outcome="kept"))
    return step


def is_mending(search: Search) -> bool:
    """Whether the search stands on cheaper models than the champion's, and may go on doing so."""
    costs = ModelCosts(search)
    return allowance(search) > 0 and costs.of_set(search.history.incumbent) < costs.of_set(search.champion)


def nothing_left_to_save(search: Search) -> str | None:
    history, costs, champion = search.history, ModelCosts(search), search.champion
    own, todays = history.scores("validation", champion), history.scores("validation", history.start)
    gain = sum(own[row] - todays[row] for row in own if row in todays)
    if costs.of_set(champion) <= costs.least and gain >= 0:
        return "nothing left to save: every agent is on its cheapest model"
    if not any(map(history.models, (history.incumbent, champion))) and not history.deferred:
        return "nothing left to save: no cheaper model came within reach of today's score"
    return None


def _challengers(search: Search) -> list[Offer]:
    """The incumbent's and the champion's prompts on any models, where they promise to stay within the margin."""
    history, champion = search.history, search.champion
    worked, pins = on_offer(search)[0], search.steering.pins(history)
    pools = {
        name: (own,) if name in pins else on_each_model(search, (own, theirs), worked)
        for name, own, theirs in zip(history.pipeline.names, search.steered(history.incumbent), champion, strict=True)
    }
    view = Belief(search.task, history, pools).view(search.rng, measured=True)
    dearest = (1 - CLEAR_SAVING) * ModelCosts(search).of_set(champion)
    checked = {event.check.challenger for event in history.events(Checked)}
    margin = search.task.options.margin or 0.0

    def is_due(offer: Offer) -> bool:
        if history.stopped:  # There is no later chance, so one that is in doubt is run too.
            return offer.gain.mean + offer.gain.sd > -margin and not _was_settled(search, offer.prompts, checked)
        return offer.gain.mean > -margin and offer.prompts not in checked

    found = offers(search, view, pools, {name: np.zeros(len(pool)) for name, pool in pools.items()})
    return [offer for offer in found if offer.cost <= dearest and is_due(offer)]


def _was_settled(search: Search, prompts: PromptSet, checked: set[PromptSet]) -> bool:
    """The last check may have money for more rows than an earlier one had."""
    return prompts in checked and len(search.history.scores("validation", prompts)) == len(search.task.validation_rows)


def _challenge(search: Search, challenger: PromptSet) -> Checked | None:
    history, budget, rows = search.history, search.budget, search.task.validation_rows
    money = budget.before_test if history.stopped else budget.for_midway_check
    margin = search.task.options.margin or 0.0
    for result, is_last in growing_samples(search, (history.start, challenger), rows, money, FIRST_SAMPLE, GROWTH):
        if not (result.scored and _saves(search, challenger, search.champion)):
            return result.check(challenger, "kept")
        challenge = CheaperChallenge(result.gains, margin, is_last)
        if outcome := challenge.outcome:
            return result.check(challenger, outcome, challenge.probability)
    return None


def _saves(search: Search, challenger: PromptSet, other: PromptSet) -> bool:
    """As measured on validation rows, so that longer prompts and replies count."""
    ours, theirs = (
        [t.dollars or 0.0 for t in search.history.results.get(("validation", prompts), {}).values()]
        for prompts in (challenger, other)
    )
    return not (ours and theirs) or fmean(ours) < fmean(theirs)
