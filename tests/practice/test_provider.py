import os
import subprocess
import sys
from dataclasses import replace
from pathlib import Path

import pytest

import mapro_core
from mapro_core.errors import InputError
from mapro_core.models.calls import Request
from mapro_core.practice import provider
from mapro_core.practice.provider import PracticeProvider
from mapro_core.practice.script import SAMPLES, scripts
from mapro_core.runs.samples import sample
from mapro_core.search.methods.catalog import METHODS
from mapro_core.search.steering.decisions import Decision
from tests.practice.played import Played, champion

CHAIN = sample("review-verdict")


@pytest.mark.parametrize("name", SAMPLES)
def test_faults_fall_over_several_rounds_of_the_default_method(name):
    played = Played(name)
    history = played.search()
    assert played.score(champion(history)) > 0.8
    assert len(history.held(history.champion)) >= 6
    assert len({history.candidates[held].round for held in history.held(history.champion)}) >= 2
    assert any(blame.accuser for blame in history.blames)
    assert [c.stopped for c in history.candidates if c.stopped] == []


@pytest.mark.parametrize("name", SAMPLES)
@pytest.mark.parametrize("method", [method for method in METHODS if method != "mapro"])
def test_every_other_method_improves_each_sample(name, method):
    played = Played(name)
    history = played.search(method=method, rounds=None if method == "tpe" else 8)
    assert played.score(champion(history)) > played.score() + 0.04
    assert all(None not in j.scores for past in history.rounds for j in past.judgements.values())


def test_a_search_on_the_support_desk_mends_a_wrong_route_and_a_tool_description():
    played = Played("support-desk")
    before, after = (
        {row.inputs["input"]: rollout for row, rollout in played.rollouts(prompts)}
        for prompts in ({}, champion(played.search()))
    )
    refund, digits = "My order was billed twice and both charges have cleared.", "Is my hub on its way? Order 36584."
    assert (before[refund].path, after[refund].path) == (("router", "orders"), ("router", "billing"))
    [failed], [found] = (rollouts[digits].turns[-1].tool_uses for rollouts in (before, after))
    assert (failed.result, found.arguments) == (
        "Error: LookupError: There is no order 36584.",
        '{"number": "HL-36584"}',
    )
    assert [rollouts[row].score for rollouts in (before, after) for row in (refund, digits)] == [0, 0, 1, 1]


@pytest.mark.parametrize("rounds", [1, 2])
def test_the_small_run_of_the_docs_gains(rounds, tmp_path):
    result = mapro_core.optimize(
        CHAIN.pipeline_path, CHAIN.rows_path, "label", "practice", max_calls=200, rounds=rounds, home=tmp_path
    )
    assert result.test.after > result.test.before


def test_the_reviewed_run_of_the_docs_gains():
    def veto_long_ones(card):
        return (
            Decision("veto", card.id, "Keep additions short.")
            if len(card.edit.new) > 60
            else Decision("accept", card.id)
        )

    played = Played("review-verdict")
    assert played.score(champion(played.search(veto_long_ones, max_calls=200, rounds=1))) > played.score()


def test_the_hand_off_of_the_scam_sample_is_mended_by_a_pair():
    history = Played("scam-screening").search()
    held = [history.candidates[mutation] for mutation in history.held(history.champion)]
    assert {each.agent for each in held if each.edit.kind == "pair"} == {"demands", "verdict"}


def test_new_rules_continue_the_routers_list():
    played = Played("ticket-routing")
    start, end = played.pipeline.prompts["router"], champion(played.search())["router"]
    rules = end.partition("# Rules\n")[2].partition("\n\n")[0].splitlines()
    assert len(rules) > 8
    assert [rule.partition(". ")[0] for rule in rules] == [str(n) for n in range(1, len(rules) + 1)]
    assert end.partition("# Reply")[2] == start.partition("# Reply")[2]


def test_vetoes_change_the_outcome():
    played = Played("review-verdict")
    accepted = champion(played.search(lambda card: Decision("accept", card.id)))
    vetoed = champion(played.search(lambda card: Decision("veto" if card.agent == "reader" else "accept", card.id)))
    assert vetoed["reader"] == played.pipeline.prompts["reader"]
    assert played.score() < played.score(vetoed) < played.score(accepted) - 0.1


def test_blames_land_on_the_only_broken_agent():
    mended = {
        name: " ".join(["Do your part.", *(habit.fixes[0] for habit in part.habits if not habit.caused_by)])
        for name, part in scripts()[0].parts.items()
    }
    history = Played("review-verdict", **mended | {"critic": "Give your own view."}).search()
    assert {blame.agent for blame in history.blames} == {"critic"}


def test_a_search_is_the_same_in_another_process():
    code = "from tests.practice.played import *; print(Played('scam-screening').search(rounds=1).trials)"
    environment = os.environ | {"PYTHONHASHSEED": "1"}
    printed = subprocess.check_output([sys.executable, "-c", code], cwd=Path(__file__).parents[2], env=environment)
    assert printed.decode().strip() == str(Played("scam-screening").search(rounds=1).trials)


def test_what_it_cannot_play_is_refused_in_words():
    pipeline = CHAIN.source.pipeline
    with pytest.raises(InputError, match=r"cannot play the pipeline.*real model"):
        PracticeProvider(replace(pipeline, edges=(*pipeline.edges, ("reader", "labeller"))), CHAIN.rows)
    with pytest.raises(InputError, match="cannot play these rows"):
        PracticeProvider(pipeline, sample("ticket-routing").rows)
    with pytest.raises(InputError, match="cannot play the judge"):
        PracticeProvider(pipeline, CHAIN.rows).send(Request("judge", "Judge this.", "An answer"))
    with pytest.raises(InputError, match="cannot play agent 'critic'"):
        blind = replace(pipeline.agents[1], input="Notes: {reader}")
        PracticeProvider(replace(pipeline, agents=(pipeline.agents[0], blind, pipeline.agents[2])), CHAIN.rows)


def test_other_labels_never_share_cached_replies():
    flipped = [replace(row, target="positive") for row in CHAIN.rows]
    identities = [
        PracticeProvider(CHAIN.source.pipeline, rows).identity for rows in (CHAIN.rows, CHAIN.rows[::-1], flipped)
    ]
    assert identities[0] == identities[1] != identities[2]


def test_another_script_never_shares_cached_replies(monkeypatch):
    before = PracticeProvider(CHAIN.source.pipeline, CHAIN.rows).identity
    script = scripts()[0]
    changed = replace(script, parts=script.parts | {"reader": replace(script.parts["reader"], habits=())})
    monkeypatch.setattr(provider, "scripts", lambda: (changed,))
    assert PracticeProvider(CHAIN.source.pipeline, CHAIN.rows).identity != before
