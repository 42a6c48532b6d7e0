import math

import pytest
from hypothesis import given
from hypothesis import strategies as st

from mapro_core.data.rows import Row, Splits, make_row
from mapro_core.errors import InputError, MaproError
from mapro_core.execution.rollout import Rollout, Turn
from mapro_core.models.budget import Caps
from mapro_core.models.calls import Reply
from mapro_core.models.cost import Cost
from mapro_core.search.prompts.replacements import Replacement
from mapro_core.search.records import Candidate, Estimate, Evidence, Mutation, Trial
from mapro_core.search.steering.decisions import Decision
from mapro_core.search.steps import Reviewed, Scored, Stopped, Tried
from mapro_core.store.calls import StoredCache, StoredLedger
from mapro_core.store.database import Database
from mapro_core.store.decisions import DecisionStore, StaleError
from mapro_core.store.opened_rows import OpenedRows
from mapro_core.store.runs import RunStore

SPLITS = Splits((Row("a", {"input": "PRIVATE-ROW é"}, ["x", "y"]),), (Row("b", {"input": "007"}, 7),), ())


@pytest.fixture
def database(tmp_path):
    return Database(tmp_path / "mapro.db")


@pytest.fixture
def runs(database):
    return RunStore(database)


@pytest.fixture
def run(runs):
    return runs.create("'; DROP TABLE runs", '{"a": 1}', SPLITS, Caps(50, 1.5), "all")


@pytest.fixture
def decisions(database):
    return DecisionStore(database)


def test_a_run_comes_back_as_it_was_stored_and_changed(runs, run):
    runs.update(run, status="paused", cause="why", finish=True, max_cost=None)
    [record] = runs.records()
    assert (record.name, record.status, record.caps) == ("'; DROP TABLE runs", "paused", Caps(50))
    assert record.finish is True
    assert (runs.setup(run), runs.splits(run)) == ('{"a": 1}', SPLITS)
    with pytest.raises(InputError, match="no run 'other'"):
        runs.record("other")


def test_any_step_comes_back_equal(runs, run):
    @given(st.text(), st.floats(allow_nan=False))
    def round_trip(text, number):
        step = Tried(
            round=1,
            worth=Cost(3, 40, number),
            evidence={3: Evidence(True, (text,), (text,))},
            candidates=(Candidate(3, text, text, "mutator", edit=Mutation("rule", (Replacement(0, "", text),))),),
            pools={text: (0, 3)},
            trials=(Trial((0, 3), "train", Rollout("a", (Turn("x", text, text),), text, None)),),
            effects={3: Estimate(number, math.inf)},
        )
        position = runs.record(run).steps
        runs.append(run, position, step)
        assert runs.steps(run, position) == [step]

    round_trip()


@pytest.mark.parametrize("position", [0, 2])
def test_steps_are_only_appended(runs, run, position):
    runs.append(run, 0, Scored())
    with pytest.raises(MaproError, match="another worker"):
        runs.append(run, position, Tried())


def test_undo_takes_back_a_whole_act_or_one_decision_and_ids_are_not_reused(decisions, run):
    first = decisions.add(run, [Decision("veto", 1, "too long"), Decision("override", 2, other=3, value=0.5)])
    bulk = decisions.add(run, [Decision("accept", 4), Decision("accept", 5)])
    assert decisions.undo(run) == bulk
    assert decisions.undo(run, first[0].id) == first[:1]
    assert decisions.standing(run) == first[1:]
    assert decisions.add(run, [Decision("accept", 4)])[0].id == 5
    with pytest.raises(StaleError):
        decisions.undo(run, first[0].id)


def test_a_second_tab_cannot_decide_the_same_card_but_can_decide_another(runs, decisions, run):
    seen = runs.record(run).revision
    decisions.add(run, [Decision("veto", 1)], seen)
    with pytest.raises(StaleError):
        decisions.add(run, [Decision("accept", 2), Decision("accept", 1)], seen)
    decisions.add(run, [Decision("accept", 3)], seen)
    assert [decision.candidate for decision in decisions.standing(run)] == [1, 3]


def test_a_branch_keeps_what_came_before_its_point(database, runs, run):
    for position in range(3):
        StoredLedger(database, run).use(f"key {position}")
        runs.append(run, position, Reviewed(round=position, calls=position + 1))
    branch = runs.branch(run, 2, "branch", setup="{}")
    assert (runs.steps(branch), runs.splits(branch), runs.setup(branch)) == (runs.steps(run)[:2], SPLITS, "{}")
    assert StoredLedger(database, branch).used() == 2


def test_test_rows_stay_opened_for_later_runs(database, runs, run):
    def rows(texts):
        return [make_row({"input": text}) for text in texts]

    opened = OpenedRows(database)
    opened.add(run, rows("ab"))
    opened.add("later", rows("bc"))
    assert opened.count_before(run, rows("ab")) == 0
    runs.delete(run)
    assert opened.count_before("later", rows("bcd")) == opened.count_before("later", rows("BCD")) == 1


def test_deleting_erases_the_bytes_and_keeps_what_another_run_uses(database, runs, decisions, run, tmp_path):
    other, cache = runs.create("other", "{}", Splits((), (), ()), Caps()), StoredCache(database)
    for key, text, users in [("own", "PRIVATE-REPLY" * 9999, [run]), ("shared", "kept", [run, other])]:
        cache.put(key, Reply(text))
        for user in users:
            StoredLedger(database, user).use(key)
    runs.append(run, 0, Stopped(stopped="PRIVATE-STEP"))
    decisions.add(run, [Decision("veto", 1, "PRIVATE-REASON")])
    reader, before = Database(database.path), database.size()
    runs.delete(run)
    assert not any(b"PRIVATE" in file.read_bytes() for file in tmp_path.glob("mapro.db*"))
    assert StoredCache(reader).get("shared") == Reply("kept")
    assert database.size() < before
