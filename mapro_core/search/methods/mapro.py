"""The default method: read many failures at once, fix each fault where it starts, and measure each fix on its rows."""

from dataclasses import replace

from mapro_core.models.cost import Cost
from mapro_core.search.context import Method, Search
from mapro_core.search.mutations import tidy
from mapro_core.search.spending import Budget
from mapro_core.search.stages.blame import blame
from mapro_core.search.stages.blaming.complaints import with_complaints
from mapro_core.search.stages.cheaper.margin import check_within_margin
from mapro_core.search.stages.cheaper.try_moves import try_moves
from mapro_core.search.stages.check import check_by_evidence
from mapro_core.search.stages.mutate import mutate, open_with_refinements, tidy_up
from mapro_core.search.stages.nothing_left import nothing_worth_its_cost
from mapro_core.search.stages.score_sparingly import score_if_worth_it
from mapro_core.search.stages.select import select_by_belief
from mapro_core.search.stages.stop import has_run_its_course, limit_reached, stop
from mapro_core.search.stages.survey import pilot, survey
from mapro_core.search.stages.test import final_test
from mapro_core.search.stages.try_mutations import try_mutations
from mapro_core.search.stages.trying.rival_prompts import try_rival_prompts
from mapro_core.search.steering.review_limits import has_more_to_ask
from mapro_core.search.steps import Blamed, Checked, Mutated, Step, Stopped, Surveyed, Tried

LEAST_ROLLOUTS, USUAL_ROLLOUTS = 5, 30  # in a round
USUAL_ROUNDS = 4
USUAL_CARDS = 6


def _survey(search: Search) -> Surveyed | None:
    if not search.round:
        return pilot(search)
    return survey(search) if search.editable and not (_is_tidying(search) or _is_catching_up(search)) else None


def _blame(search: Search) -> Blamed | None:
    return None if _is_tidying(search) or _is_catching_up(search) else with_complaints(search, blame(search))


def _mutate(search: Search) -> Mutated | None:
    if not search.round:
        return open_with_refinements(search)
    return tidy_up(search) if _is_tidying(search) else mutate(search)


def _is_catching_up(search: Search) -> bool:
    """Fixes that the last review had no room for come first. A survey would only pay to find their faults again."""
    return has_more_to_ask(search.history, search.steering, search.round - 1)


def _try(search: Search) -> Step | None:
    if not (moves := try_moves(search)):
        return try_mutations(search) or try_rival_prompts(search)
    rest = try_mutations(search) or try_rival_prompts(search) or Tried()
    return replace(rest, evidence={**moves.evidence, **rest.evidence}, effects={**moves.effects, **rest.effects})


def _stop(search: Search) -> Stopped | None:
    return None if _will_tidy(search) else stop(search, nothing_worth_its_cost)


def _check(search: Search) -> Checked | None:
    """Opening refinements wait for the first round's check, where a larger gain takes fewer rows to show.

    Small gains are settled before tidying, so that they do not stand or fall with it.
    """
    history = search.history
    if search.task.options.margin is not None:
        return check_within_margin(search)
    if history.stopped:
        return check_by_evidence(search, at_once=False)
    if not search.round and any(candidate.origin == "knowledge" for candidate in history.candidates):
        return None
    return check_by_evidence(search, at_once=_will_tidy(search))


def _will_tidy(search: Search) -> bool:
    """A search that has run its course takes one more round to tidy, if there is much to tidy."""
    return bool(search.round and not limit_reached(search) and tidy.due(search) and _has_run_its_course(search))


def _is_tidying(search: Search) -> bool:
    is_under_way = search.round < len(search.history.rounds) and any(
        step.stage in ("survey", "blame") for step in search.history.rounds[search.round].steps
    )
    return search.round > 1 and not is_under_way and _has_run_its_course(replace(search, round=search.round - 1))


def _has_run_its_course(search: Search) -> bool:
    return bool(has_run_its_course(search, nothing_worth_its_cost))


def _round_cost(budget: Budget, rollouts: int, calls_to_mutator: int) -> Cost:
    advice = budget.advice("blame") + budget.advice("mutate") * calls_to_mutator
    return budget.rollout * rollouts + advice if budget.task.mutable else budget.rollout * (rollouts // 4)


MAPRO = Method(
    summary="Groups many failures into faults, fixes each where it starts, and tries each fix on its own rows",
    opening=("survey", "stop", "mutate", "score", "try", "select", "check"),
    round=("survey", "blame", "mutate", "try", "score", "select", "check", "stop"),
    stages={
        "survey": _survey,
        "blame": _blame,
        "mutate": _mutate,
        "try": _try,
        "score": score_if_worth_it,
        "select": select_by_belief,
        "check": _check,
        "stop": _stop,
        "test": final_test,
    },
    least_round=lambda budget: _round_cost(budget, LEAST_ROLLOUTS, 1),
    usual_round=lambda budget: _round_cost(budget, USUAL_ROLLOUTS, min(2, len(budget.task.mutable))),
    cards=lambda task: USUAL_CARDS if task.mutable else 0,
    usual_rounds=USUAL_ROUNDS,
)
