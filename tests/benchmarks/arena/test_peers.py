import json

import pytest

from benchmarks.arena.calls import ADVISER
from benchmarks.arena.curves import curve_of
from benchmarks.arena.peers import examples, one_request, product
from benchmarks.arena.results import result_of, table


def advice_asked(sent):
    return [call.messages[-1].content for call in sent if call.model == ADVISER]


def test_labelled_examples_cost_nothing(new_run):
    run = new_run()
    examples.optimize(run)
    assert run.picks[-1].chosen.prompts["judge"].count("Answer: ") == 20
    assert run.bill.spend.dollars == 0


def test_the_one_request_pays_for_its_rollouts_and_one_piece_of_advice(new_run, sent):
    run = new_run()
    one_request.optimize(run, rows=10)
    assert (run.bill.spend.agent_calls, run.bill.spend.adviser_calls) == (20, 1)
    assert run.task.goal in advice_asked(sent)[0]
    assert [(point.cost, point.score) for point in curve_of(run)] == [(0, 0.5), (run.bill.spend.dollars, 1)]
    assert "| run | 1.00 |" in table([json.loads(json.dumps(result_of(run, {})))])


def test_gepa_reflects_with_its_own_prompt_and_pays_for_validation(new_run, sent):
    pytest.importorskip("gepa")
    from benchmarks.arena.peers import gepa

    run = new_run()
    gepa.optimize(run, minibatch=6, validation=10, selector="all")
    assert "I provided an assistant with the following instructions" in advice_asked(sent)[0]
    assert [point.score for point in curve_of(run)] == [0.5, 1]
    assert run.picks[-1].spend.agent_calls == 2 * 2 * (6 + 10)


def test_mipro_is_told_the_goal_and_finds_the_fix(new_run, sent):
    pytest.importorskip("dspy")
    from benchmarks.arena.peers import mipro

    run = new_run()
    mipro.optimize(run, validation=10)
    assert any(run.task.goal in asked for asked in advice_asked(sent))
    assert curve_of(run)[-1].score == 1


def test_the_product_shares_the_peers_cache_and_does_not_pay_for_its_test(new_run, sent):
    peer, run = new_run("peer"), new_run(dollars=1)
    peer.rollouts(peer.task.start, peer.task.rows)
    product.optimize(run, rounds=1)
    assert len(sent) == len(set(sent))
    held_out = {row.inputs["input"] for row in run.task.held_out}
    tested = [call for call in sent if call.model != ADVISER and call.messages[-1].content in held_out]
    assert 0 < run.search_spend.agent_calls <= run.bill.spend.agent_calls - len(tested)
