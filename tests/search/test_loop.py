"""The default method, from the first survey to the test."""

import json
import re
from dataclasses import replace

import pytest

from mapro_core.errors import MaproError
from mapro_core.models.budget import Caps
from mapro_core.models.calls import UnansweredError
from mapro_core.models.prices import Price
from mapro_core.search.faults import statuses
from mapro_core.search.fitted_refinements import FittedRefinement
from mapro_core.search.methods.catalog import METHODS
from mapro_core.search.steps import Blamed, Checked, Selected
from tests.search.long_prompt import LONG
from tests.search.scripted import READER, ROUTER, RULES, Scripted, rows_of, rule, topic_of


def mutations(history, kind=None):
    return [c for c in history.candidates if c.edit and not c.stopped and kind in (None, c.edit.kind)]


class TenRules(Scripted):
    rules = {f"kind{letter}": f"desk{letter}" for letter in "abcdefghij"}  # noqa: RUF012
    topics = (*rules, "hello", "thanks")


def test_ten_hidden_rules_fall_in_one_round():
    world = TenRules(rows=60)
    history = world.go(until="check")
    assert history.steps[-1].round == 1
    assert all(rule(*pair) in world.champion["router"] for pair in world.rules.items())
    assert history.steps[-1].worth.calls < 150


def test_only_the_blamed_agent_is_mutated_and_its_rules_land_among_its_rules():
    world = Scripted()
    history = world.go()
    assert world.champion["reader"] == READER
    assert re.findall(r"^(\d)\. ", world.champion["router"], re.MULTILINE) == list("123456")
    assert world.champion["router"].endswith("\n\nReply with the desk.")
    assert (len(world.asked("blame")), len(world.asked("mutate"))) == (1, 1)
    assert set(statuses(history, history.held(history.champion)).values()) == {"fixed"}
    assert history.stopped.startswith("nothing left to fix")
    assert (history.test.before, history.test.after, history.test.rows) == (0.5, 1.0, 48)


def test_only_the_agents_downstream_of_a_change_run_again():
    world = Scripted()
    world.go()
    read = [request.user for request in world.requests if request.agent == "reader"]
    assert len(read) == len(set(read))


class LongWinded(Scripted):
    def reader(self, request):
        return f"{'Opening. ' * 200}Topic: {topic_of(request.user)}.{' Closing.' * 200}"


def test_advisers_see_the_goal_whole_prompts_whole_replies_and_many_rows():
    long_reader = LONG.replace("{office}", "the office")
    world = LongWinded(agents={"reader": {"prompt": long_reader}}, always_judge=True)
    world.go(until="select")
    for sheet in (*world.sheets("blame"), *world.sheets("mutate")):
        assert (sheet["goal"], sheet["prompt:reader"], sheet["prompt:router"]) == (
            world.pipeline.goal,
            long_reader,
            ROUTER,
        )
    failed = rows_of(world.sheets("blame")[0], "failed")
    assert len(failed) >= 10
    assert all(row["replies"][0][1].count("Closing") == 200 and "Topic" in row["replies"][0][1] for row in failed)
    judged = world.sheets("judge_pool")[0]
    assert judged["goal"] == world.pipeline.goal
    assert judged["right_final_answer"] == RULES[topic_of(judged["input"])]  # so the row is one that fails
    assert not any(world.pipeline.goal in request.text for request in world.requests if request.role == "agent")


def test_a_small_context_gets_fewer_rows_and_none_cut_short():
    world = LongWinded()
    world.context = 5000
    world.go(until="mutate")
    failed = rows_of(world.sheets("blame")[0], "failed")
    assert 1 <= len(failed) <= 3
    assert failed[0]["replies"][0][1].count("Closing") == 200


@pytest.mark.parametrize("method", METHODS)
def test_every_method_gains_within_its_cap_and_shows_no_adviser_a_held_out_row(method):
    world = Scripted(method=method, caps=Caps(600, 5.0), always_judge=True)
    history = world.go()
    assert history.test.after > history.test.before
    assert world.gate.sent <= 600
    advice = "".join(request.text for request in world.requests if request.role != "agent")
    assert "train ticket" in advice or method == "tpe"
    assert not re.search("(validation|test) ticket", advice)


def test_a_fix_is_tried_on_rows_that_the_mutator_was_not_shown():
    world = Scripted()
    history = world.go(until="try")
    shown = world.asked("mutate")[0].user
    for evidence in history.evidence.values():
        assert any(f'"{world.task.train_rows[row].inputs["input"]}"' not in shown for row in evidence.fixed)


class Reading(Scripted):
    """Its blamer also finds rules in rows that were never run, one of which is rare."""

    topics = (*Scripted.topics * 5, "fraud")
    rules = RULES | {"fraud": "security"}

    def reader(self, request):
        return super().reader(request) + " and so on" * 100

    def blame(self, sheet, request):
        unrun = [{"row": n, "input": text, "right": right} for n, text, right in rows_of(sheet, "not_run")]
        more = "".join(f"\n{json.dumps(row)}" for row in unrun if row["right"] != "general")
        return super().blame(sheet | {"failed": sheet["failed"] + more}, request)


class Varied(Reading):
    """Too many of its rows are one of a kind for the first survey to come to the rare rule."""

    topics = (*Scripted.topics, *(f"matter{number}" for number in range(72)), "fraud")


def test_a_rule_is_found_in_a_row_that_was_read_and_not_run():
    world = Varied(rows=81)
    history = world.go(until="check")
    assert "fraud" not in world.sheets("blame")[0]["failed"]
    assert rule("fraud", "security") in world.champion["router"]
    assert len({trial.rollout.row for trial in history.training.values()}) < 60
    without = Varied(rows=81, unrun_rows=False)
    without.go(until="check")
    assert "fraud" not in without.champion["router"]


class Careless(Scripted):
    """The fix for parcels does nothing, and the one for logins also misroutes most rows that passed."""

    def fix(self, number, text, request):
        if "parcel" in text:
            text = "Mind the post."
        if "login" in text:
            text += "".join(f" {rule(topic, 'access')}" for topic in ("hello", "thanks", "hours", "jobs"))
        return super().fix(number, text, request)


def test_a_useless_fix_is_dropped_and_a_harmful_one_is_parted_from_those_that_work():
    world = Careless(rounds=1)
    history = world.go()
    router = world.champion["router"]
    assert (rule("refund", "billing") in router, "post" in router, "access" in router) == (True, False, False)
    broken = {c.edit.new: len(history.evidence[c.id].broken) for c in mutations(history)}
    assert [text for text, count in broken.items() if count] == [text for text in broken if "login" in text]


def test_the_advisers_are_told_what_was_tried_and_the_fault_carries_over():
    world = Careless(rounds=2)
    history = world.go()
    assert "Mind the post.”: fixes 0 of 3, dropped" in world.sheets("blame")[1]["open_faults"]
    assert "Mind the post.”: fixes 0 of 3, dropped" in world.asked("mutate")[1].user
    assert len(history.faults) == 4


def test_a_run_with_rows_that_still_fail_never_says_that_nothing_is_left_to_fix():
    history = Careless(patience=5).go()
    assert history.stopped.startswith("no fault worth its cost is left")
    assert "given up" in statuses(history, history.held(history.champion)).values()


class Upstream(Scripted):
    """The reader leaves the topic out until it is told to name it."""

    def reader(self, request):
        return super().reader(request) if "Name the topic" in request.system else "A customer wrote."

    def blame(self, sheet, request):
        rows = [row["row"] for row in rows_of(sheet, "failed")]
        agent = "router" if "reader" in sheet.get("locked", "") else "reader"
        return {"faults": [{"fault": "The topic is lost.", "rows": rows, "agent": agent, "misleads": "router"}]}

    def fix(self, number, text, request):
        return [{"fix": number, "find": "You r", "put": "below", "text": "Name the topic."}]


KNOWS_THE_RULES = {"router": {"prompt": "\n".join([ROUTER, *(rule(*pair) for pair in RULES.items())])}}


def test_a_fault_is_fixed_upstream_where_it_starts():
    world = Upstream(agents=KNOWS_THE_RULES)
    history = world.go()
    assert [(blame.agent, blame.accuser) for blame in history.blames] == [("reader", "router")]
    assert world.champion["router"] == KNOWS_THE_RULES["router"]["prompt"]
    assert history.test.after == 1
    assert Upstream(agents=KNOWS_THE_RULES, upstream_blame=False).go().test is None


class Format(Upstream):
    """The router can use the topic only if both ends agree on tags, and either end alone spoils every row."""

    def reader(self, request):
        return f"<t>{topic_of(request.user)}</t>" if "Use tags" in request.system else "A customer wrote."

    def router(self, request):
        if ("<t>" in request.user) != ("Read tags" in request.system):
            return "confused"
        return RULES.get(topic_of(request.user), "general") if "<t>" in request.user else "general"

    def fix(self, number, text, request):
        return [
            {"fix": number, "find": "You read", "put": "below", "text": "Use tags."},
            {"fix": number, "find": "You route", "put": "below", "text": "Read tags.", "agent": "router"},
        ]


def test_a_pair_is_adopted_whole_and_shows_in_the_table_of_its_handoff():
    history = Format().go()
    assert history.test.after == 1
    assert [c.agent for c in mutations(history, "pair")] == ["reader", "router"]
    (neither, router_only), (reader_only, both) = history.events(Selected)[0].selection.combined.handoffs[0]
    assert min(neither, both) > max(router_only, reader_only)


class Small(Scripted):
    """Its router follows a table, and no sentence."""

    def router(self, request):
        listed = re.search(rf"{topic_of(request.user)} -> (\w+)", request.system)
        return listed[1] if listed else "general"

    def recast(self, sheet, request):
        faults = (rows_of(sheet, tag)[0]["fault"].split() for tag in sheet if tag.startswith("fault:"))
        table = "\n".join(f"{words[1]} -> {words[-1][:-1]}" for words in faults)
        return {"edits": [{"find": "1. Be", "through": "say general.", "text": f"{table}\nother -> general"}]}


def test_rules_that_the_model_does_not_follow_are_recast_in_the_next_round():
    world = Small()
    history = world.go()
    assert [(c.round, len(c.faults)) for c in mutations(history, "recast")] == [(2, 4)]
    assert re.fullmatch(
        r"You route tickets.\n\nRules:\n(\w+ -> \w+\n){5}\nReply with the desk.", world.champion["router"]
    )
    assert set(statuses(history, history.held(history.champion)).values()) == {"fixed"}
    assert history.test.after == 1


def test_an_agent_that_the_blamer_finds_confused_is_recast_at_once():
    world = Small(rounds=1)
    world.blame = lambda *asked: Small.blame(world, *asked) | {"confused": ["router"]}
    assert world.go().test.after == 1
    assert not world.asked("mutate")


def test_an_agent_that_follows_its_rules_is_never_recast():
    world = TenRules(rows=120)
    world.go()
    assert not world.asked("recast")


class Inert(Scripted):
    def router(self, request):
        return "general"


def test_prompts_that_make_no_difference_come_back_unchanged_and_untested():
    world = Inert()
    history = world.go()
    assert mutations(history)
    assert (history.champion, history.test) == (history.start, None)
    assert {trial.split for trial in history.trials} == {"train"}


class Coin(Scripted):
    def router(self, request):
        return RULES.get(topic_of(request.user), "general") if self.luck(request) < 0.5 else "nowhere"


def test_luck_is_noticed_and_seldom_changes_the_champion():
    histories = [Coin(seed=seed, rounds=3).go() for seed in range(12)]
    assert all(any(trial.rerun for trial in history.trials) for history in histories)
    assert sum(history.champion != history.start for history in histories) <= 1


def test_steady_replies_are_rerun_only_a_few_times():
    assert 1 <= sum(trial.rerun for trial in Careless().go().trials) <= 6


class Overfit(Scripted):
    def router(self, request):
        return "nowhere" if "Send" in request.system and "train" not in request.user else super().router(request)


def test_a_challenger_that_loses_on_validation_rows_is_given_up():
    history = Overfit(rounds=1).go()
    assert [event.check.outcome for event in history.events(Checked)] == ["lost"]
    assert history.incumbent == history.champion == history.start


def test_one_rule_that_loses_a_check_does_not_take_the_good_ones_with_it():
    world = Scripted()
    hurts = lambda request: "Send invoice" in request.system and "train" not in request.user  # noqa: E731
    world.router = lambda request: "nowhere" if hurts(request) else Scripted.router(world, request)
    history = world.go()
    assert history.events(Checked)[0].check.outcome == "lost"
    assert history.test.after > history.test.before


def test_a_fault_is_fixed_although_not_all_of_its_rows_were_run_again():
    history = Scripted(rounds=1).go()
    assert set(statuses(history, history.held(history.champion)).values()) == {"fixed"}


class Flaky(Scripted):
    """The provider fails once on every third request to the router."""

    def router(self, request):
        if self.luck(request) < 0.3 and self.requests.count(request) == 1:
            raise UnansweredError("It is down.")
        return super().router(request)


def test_unscored_rows_are_tried_again_and_count_against_nobody():
    history = Flaky().go()
    assert any(trial.rollout.score is None for trial in history.trials if trial.split == "validation")
    assert (history.test.after, history.test.unscored) == (1, 0)


def test_an_adviser_that_does_not_answer_pauses_the_run_and_ends_nothing():
    world = Scripted()
    world.blame = lambda *_: (_ for _ in ()).throw(UnansweredError("It is down."))
    with pytest.raises(MaproError, match=r"paused at the blamer.*It is down"):
        world.go()
    del world.blame
    assert world.go().test.after == 1


class Wordy(Scripted):
    FILLER = " This matters a great deal, so do always keep it firmly in mind."

    def fix(self, number, text, request):
        return super().fix(number, text + self.FILLER, request)

    def tidy(self, sheet, request):
        lines = [line for line in sheet["prompt:router"].splitlines() if self.FILLER in line]
        return {"edits": [{"find": line, "text": self.shortened(line)} for line in lines]}

    def shortened(self, line):
        return line.replace(self.FILLER, "")


def test_tidying_wins_on_cost_at_the_same_score():
    world = Wordy()
    history = world.go()
    assert len(mutations(history, "tidy")) == len(world.asked("tidy")) == 1
    assert Wordy.FILLER not in world.champion["router"]
    assert history.test.after == 1


def test_tidying_that_loses_a_rule_is_dropped():
    world = Wordy()
    world.shortened = lambda line: "3. Be good." if "refund" in line else Wordy.shortened(world, line)
    assert world.go().test.after == 1
    assert Wordy.FILLER in world.champion["router"]


def test_tidying_may_not_touch_the_users_own_text():
    world = Wordy()
    world.tidy = lambda *asked: {"edits": [*Wordy.tidy(world, *asked)["edits"], {"find": "Be fair", "text": "Fair"}]}
    assert world.go().candidates[-1].stopped == "it changes text that the search did not add"


class Babbling(Scripted):
    """Its advisers never give JSON, and its router learns from examples."""

    def blame(self, sheet, request):
        return "Well, it is hard to say."

    mutate = blame

    def router(self, request):
        shown = re.search(rf"Topic: {topic_of(request.user)}\n=> (\w+)", request.system)
        return shown[1] if shown else "general"


def test_a_weak_adviser_is_noticed_and_no_longer_paid():
    world = Babbling()
    history = world.go()
    assert (len(world.asked("blame")), len(world.asked("mutate"))) == (2, 4)
    assert "not JSON" in history.events(Blamed)[0].trouble
    assert re.match(r"no mutation worked.*stronger mutator, or allow examples", history.stopped)
    assert not mutations(history)


def test_with_examples_allowed_a_search_gains_with_no_adviser():
    world = Babbling(examples=True)
    assert world.go().test.after == 1
    assert "train ticket" in world.champion["router"]


def test_a_refinement_is_tried_and_kept_only_if_it_works():
    lessons = (
        FittedRefinement("good", rule("parcel", "shipping"), ("router",)),
        FittedRefinement("idle", "Smile.", ("router",)),
    )
    world = Careless(refinements=lessons, rounds=1)
    history = world.go()
    assert {c.refinement for c in mutations(history, "refinement")} == {"good", "idle"}
    assert re.search(r"\d\. Send parcel", world.champion["router"])
    assert "Smile" not in world.champion["router"]


GIVEN = {"router": {"candidates": ("You route. Say general.", KNOWS_THE_RULES["router"]["prompt"])}}


@pytest.mark.parametrize("mutable", [False, True])
def test_the_best_of_the_given_prompts_is_found_with_no_judge(mutable):
    world = Scripted(agents=GIVEN, mutations=mutable, judge=False)
    world.go()
    assert world.champion["router"] == KNOWS_THE_RULES["router"]["prompt"]
    assert not world.asked("judge_pool")


@pytest.mark.parametrize(("price", "calls"), [(Price(0.01, 0.05), 2), (Price(3, 15), 0)])
def test_the_judge_is_asked_only_where_it_costs_less_than_the_rollouts_that_it_saves(price, calls):
    rivals = {name: {"candidates": ("One.", "Two.", "Three.")} for name in ("reader", "router")}
    world, judge = Scripted(agents=rivals, mutations=False, rounds=1), Scripted()
    judge.identity, judge.price = "judge", price
    world.gate.roster = replace(world.gate.roster, roles={"judge": judge})
    world.services = replace(world.services, roster=world.gate.roster)
    world.go()
    assert len(judge.asked("judge_pool")) == calls


def test_a_judges_opinion_never_promotes():
    history = Inert(agents=GIVEN, mutations=False, always_judge=True).go()
    assert max(history.opinions, key=lambda i: history.opinions[i].mean) == 3
    assert history.champion == history.start


def test_a_measured_effect_is_near_the_truth_although_trials_crowd_on_failing_rows():
    history = Reading(rows=82).go(until="try")
    truth = {"fraud": 1 / 41} | dict.fromkeys(RULES, 5 / 41)
    for mutation in mutations(history):
        effect = history.effects[mutation.id]
        assert effect.mean == pytest.approx(truth[mutation.edit.new.split()[2]], abs=0.04)
