import os
import subprocess
import sys
from collections import Counter
from dataclasses import replace
from functools import partial
from pathlib import Path
from statistics import mean
from types import SimpleNamespace

import pytest

from mapro_core.data.splits import split
from mapro_core.errors import InputError
from mapro_core.execution.executor import PipelineExecutor
from mapro_core.execution.metrics.catalog import make_metric
from mapro_core.models.calls import Request
from mapro_core.practice.provider import PracticeProvider
from mapro_core.practice.script import SAMPLES, scripts, stock_edits
from mapro_core.runs.samples import sample, samples
from mapro_core.search.advisers.panel import ModelAdvisers
from mapro_core.search.history import History
from mapro_core.search.lab import Lab
from mapro_core.search.loop import advance
from mapro_core.search.steering import Decision, Steering
from mapro_core.search.task import Options, Task

CHAIN = sample("review-verdict")
MENDED = {
    "reader": "You read a film review. Tell me how the writer felt about it. Mind the sarcasm.",
    "critic": "You weigh a film review. Go by its conclusion.",
    "labeller": "Say positive or negative, in a single word.",
}


def edited(pipeline, prompts):
    agents = tuple(replace(agent, prompt=prompts.get(agent.name, agent.prompt)) for agent in pipeline.agents)
    return replace(pipeline, agents=agents)


def lab_for(pipeline, rows):
    client = SimpleNamespace(ask=PracticeProvider(pipeline, rows).send)
    return Lab(PipelineExecutor(pipeline, make_metric("label", rows, client), client), ModelAdvisers(client))


def score(found, prompts):
    pipeline = edited(found.source.pipeline, prompts)
    executor = lab_for(pipeline, found.rows).executor
    return mean(executor.rollout(pipeline.prompts, row).score for row in found.rows)


def search(pipeline, rows, decide=None, **options):
    """A whole search, in which `decide` is given the history and each mutation that waits."""
    lab, history = lab_for(pipeline, rows), History(pipeline)
    size = len(pipeline.agents)
    task = Task(pipeline, split(rows), Options(**{"rounds": 4, **options}), 2000, size)
    steering = Steering("all" if decide else "none")
    while not history.finished:
        if step := advance(task, history, steering, lab, 2000):
            history.add(step)
        else:
            made = (*steering.decisions, *(decide(history, history.candidates[i]) for i in steering.waiting(history)))
            steering = Steering("all", tuple(replace(d, id=n) for n, d in enumerate(made, 1)))
    return history


def test_the_practice_samples_are_the_scripted_ones_and_have_distinct_balanced_rows():
    assert {found.name for found in samples() if found.practice} == set(SAMPLES)
    for name in SAMPLES:
        rows = sample(name).rows
        assert len({row.id for row in rows}) >= 100
        assert len(set(Counter(row.target for row in rows).values())) == 1


@pytest.mark.parametrize("script", scripts(), ids=SAMPLES)
def test_every_scripted_edit_does_what_it_is_meant_to(script):
    for name, part in script.parts.items():
        start = sample(script.sample).source.pipeline.prompts[name]
        held = part.habits_under(start)
        assert held == [habit for habit in part.habits if not habit.causes]
        for text in stock_edits().useless:
            assert part.habits_under(f"{start} {text}") == held
        for habit in part.habits:
            assert all(habit.held_under(f"{start} {text}") for text in habit.causes)
            for fix in habit.fixes:
                assert set(part.habits_under(f"{start.replace(habit.cause(start) or '|', '')} {fix}")) <= set(held) - {
                    habit
                }
            assert part.habit_in(habit.says) == habit
        assert not any(other.wrong_in(part.says) for other in script.parts.values())


def test_typed_prompts_change_the_score():
    start, mended = score(CHAIN, {}), score(CHAIN, MENDED)
    assert start < 0.5
    assert 0.9 < mended < 1
    assert score(CHAIN, MENDED | {"critic": MENDED["critic"] + " Be imaginative."}) < mended - 0.1
    assert score(CHAIN, MENDED | {"critic": MENDED["critic"] + " Don't be imaginative."}) == mended


@pytest.mark.parametrize("name", SAMPLES)
@pytest.mark.parametrize("method", ["mapro", "paper"])
def test_a_search_improves_each_sample(name, method):
    found = sample(name)
    history = search(found.source.pipeline, found.rows, method=method, rounds=3)
    assert score(found, history.prompts(history.champion)) > score(found, {}) + 0.15
    assert all(None not in j.scores for turn in history.rounds for j in turn.judgements.values())


def test_a_veto_or_a_typed_edit_changes_the_outcome():
    def decide(kind, history, candidate):
        if candidate.agent != "labeller":
            return Decision("accept", candidate.id)
        return Decision(kind, candidate.id, f"Play devil's advocate, {candidate.id}." if kind == "edit" else "")

    def outcome(kind):
        history = search(CHAIN.source.pipeline, CHAIN.rows, partial(decide, kind))
        return score(CHAIN, history.prompts(history.champion))

    accepted = outcome("accept")
    assert outcome("veto") < accepted - 0.1
    assert outcome("edit") < accepted - 0.1


@pytest.mark.parametrize("seed", range(3))
def test_blames_and_gains_land_on_the_only_broken_agent(seed):
    pipeline = edited(CHAIN.source.pipeline, MENDED | {"critic": "You weigh a film review. Give your own view."})
    history = search(pipeline, CHAIN.rows, seed=seed)
    assert {blame.agent for blame in history.blames if blame.accuser} == {"critic"}
    champion = history.prompts(history.champion)
    gain = score(CHAIN, champion) - score(CHAIN, pipeline.prompts)
    assert gain > 0.1
    assert score(CHAIN, MENDED | {"critic": champion["critic"]}) == score(CHAIN, champion)


def test_a_search_is_the_same_in_another_process():
    code = (
        "from tests.practice.test_provider import *; print(search(CHAIN.source.pipeline, CHAIN.rows, rounds=1).trials)"
    )
    environment = os.environ | {"PYTHONHASHSEED": "1"}
    printed = subprocess.check_output([sys.executable, "-c", code], cwd=Path(__file__).parents[2], env=environment)
    assert printed.decode().strip() == str(search(CHAIN.source.pipeline, CHAIN.rows, rounds=1).trials)


def test_what_it_cannot_play_is_refused_in_words():
    pipeline = CHAIN.source.pipeline
    with pytest.raises(InputError, match=r"cannot play the pipeline.*real model"):
        PracticeProvider(replace(pipeline, edges=(*pipeline.edges, ("reader", "labeller"))), CHAIN.rows)
    with pytest.raises(InputError, match="cannot play these rows"):
        PracticeProvider(pipeline, sample("ticket-routing").rows)
    with pytest.raises(InputError, match="cannot play the grader"):
        PracticeProvider(pipeline, CHAIN.rows).send(Request("grader", "Grade this.", "An answer"))
    with pytest.raises(InputError, match="cannot play agent 'critic'"):
        blind = replace(pipeline.agents[1], input="Notes: {reader}")
        PracticeProvider(replace(pipeline, agents=(pipeline.agents[0], blind, pipeline.agents[2])), CHAIN.rows)


def test_other_labels_never_share_cached_replies():
    flipped = [replace(row, target="positive") for row in CHAIN.rows]
    identities = [
        PracticeProvider(CHAIN.source.pipeline, rows).identity for rows in (CHAIN.rows, CHAIN.rows[::-1], flipped)
    ]
    assert identities[0] == identities[1] != identities[2]
