"""Rows that have one answer for one reason are surveyed, read and counted as a cluster."""

import random

import pytest

from mapro_core.data.rows import make_row
from mapro_core.figures.results.trajectory import training_points
from mapro_core.search.clusters import clusters_of
from mapro_core.search.faults import standing
from mapro_core.search.stages.blaming.open_rows import worth_examining
from mapro_core.search.stages.blaming.unrun_rows import lookalikes, unread_rows
from mapro_core.search.stages.survey import FEW_ROWS, survey
from mapro_core.search.stages.try_mutations import try_these
from tests.search.scripted import Scripted, rule, topic_of
from tests.search.situations import add_rule, search_of
from tests.search.steering.test_steering import steering


def keyed(pairs):
    return {row.id: row for row in (make_row({"input": text}, answer) for text, answer in pairs)}


def texts(rows, chosen):
    return [rows[row].inputs["input"] for row in chosen]


@pytest.mark.parametrize("form", ["Ticket {number}: my {subject}", "{number}号:我的{subject}"])
def test_rows_that_share_an_answer_are_told_apart_by_their_reason_in_any_script(form):
    subjects = ("refund", "invoice", "parcel", "login") if form.isascii() else ("退款", "发票", "包裹", "登录")
    desks = dict(zip(subjects, ("billing", "billing", "shipping", "access"), strict=True))
    rows = keyed((form.format(number=n, subject=s), desks[s]) for n, s in enumerate(subjects * 4))
    assert {len(cluster) for cluster in clusters_of(rows).members.values()} == {4}


def test_rows_with_answers_of_their_own_or_none_are_taken_in_their_order():
    for answer in ("Answer {}", ""):
        rows = keyed((f"Question {n} on {n % 2}", answer.format(n) or None) for n in range(12))
        assert clusters_of(rows).first_of_each(rows, ()) == list(rows)
        assert clusters_of(rows).share(list(rows)[:2], list(rows)[:8]) == pytest.approx(0.25)


@pytest.mark.parametrize("seed", range(20))
def test_clusters_divide_the_rows_and_all_that_were_looked_at_stand_for_everything(seed):
    chance = random.Random(seed)
    rows = keyed((" ".join(chance.choices("abcdefgh", k=3)), chance.choice("xyz")) for _ in range(40))
    clusters, looked_at = clusters_of(rows), chance.sample(list(rows), 9)
    for row, members in clusters.members.items():
        assert row in members and {(clusters.members[m], rows[m].target) for m in members} == {
            (members, rows[row].target)
        }
        assert all(rows[rival].target != rows[row].target for rival in clusters.rivals[row])
    assert clusters.share(looked_at, looked_at) == pytest.approx(1)


class LongTail(Scripted):
    """The rare rules are in the last rows. Replies are long, so that reading a row costs less than running it."""

    topics = (*["refund"] * 30, *["parcel"] * 30, *["hello"] * 30, "login", "login", "login")

    def __init__(self, **options):
        super().__init__(rows=len(self.topics), **options)

    def reader(self, request):
        return super().reader(request) + " and so on" * 100

    def topics_of(self, rows):
        return [topic_of(text) for text in texts(self.task.train_rows, rows)]


def test_the_first_survey_runs_a_row_of_every_cluster():
    world = LongTail()
    history = world.go(until="blame")
    assert set(world.topics_of(standing(history))) == set(world.topics)


def test_a_survey_by_cluster_is_not_charted_as_a_training_score():
    assert list(training_points(LongTail().go(until="blame"), "round")) == [0]


def test_a_fault_has_the_share_of_its_cluster_however_few_of_its_rows_were_looked_at():
    world = LongTail()
    shares = {fault.text: fault.share for fault in world.go(until="blame").faults.values()}
    assert shares[rule("login", "access")] < 0.04 < shares[rule("parcel", "shipping")]


def test_the_blamer_reads_a_few_rows_of_each_cluster_and_none_of_one_that_passes():
    world = LongTail()
    search, rows = search_of(world, "blame", round=1), world.task.splits.train
    search.roll_out([(world.history.start, rows[0]), (world.history.start, rows[60])])
    read = world.topics_of(row.id for row in unread_rows(search))
    assert read == [*["refund"] * 4, *["parcel"] * 4, *["login"] * 3]


class MostlyRight(LongTail):
    topics = (*["hello"] * 45, *["parcel"] * 45, "login", "login", "login")
    rules = {"login": "access", "parcel": "shipping"}  # noqa: RUF012

    def router(self, request):
        return "shipping" if "parcel" in request.user else super().router(request)


def test_a_survey_is_short_once_every_cluster_has_been_run():
    world = MostlyRight(unrun_rows=False)
    search = search_of(world, "survey", round=1)
    search.roll_out((world.history.start, row) for row in world.task.splits.train[::45])
    survey(search)
    assert len(world.history.trials) == 3 + FEW_ROWS


def test_the_blamer_is_shown_the_rows_that_outvote_a_wrong_answer():
    class Mislabelled(LongTail):
        def split(self, name, count):
            return (make_row({"input": f"{name} ticket about parcel"}, "billing"), *super().split(name, count))

    world = Mislabelled()
    search, odd = search_of(world, "blame", round=1), world.task.splits.train[0]
    hello = {row.id: row for row in world.task.splits.train[61:70]}
    search.roll_out((world.history.start, row) for row in (odd, *hello.values()))
    assert world.topics_of(lookalikes(search, [odd.id], hello))[:3] == ["parcel"] * 3


def test_rows_that_a_mutation_on_offer_fixes_are_not_examined_again_unless_it_is_vetoed():
    world = Scripted()
    search, rows = search_of(world, "try", round=1), world.task.splits.train[:8]
    search.roll_out((world.history.start, row) for row in rows)
    mutation = add_rule(world.history, rule("refund", "billing"))
    assert try_these(search, [mutation]).evidence[mutation].fixed == (rows[0].id,)
    assert list(worth_examining(search)) == [row.id for row in rows[1:4]]
    vetoed = search_of(world, "blame", steering("none", ("veto", mutation)), round=1)
    assert rows[0].id in worth_examining(vetoed)


def test_rows_too_long_to_read_do_not_keep_the_blamer_from_the_short_ones_behind_them():
    class LongFirst(LongTail):
        def split(self, name, count):
            long = (make_row({"input": f"{name} {n} about hello " + "and more " * 400}, f"desk{n}") for n in range(125))
            return (*(long if name == "train" else ()), *super().split(name, count))

    world = LongFirst()
    search = search_of(world, "blame", round=1)
    search.roll_out([(world.history.start, world.task.splits.train[-1])])
    assert "refund" in world.topics_of(row.id for row in unread_rows(search))
