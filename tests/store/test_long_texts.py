import math
import random

import pytest

from mapro_core.data.rows import Splits
from mapro_core.errors import DamagedRunError
from mapro_core.execution.rollout import LONG_TEXT, Rollout, ToolUse, Turn
from mapro_core.models.budget import Caps
from mapro_core.models.calls import Reply
from mapro_core.models.cost import Cost
from mapro_core.search.records import Estimate, Trial
from mapro_core.search.steps import Tried
from mapro_core.store.calls import StoredCache
from mapro_core.store.database import Database
from mapro_core.store.long_texts import packed
from mapro_core.store.runs import RunStore


def text(seed, length=5 * LONG_TEXT):
    return "".join(random.Random(seed).choices(["a", " ", "é", "😀", "\0", "\r\n", '"$text"', "\\"], k=length))[:length]


def step(*texts):
    turns = [Turn("a", each, each, thinking=each, tool_uses=(ToolUse("find", "{}", each),)) for each in texts]
    trials = tuple(Trial((0,), "train", Rollout("row", (turn,), turn.output, 1.0)) for turn in turns)
    return Tried(trials=trials, effects={1: Estimate(0.5, math.inf)}, worth=Cost(3))


@pytest.fixture
def database(tmp_path):
    return Database(tmp_path / "mapro.db")


def stored(database, *steps):
    store = RunStore(database)
    run = store.create("long", "{}", Splits((), (), ()), Caps(10))
    for position, each in enumerate(steps):
        store.append(run, position, each)
    return store, run


@pytest.mark.parametrize("length", [0, 50, LONG_TEXT - 1, LONG_TEXT, 5 * LONG_TEXT])
def test_a_text_of_any_length_comes_back_as_it_was(database, length):
    steps = [step(text(1, length), "short"), step(text(2, length), text(1, length))]
    store, run = stored(database, *steps)
    assert store.steps(run) == steps and store.steps(run, 1) == steps[1:]
    reply, cache = Reply(text(3, length)), StoredCache(database)
    assert cache.put("key", reply) == cache.get("key") == reply


def test_a_long_text_is_held_once_on_disk_and_in_memory(database):
    written = step(text(1), text(1))
    store, run = stored(database, written, step(text(1)))
    [(size,)] = database.query("SELECT (SELECT sum(length(body)) FROM steps) + sum(length(body)) FROM step_texts")
    assert size < len(text(1)) / 2
    rollouts = [trial.rollout for each in (written, *store.steps(run)) for trial in each.trials]
    assert len({id(held) for each in rollouts for held in (each.output, each.turns[0].input)}) == 1


def test_deleting_a_run_erases_the_long_texts_that_no_branch_has_kept(database, tmp_path):
    def is_on_disk(seed):
        return any(packed(text(seed))[:200] in file.read_bytes() for file in tmp_path.glob("mapro.db*"))

    store, run = stored(database, step(text(1)), step(text(1), text(2)))
    branch = store.branch(run, 1, "branch")
    assert is_on_disk(1) and is_on_disk(2)
    store.delete(run)
    assert store.steps(branch) == [step(text(1))] and not is_on_disk(2)
    store.delete(branch)
    assert not is_on_disk(1)


@pytest.mark.parametrize("harm", ["DELETE FROM step_texts", "UPDATE step_texts SET body = x'00'"])
def test_a_run_that_has_lost_a_long_text_is_reported_as_damaged(database, harm):
    store, run = stored(database, step(text(1)))
    database.query(harm)
    with pytest.raises(DamagedRunError):
        store.steps(run)
