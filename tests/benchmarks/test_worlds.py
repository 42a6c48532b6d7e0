import json
import math
import random
from dataclasses import replace
from statistics import fmean

import pytest

pytest.importorskip("gepa")

from benchmarks.arena import simulated, wall_time
from benchmarks.arena.calls import ADVISER, Call, Message
from benchmarks.arena.curves import Point, held_out
from benchmarks.arena.meter import Bill
from benchmarks.arena.task import PromptSet, Task
from benchmarks.arena.worlds import report, rulebook, study
from benchmarks.arena.worlds.catalog import WORLDS
from benchmarks.arena.worlds.diagnosis import Case, View, diagnose
from benchmarks.arena.worlds.in_memory import Searched
from benchmarks.arena.worlds.models import advise, meter_for
from benchmarks.arena.worlds.rulebook import Rule
from benchmarks.arena.worlds.study import Outcome, Study, run_once
from benchmarks.arena.worlds.tickets import facts_in
from mapro_core.search.advisers.sheet import instruction, line, write_sheet

SEED = 1000
LONG_TAIL = WORLDS["long_tail"]
PROMPTS = LONG_TAIL.task(SEED).start.prompts
TICKET = "#12345 There is a card fee. I am calm about it."
TRUE_RULE = Rule("card fee", "billing")


def score(name, **additions):
    world = WORLDS[name]
    task = world.task(SEED)
    prompts = {agent: f"{prompt}\n{additions.get(agent, '')}" for agent, prompt in task.start.prompts.items()}
    return fmean(held_out(task, meter_for(world, SEED), PromptSet(prompts)).scores)


def whole_policy(name):
    return "\n".join(str(Rule(topic, desk)) for topic, desk in WORLDS[name].policy(SEED).items())


def findings(*cases):
    """What 400 readings of the same rows find."""
    view = View(PROMPTS, list(PROMPTS), "router", cases)
    return [finding for seed in range(400) for finding in diagnose(view, random.Random(seed))]


def failed(number=1, right="billing"):
    return Case(number, TICKET, right, [("reader", "A card fee."), ("router", "payments")], "payments")


def outcome(*points, claims_gain=False):
    curve = [Point(0, 0.5), *(Point(*point) for point in points)]
    return Outcome(curve, [1.0] * len(curve), curve[-1].cost, 10, not points, Searched(claims_gain=claims_gain))


def test_a_seed_fixes_the_rows_and_no_optimizer_is_given_a_held_out_one():
    task = LONG_TAIL.task(SEED)
    assert task.rows == LONG_TAIL.task(SEED).rows != LONG_TAIL.task(SEED + 1).rows
    assert not {row.id for row in task.held_out} & {row.id for row in (*task.rows, *task.own_test)}


@pytest.mark.parametrize("name", WORLDS)
def test_the_quick_rollouts_are_the_executors(name):
    task, meter = WORLDS[name].task(SEED), meter_for(WORLDS[name], SEED)
    quick, usual = Bill(meter, "quick"), Bill(meter, "usual")
    ours, theirs = (
        task.rollouts(task.start, task.rows[:8], quick),
        Task.rollouts(task, task.start, task.rows[:8], usual),
    )
    assert [(r.turns, r.score, r.feedback) for r in ours] == [(r.turns, r.score, r.feedback) for r in theirs]
    assert quick.spend.dollars == pytest.approx(usual.spend.dollars)


@pytest.mark.parametrize("agent", ["reader", "router"])
def test_a_rule_works_in_any_agents_prompt(agent):
    assert score("long_tail") < 0.6
    assert score("long_tail", **{agent: whole_policy("long_tail")}) > 0.85


@pytest.mark.parametrize("form", ["Input: {}\nAnswer: {}", "{}\n=> {}"])
def test_an_example_teaches_its_own_kind_of_row_less_well_than_a_rule(form):
    by_topic = {facts_in(row.inputs["input"]).topic: row for row in LONG_TAIL.task(SEED).rows}
    examples = "\n\n".join(form.format(row.inputs["input"], row.target) for row in by_topic.values())
    taught = score("long_tail", router=examples)
    assert score("long_tail") + 0.1 < taught < score("long_tail", router=whole_policy("long_tail")) - 0.1


def test_a_dropped_fact_comes_back_only_through_the_agent_that_dropped_it():
    fix = rulebook.passes_on("gold plan")
    assert score("upstream", reader=fix) > score("upstream") + 0.07
    assert score("upstream", editor=fix, router=fix) == pytest.approx(score("upstream"), abs=0.03)


def test_a_new_format_hurts_unless_both_ends_take_it():
    one_end = max(score("handoff", reader=rulebook.WRITES_FIELDS), score("handoff", router=rulebook.READS_FIELDS))
    both = score("handoff", reader=rulebook.WRITES_FIELDS, router=rulebook.READS_FIELDS)
    assert one_end + 0.1 < score("handoff") < both - 0.1


def test_labels_are_wrong_in_the_given_rows_only():
    world = WORLDS["wrong_labels"]
    task, policy = world.task(SEED), world.policy(SEED)

    def wrong(rows):
        return fmean(row.target != policy[facts_in(row.inputs["input"]).topic] for row in rows)

    assert 0.06 < wrong(task.rows) < 0.14
    assert wrong(task.held_out) == 0


@pytest.mark.parametrize(("name", "varies"), [("varying", True), ("long_tail", False)])
def test_a_repeated_rollout_differs_only_where_replies_vary(name, varies):
    task, bill = WORLDS[name].task(SEED), Bill(meter_for(WORLDS[name], SEED), "run")
    first, second = ([r.score for r in task.rollouts(task.start, task.rows, bill)] for _ in range(2))
    assert (first != second) is varies


@pytest.mark.parametrize(("name", "luck"), [("steady", 0), ("coin", 0.09), ("skewed", 0.04)])
def test_the_true_policy_gains_nothing_in_a_control_world(name, luck):
    world = WORLDS[name]
    task = world.task(SEED)
    start = fmean(held_out(task, meter_for(world, SEED), task.start).scores)
    assert score(name, router=whole_policy(name)) == pytest.approx(start, abs=luck)


def test_the_adviser_finds_more_from_more_rows_and_least_from_an_unrun_one():
    unrun, one, three = findings(Case(1, TICKET, "billing")), findings(failed()), findings(*map(failed, (1, 2, 3)))
    assert 0 < len(unrun) < len(one) < len(three) < 400


def test_the_adviser_is_sometimes_too_broad_too_narrow_or_blames_the_wrong_agent():
    found = findings(failed())
    assert {f.rule for f in found} == {TRUE_RULE, Rule("fee", "billing"), replace(TRUE_RULE, tone="calm")}
    assert 0.5 < fmean(f.rule == TRUE_RULE and f.agent == "router" for f in found) < 0.8
    assert {f.agent for f in found} == {"reader", "router"}


def test_the_adviser_believes_a_wrong_label_unless_other_rows_outvote_it():
    assert {f.rule.desk for f in findings(failed(1, "security"))} == {"security"}
    assert {f.rule.desk for f in findings(failed(1, "security"), failed(2), failed(3))} == {"billing"}


def test_the_adviser_is_as_good_whichever_optimizer_asks():
    prompt = PROMPTS["router"]
    row = {"row": 1, "input": TICKET, "replies": [["router", "payments"]], "right": "billing"}
    sheet = write_sheet([("agents", "router reads the input"), ("prompt:router", prompt), ("failed", line(row))])
    record = f"## Inputs\n{TICKET}\n\n## Generated Outputs\npayments\n\n## Feedback\nRight answer: billing."
    rollout = f"Input: {TICKET}\nrouter: payments\nRight answer: billing."
    requests = [
        [Message("system", instruction("blame")), Message("user", sheet)],
        [Message("user", f"It is the pipeline's answer. perform a task for me:\n```\n{prompt}\n```\n{record}")],
        [Message("user", f'<prompt agent="router">\n{prompt}\n</prompt>\n\n{rollout}')],
    ]
    rates = [
        fmean(TRUE_RULE in rulebook.rules_in(advise(Call(ADVISER, tuple(request), seed=n))) for n in range(1000))
        for request in requests
    ]
    assert 0.4 < min(rates) <= max(rates) < min(rates) + 0.06


def test_the_adviser_sometimes_gives_an_anchor_that_is_not_there():
    fault = line({"fault": str(TRUE_RULE)})
    sheet = write_sheet([("prompt:router", PROMPTS["router"]), ("edit", "router"), ("fault:1", fault)])
    messages = (Message("system", instruction("mutate")), Message("user", sheet))
    edits = [json.loads(advise(Call(ADVISER, messages, seed=n)))["edits"][0] for n in range(300)]
    assert 0.85 < fmean(edit["find"] in PROMPTS["router"] for edit in edits) < 1


@pytest.mark.parametrize("optimizer", ["mapro", "gepa", "one_request", "examples"])
def test_each_optimizer_gains_on_hidden_rules_and_a_seed_repeats(optimizer):
    world = replace(LONG_TAIL, dollars=0.5, peer_dollars=0.5)
    found = run_once(world, SEED, optimizer, {})
    assert found.score > found.start + 0.05
    assert found.curve == run_once(world, SEED, optimizer, {}).curve


def test_paper_gets_its_advice_and_the_stages_add_up_to_the_bill():
    steps = []
    found = run_once(LONG_TAIL, SEED, "paper", {"rounds": 2}, lambda run, history, step: steps.append(step))
    judged = [score for step in steps if step.stage == "score" for each in step.judgements for score in each.scores]
    assert judged
    assert None not in judged
    assert sum(found.searched.stages.values()) == pytest.approx(found.dollars)


def test_the_journal_answers_in_place_of_a_second_run(tmp_path, monkeypatch):
    assert Study(tmp_path, runs_missing=False).peer(LONG_TAIL, "one_request", [SEED]) == []
    first = Study(tmp_path).peer(LONG_TAIL, "one_request", [SEED])
    monkeypatch.delattr(study, "run_once")
    assert Study(tmp_path).peer(LONG_TAIL, "one_request", [SEED]) == first != []


def test_a_score_never_reached_counts_as_infinite_and_a_curve_is_level_with_itself():
    peer = [outcome((1, 0.7), (2, 0.9))] * 3
    ours = [outcome((0.5, 0.9)), outcome((0.1, 0.8)), peer[0]]
    contest = report.Contest(LONG_TAIL, ours, {"examples": [outcome((0, 0.6))] * 3, "gepa": peer})
    assert contest.ratios(contest.best_peer) == [0.25, math.inf, 1]
    assert "| long_tail | gepa | 1.00x | 2 of 3 |" in report.targets_table([contest])


def test_a_claim_in_a_control_world_is_false_even_if_luck_bears_it_out():
    contest = report.Contest(WORLDS["coin"], [outcome((1, 0.55), claims_gain=True), outcome()], {})
    assert "| coin |  | 1 of 2 | 1 of 2 |" in report.safety_table([contest])


def test_the_command_labels_its_tables_and_says_what_the_journal_lacks(tmp_path, capsys):
    chosen = ["--worlds", "long_tail", "--seeds", "1", "--only", "mapro", "one_request", "--set", "rounds=1"]
    simulated.main(["--journal", str(tmp_path), *chosen, "--ablations", "judge"])
    printed = capsys.readouterr().out
    assert printed.startswith("Simulated, on the tuning seeds 1000 to 1000.")
    assert "| long_tail | one_request |" in printed
    assert "| judge=False |" in printed
    assert "The journal lacks gepa, examples, paper" in printed


def test_a_trace_shows_faults_and_evidence(capsys):
    simulated.main(["--worlds", "long_tail", "--trace", str(SEED), "--set", "rounds=1"])
    printed = capsys.readouterr().out
    assert "fault 0, " in printed
    assert "worked: fixes" in printed


def test_both_optimizers_are_timed_over_http():
    ours = wall_time.time_ours(LONG_TAIL, SEED, dollars=0.4, slots=4, latency=0.002)
    theirs = wall_time.time_gepa(LONG_TAIL, SEED, dollars=0.3, slots=4, latency=0.002, settings={})
    for run in (ours, theirs):
        curve = run.curve_in_seconds()
        assert 0 < curve[-1].cost <= run.seconds
        assert curve[-1].score > curve[0].score
        assert 0 < run.mean_busy <= run.uncached.most_busy <= 4
