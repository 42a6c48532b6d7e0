import random
from dataclasses import replace

import pytest

from mapro_core.knowledge.curating import amend
from mapro_core.knowledge.evidence import breakdown
from mapro_core.knowledge.fitting import refinements_for
from mapro_core.knowledge.harvest import sightings
from mapro_core.knowledge.records import Base
from mapro_core.knowledge.refinements import refinements_of
from mapro_core.pipeline.graph import Agent, Pipeline
from mapro_core.search.records import Estimate
from mapro_core.search.steering.decisions import Steering
from tests.knowledge.bases import BRIEF, base_of, harvest, refinement, seen, written
from tests.search.scripted import Scripted

GOOD, BAD = Estimate(0.2, 0.02), Estimate(-0.2, 0.02)
PIPELINE = Pipeline(
    "chain",
    (Agent("reader", "Read."), Agent("checker", "Check.", locked=True), Agent("critic", "Decide.")),
    (("reader", "checker"), ("checker", "critic")),
    "critic",
)


def fitted(base, simulated=False, pipeline=PIPELINE, **amendments):
    base = amend(base, refinements_of(base).values(), status="approved", **amendments)
    return refinements_for(refinements_of(base).values(), pipeline, simulated)


def test_outcomes_are_counted_across_wordings_and_runs():
    base = base_of(
        a=harvest(BRIEF, seen("Be concise.", "adopted")), b=harvest(seen(BRIEF, "vetoed"), seen(BRIEF, "pending"))
    )
    found = refinement(base, BRIEF).evidence(False)
    assert (found.proposed, found.accepted, found.adopted, found.vetoed, found.runs) == (4, 2, 1, 1, 2)


def test_practice_runs_are_no_evidence_for_real_ones():
    base = base_of(a=harvest(seen(BRIEF, "adopted", effect=GOOD), simulated=True))
    assert refinement(base, BRIEF).evidence(False).proposed == 0
    assert [each.prior for each in fitted(base)] == [None]
    assert fitted(base, simulated=True)[0].prior.mean > 0.1


def test_the_same_measurement_repeated_by_a_rerun_counts_once():
    same = seen(BRIEF, effect=GOOD, trial="t1")
    effect = refinement(base_of(a=harvest(same), b=harvest(same)), BRIEF).evidence(False).effect
    assert (effect.measurements, effect.error) == (1, pytest.approx(GOOD.sd))


def test_the_interval_covers_the_mean_effect_when_effects_differ():
    rng, covered = random.Random(0), 0
    for _ in range(200):
        sds = [rng.uniform(0.02, 0.2) for _ in range(12)]
        sightings = [seen(BRIEF, effect=Estimate(rng.gauss(rng.gauss(0.05, 0.05), sd), sd)) for sd in sds]
        low, high = refinement(base_of(a=harvest(*sightings)), BRIEF).evidence(False).effect.interval
        covered += low < 0.05 < high
    assert 170 <= covered < 200


def test_an_entry_is_not_offered_to_the_role_that_it_hurt():
    base = base_of(a=harvest(seen(BRIEF, effect=GOOD), seen(BRIEF, agent="reader", place="first", effect=BAD)))
    verdicts = {name: found.effect.verdict for _, name, found in breakdown(refinement(base, BRIEF).seen)}
    assert verdicts == {"critic": "helped", "reader": "hurt", "reviews": "unclear", "openai:small": "unclear"}
    assert [each.agents for each in fitted(base)] == [("critic",)]


def test_evidence_from_another_name_in_the_same_place_counts_for_less():
    [own], [other] = (fitted(base_of(a=harvest(seen(BRIEF, agent=name, effect=GOOD)))) for name in ("critic", "judge"))
    assert other.agents == ("critic",) and 0 < other.prior.mean < own.prior.mean


def test_a_noisy_measurement_gives_a_small_prior():
    [found] = fitted(base_of(a=harvest(seen(BRIEF, "pending", effect=Estimate(0.6, 0.4)))))
    assert 0 < found.prior.mean < 0.01


def test_a_judgement_stands_in_for_the_adoption_that_it_caused_and_counts_once_a_trial():
    def prior(outcome, judged, trials="xyz"):
        sightings = (seen(BRIEF, outcome, judged=judged, trial=trial) for trial in trials)
        return fitted(base_of(a=harvest(*sightings)))[0].prior.mean

    liked = Estimate(2.0, 1.0)
    assert prior("adopted", liked) == prior("accepted", liked) == pytest.approx(0.06)
    assert prior("adopted", liked, "xxx") == pytest.approx(0.04)
    assert prior("adopted", Estimate(-2.0, 1.0)) < 0 < prior("adopted", Estimate(2.0, 9.0)) < 0.005


@pytest.mark.parametrize("trust", [0.6, 0.05])
def test_a_run_hands_on_its_judgements_only_if_it_trusts_its_judge(trust):
    world = Scripted(rounds=1)
    history = world.go()
    liked, disliked, *_ = history.evidence
    history.opinions = {liked: Estimate(0.2, 0.1), disliked: Estimate(-0.2, 0.1)}
    history.selection = replace(history.selection, trust=Estimate(trust, 0.1))
    found = sightings(world.task, history, Steering(), str)
    judged = {each.candidate: each.judged.mean > 0 for each in found if each.judged}
    assert judged == ({liked: True, disliked: False} if trust > 0.1 else {})


def test_being_adopted_raises_the_prior_unless_the_entry_seeded_it():
    [found] = fitted(base_of(a=harvest(*[seen(BRIEF, "adopted")] * 3)))
    [seeded] = fitted(base_of(a=harvest(*[seen(BRIEF, "adopted", seeded_by="k1")] * 3)))
    assert found.prior.mean > 0 and seeded.prior is None


def test_recurring_vetoes_suggest_an_entry_to_avoid():
    assert not refinement(base_of(a=harvest(seen(BRIEF, "vetoed"), BRIEF)), BRIEF).entry.avoid
    base = base_of(a=harvest(seen(BRIEF, "vetoed")), b=harvest(seen("Be concise.", "vetoed")))
    assert refinements_for(refinements_of(base).values(), PIPELINE, False) == ()
    assert [(each.avoid, each.agents) for each in fitted(base)] == [(True, ("critic",))]


@pytest.mark.parametrize(
    ("text", "roles", "agents"),
    [
        (BRIEF, [], [("reader", "critic")]),
        (BRIEF, ["First"], [("reader",)]),
        (BRIEF, ["critic"], [("critic",)]),
        (BRIEF, ["planner"], []),
        ("Check.", [], [("reader", "critic")]),
        ("read", [], [("critic",)]),
        ("Quote {question}.", [], []),
    ],
)
def test_a_typed_entry_fits_the_free_agents_that_can_use_it(text, roles, agents):
    assert [each.agents for each in fitted(written(Base(), text, roles=tuple(roles)))] == agents
