"""How many rows a survey runs, and which."""

from dataclasses import replace

from mapro_core.data.rows import make_row
from mapro_core.models.budget import Caps
from mapro_core.search.clusters import clusters_of
from mapro_core.search.stages.survey import pilot, survey
from tests.search.scripted import Scripted
from tests.search.situations import add_rule, add_scores, search_of
from tests.search.test_loop import KNOWS_THE_RULES, Reading


def surveyed(world):
    """The trials of a survey that follows the first few rollouts."""
    history = world.go(until="survey")
    before = len(history.trials)
    survey(search_of(world, "survey", round=1))
    return history.trials[before:]


def test_the_first_rollouts_take_little_of_a_small_cap():
    assert len(Scripted(caps=Caps(40)).go(until="survey").trials) == 2


def test_more_rows_are_run_before_the_users_own_code_is_held_to_be_at_fault():
    world = Scripted()
    executor, early = world.services.executor, world.task.splits.train[:4]
    plain = executor.rollout
    executor.rollout = lambda prompts, row: replace(plain(prompts, row), suspect=row in early)
    pilot(search_of(world, "survey"))
    assert len(world.history.trials) == 12


def test_a_survey_ends_once_it_has_failures_enough():
    world = Scripted(rows=200)
    world.router = lambda _: "lost"
    assert len(surveyed(world)) < 16


def test_a_survey_that_finds_no_failure_ends_after_64_rows():
    assert len(surveyed(Scripted(rows=200, agents=KNOWS_THE_RULES))) <= 64


def test_a_survey_leaves_most_of_the_money_for_trying_mutations():
    world = Scripted(agents=KNOWS_THE_RULES, caps=Caps(100))
    world.go(until="survey")
    before = search_of(world).budget.rollouts
    assert 0 < len(world.go(until="survey").steps[-1].trials) < before / 2


class RareFault(Reading):
    rules, topics = {"fraud": "security"}, ("fraud", *["hello"] * 19)


def test_rows_that_failed_under_earlier_prompts_are_run_again_first():
    world = Scripted(rows=200)
    stale = add_scores(world, (0, 1), [0.0] * 3, first=100)
    world.history.incumbent = (0, add_rule(world.history, "A."))
    survey(search_of(world, "survey", round=2))
    assert tuple(trial.rollout.row for trial in world.history.trials[3:6]) == stale


class Unclustered(RareFault):
    """Each passing row has an answer of its own, so no survey comes to the end of the clusters."""

    def split(self, name, count):
        rows = super().split(name, count)
        return tuple(replace(row, target=[row.target, f"desk {n}"]) for n, row in enumerate(rows))


def test_a_survey_runs_few_rows_where_the_blamer_can_read_the_rest_for_less():
    assert len(surveyed(Unclustered(rows=200))) <= 24 < len(surveyed(Unclustered(rows=200, unrun_rows=False)))


def test_a_row_with_a_complaint_is_run_before_the_others():
    world = Scripted()
    *others, last = world.task.splits.train
    train = (*others, replace(last, complaint="Too curt."))
    world.task = replace(world.task, splits=replace(world.task.splits, train=train))
    assert surveyed(world)[0].rollout.row == last.id


def test_rows_whose_words_do_not_point_to_their_answer_form_no_cluster():
    rows = (make_row({"input": f"Ticket {n}"}, "billing" if n % 2 else "care") for n in range(20))
    assert {len(members) for members in clusters_of({row.id: row for row in rows}).members.values()} == {1}
