"""A search among models, through the real SDK on a loopback server, and on the practice model."""

import gzip
import json
import random
import re
from dataclasses import replace
from statistics import fmean

import pytest

import mapro_core
from mapro_core.errors import InputError
from mapro_core.figures.results.report import html_report
from mapro_core.runs import archive
from mapro_core.runs.results.report import report
from mapro_core.runs.samples import sample
from mapro_core.runs.workspace import Workspace
from mapro_core.search.champion import CheaperChallenge
from mapro_core.search.steering.decisions import Decision
from tests.model_server import ModelServer
from tests.runs.world import records

PIPELINE = {"agents": {"reader": "Read.", "labeller": "Label."}, "edges": [["reader", "labeller"]]}
PRICES = {"openai:large": "10,10", "openai:medium": "6,6", "openai:small": "1,1"}
CHAIN = sample("review-verdict")


def play(call):
    """The small model can pass a verdict on, but cannot read. The others can do both."""
    if call.system == "Read.":
        return "happy" if call.model == "small" or "good" in call.user else "sad"
    return "positive" if "happy" in call.user else "negative"


@pytest.fixture
def server():
    with ModelServer(play) as running:
        yield running


@pytest.fixture
def optimize(server, monkeypatch):
    monkeypatch.setenv("CHEAPER_KEY", "secret-4471")

    def run(rows=None, **changes):
        options = {
            "try_model": ["openai:medium", "openai:small"],
            "margin": 0.2,
            "price": PRICES,
            "base_url": server.base_url(),
            "api_key_env": "CHEAPER_KEY",
            "no_mutations": True,
            "split": "20,40,40",
        }
        return mapro_core.optimize(PIPELINE, rows or records(48), "label", "openai:large", **options | changes)

    return run


def practise(**changes):
    options = {"try_model": "practice:small", "margin": 0.15, "no_knowledge": True} | changes
    return mapro_core.optimize(CHAIN.source, CHAIN.rows, "label", "practice", **options)


def test_each_agent_ends_on_the_cheapest_model_that_can_do_its_job_and_exports_only_its_name(
    optimize, server, tmp_path
):
    result = optimize()
    found = result.frontier
    assert found.models == {"reader": "openai:medium", "labeller": "openai:small"}
    assert found.no_worse and result.verdict.startswith("No worse, within 20 points")
    today, champion = (next(s for s in found.sets if s.role == role) for role in ("start", "champion"))
    assert (today.split, champion.split) == ("test", "test") and 0.1 < champion.cost / today.cost < 0.6
    assert all(each.seconds > 0 for each in found.sets)

    written = mapro_core.export(result.run, tmp_path / "out")
    assert json.loads((tmp_path / "out" / "models.json").read_text(encoding="utf-8")) == found.models
    run = Workspace().open(result.run)
    saved = archive.save(run)
    texts = [*(path.read_text(encoding="utf-8") for path in written), gzip.decompress(saved).decode()]
    assert not any(secret in text for text in texts for secret in (server.url, "secret-4471", "CHEAPER_KEY"))
    assert report(archive.load(Workspace(tmp_path / "other"), saved)).frontier == found
    assert "Score against cost" in html_report(run)

    server.calls.clear()
    mapro_core.confirm(result.run, records(4, first=100))
    assert {call.model for call in server.calls if call.system == "Read."} == {"large", "medium"}

    run.decide(Decision("veto", next(m for m in run.champion.mutations if run.history.model_of(m) == "openai:small")))
    vetoed = report(run)
    assert vetoed.frontier.models == {"reader": "openai:medium", "labeller": "openai:large"}
    assert vetoed.outdated and vetoed.frontier.no_worse is False


def test_no_worse_is_not_claimed_when_the_test_rows_do_not_show_it(optimize, server):
    held_out = records(20, first=500)
    server.script = lambda c: "sad" if c.model != "large" and re.search(r"Film 50[13] ", c.user) else play(c)
    result = optimize(records(36), test_data=held_out)
    assert result.frontier.moved and result.frontier.no_worse is False
    assert result.verdict.startswith("A loss of 20 points is not ruled out")
    assert "No test has shown" in result.export_notes[-1]


def test_todays_models_stand_when_no_cheaper_one_will_do(optimize, server):
    server.script = lambda call: "no idea" if call.model != "large" else play(call)
    result = optimize()
    assert not result.frontier.moved and result.verdict.startswith("No saving")


def test_with_no_targets_todays_outputs_serve_within_the_cap(optimize, server):
    result = optimize([{"input": row["input"]} for row in records(48)], max_calls=600)
    assert result.frontier.models == {"reader": "openai:medium", "labeller": "openai:small"}
    assert result.test.before == 1 and any("agreement" in note for note in result.notes)
    assert Workspace().open(result.run).caps.calls == 600 - 2 * 48


@pytest.mark.parametrize(
    ("changes", "words"),
    [
        ({"margin": 0.05}, r"at least 73 test rows.*there are 19.*a margin of 0\.17"),
        ({"margin": 0.01}, "tests at most 200"),
        ({"margin": 5}, "a share between 0 and 1"),
        ({"max_calls": 150}, r"--max-calls 214\b"),
        ({"price": "10,10"}, "openai:medium needs a price"),
        ({"try_model": None, "price": None}, "--try-model"),
        ({"method": "paper"}, "Use the method mapro"),
        ({"executor": lambda prompts, inputs: []}, "take the client"),
    ],
)
def test_what_cannot_work_is_refused_before_any_call(optimize, server, changes, words):
    with pytest.raises(InputError, match=words):
        optimize(**changes)
    assert not server.calls


def test_a_run_pauses_once_a_few_rollouts_show_that_its_dollars_cannot_resolve_the_margin(optimize, server):
    server.script = lambda call: play(call) + " word" * 400 * (call.system == "Read.")
    result = optimize(max_cost=0.4)
    assert result.status == "spent" and any("at least 16 test rows" in note for note in result.notes)
    assert len(server.calls) <= 8


def test_the_faults_of_the_cheaper_model_are_mended_and_time_changes_no_step(tmp_path):
    unmended = practise(no_mutations=True)
    assert unmended.frontier.models["labeller"] == "practice"
    mended = practise()
    assert set(mended.frontier.models.values()) == {"practice:small"} and mended.frontier.no_worse
    again = practise(home=tmp_path / "other", concurrency=1)

    def steps(home, result):
        return [replace(step, sent=0, cost=0) for step in Workspace(home).open(result.run).history.steps]

    assert steps(None, mended) == steps(tmp_path / "other", again)


@pytest.mark.parametrize(("broken", "fixed", "least", "most"), [(0.03, 0.03, 0.8, 1), (0.13, 0.03, 0, 0.05)])
def test_an_equal_model_is_usually_promoted_and_one_twice_the_margin_worse_seldom(broken, fixed, least, most):
    rng = random.Random(0)
    draws = (rng.choices([-1, 1, 0], [broken, fixed, 1 - broken - fixed], k=100) for _ in range(400))
    assert least <= fmean(CheaperChallenge(gains, 0.05, True).outcome == "promoted" for gains in draws) <= most


def test_a_move_waits_for_review_and_stays_out_once_vetoed():
    run = Workspace().open(practise(review="adopted", rounds=2).run)
    moves = {run.history.candidates[m].agent: m for m in run.waiting}
    assert set(moves) == {"reader", "critic", "labeller"}
    with pytest.raises(InputError, match="has no text"):
        run.decide(Decision("edit", moves["critic"], "Other words."))
    run.decide(Decision("veto", moves["critic"]))
    while not run.history.finished:
        run.decide(*(Decision("accept", mutation) for mutation in run.waiting))
        run.work()
    assert set(run.champion.models) == {"reader", "labeller"}
