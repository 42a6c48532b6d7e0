"""Whatever a person does to a run, in whatever order, their decisions hold.

MAPRO_TEST_EXAMPLES=300 runs the state machine for longer, on other examples each time.
"""

import os
import re
import tempfile
from dataclasses import dataclass, replace
from pathlib import Path

import pytest
from hypothesis import HealthCheck, settings
from hypothesis import strategies as st
from hypothesis.stateful import (
    RuleBasedStateMachine,
    initialize,
    invariant,
    precondition,
    rule,
    run_state_machine_as_test,
)

from mapro_core.data.splits import split
from mapro_core.errors import InputError
from mapro_core.inference.solve import solve
from mapro_core.pipeline.formats.read import read_pipeline
from mapro_core.runs import archive
from mapro_core.runs.decisions import corrected, set_aside, stated_fault, stated_rule
from mapro_core.runs.results.report import report
from mapro_core.runs.samples import sample
from mapro_core.runs.setup import Model, Models, Setup
from mapro_core.runs.workspace import Workspace
from mapro_core.search.steering.decisions import Decision
from mapro_core.search.steering.review_limits import MOST_IN_A_ROUND
from mapro_core.search.steps import Selected
from mapro_core.search.task import Options

MORE_EXAMPLES = int(os.environ.get("MAPRO_TEST_EXAMPLES", "0"))
ANY = st.integers(0, 10**6)
LEAST_SENTENCE = 12  # characters


@dataclass(frozen=True)
class Word:
    """A decision, and the sentences that it rules out of its agent's prompt, as the person read them."""

    decision: Decision
    agent: str
    ruled_out: tuple[str, ...]


def plain(text):
    return " ".join(re.findall(r"[^\W\d]+", text.casefold()))


def added_sentences(history, candidate):
    """Found from the texts alone, with none of the product's notions of a change."""
    found = history.candidates[candidate]
    before = plain(history.candidates[found.parent].text) if found.parent is not None else plain(found.text)
    sentences = (plain(sentence) for sentence in re.split(r"(?<=[.!?])\s+|\n", found.text))
    return tuple(sentence for sentence in sentences if len(sentence) >= LEAST_SENTENCE and sentence not in before)


def pick(options, number):
    options = list(options)
    return options[number % len(options)] if options else None


class Steered(RuleBasedStateMachine):
    method = "mapro"

    @initialize(
        name=st.sampled_from(["review-verdict", "scam-screening", "ticket-routing"]),
        review=st.sampled_from(["adopted", "adopted", "all", "none"]),
        seed=st.integers(0, 3),
    )
    def begin(self, name, review, seed):
        self.folder = tempfile.TemporaryDirectory()
        self.workspace, chosen = Workspace(self.folder.name), sample(name)
        options = Options(self.method, seed, rounds=4, pool_size=3, validation_rows=6)
        setup = Setup(chosen.source, chosen.metric, Models(Model("practice")), options, 1500, concurrency=1)
        splits = split(chosen.rows)
        self.run = self.workspace.create(setup, replace(splits, test=splits.test[:6]), review=review)
        self.words, self.past, self.typed = [], {}, 0
        self.work_until(lambda: self.run.history.selection)

    def teardown(self):
        if hasattr(self, "workspace"):
            self.workspace.database.close()
            self.folder.cleanup()

    def work_until(self, is_done):
        while not (is_done() or self.run.waiting or self.run.history.finished or self.run.status == "spent"):
            self.step()

    def decide(self, *decisions, at_once=False):
        history, before = self.run.history, self.run.steering.decisions
        try:
            added = self.run.try_now(*decisions, wait=True) if at_once else self.run.decide(*decisions)
        except InputError:
            assert self.run.steering.decisions == before
            return
        for decision in added:
            if decision.kind in ("accept", "edit", "veto"):  # A later verdict on a card replaces the earlier.
                assert self.run.steering.verdicts[decision.candidate] == decision
            sentences = added_sentences(history, decision.candidate) if decision.kind in ("veto", "ban") else ()
            self.words.append(Word(decision, history.candidates[decision.candidate].agent, sentences))

    def card(self, number):
        history = self.run.history
        return pick(self.run.waiting or (c.id for c in history.candidates if c.edit and not c.stopped), number)

    def cell(self, number):
        history = self.run.history
        return pick(
            (
                i
                for past in history.rounds[-2:]
                if past.selection
                for pool in past.selection.pools.values()
                for i in pool
            ),
            number,
        )

    def own_sentence(self):
        self.typed += 1
        return f"Mind point {'abcdefghijklmnopqrstuvwxyz'[self.typed % 26] * (1 + self.typed // 26)} of the handbook."

    def is_open(self):
        return not self.run.history.finished

    @precondition(is_open)
    @rule()
    def step(self):
        before, steering = self.run.history, self.run.steering
        self.run.work("step")
        history = self.run.history
        for step in history.steps[len(before.steps) :]:
            for trial in step.trials:
                self.check_none_is_ruled_out(history.prompts(trial.prompts))
                if steering.review == "all":
                    assert not steering.undecided(history, trial.prompts)
                assert trial.rollout.row not in self.aside
        if len(history.steps) > len(before.steps):
            self.check_none_is_ruled_out(self.run.steering.prompts(history, history.incumbent))

    @precondition(is_open)
    @rule()
    def accept_all_and_go_on(self):
        self.decide(*(Decision("accept", card) for card in self.run.waiting))
        rounds = len(self.run.history.events(Selected))
        self.work_until(lambda: len(self.run.history.events(Selected)) > rounds + 1)

    @rule(kind=st.sampled_from(["accept", "veto"]), number=ANY)
    def give_a_verdict(self, kind, number):
        if (card := self.card(number)) is not None:
            self.decide(Decision(kind, card))

    @rule(number=ANY)
    def roll_back(self, number):
        history = self.run.history
        if (held := pick(sorted(history.held((*history.incumbent, *history.champion))), number)) is not None:
            self.decide(Decision("veto", held, "No."))

    @rule(number=ANY, at_once=st.booleans())
    def edit(self, number, at_once):
        if (card := self.card(number)) is not None:
            history = self.run.history
            text = f"{history.candidates[history.candidates[card].parent].text}\n{self.own_sentence()}"
            self.decide(Decision("edit", card, text), at_once=at_once)

    @rule(kind=st.sampled_from(["pin", "ban", "override", "write"]), number=ANY, value=st.sampled_from([0.0, 1.0]))
    def steer(self, kind, number, value):
        if (cell := self.cell(number)) is not None:
            text = f"{self.run.history.candidates[cell].text} {self.own_sentence()}" if kind == "write" else ""
            self.decide(Decision(kind, cell, text, value=value if kind == "override" else None))

    @rule(state=st.sampled_from([stated_fault, stated_rule]), number=ANY, at_once=st.booleans())
    def say_what_is_wrong(self, state, number, at_once):
        agent = pick(self.run.pipeline.names, number)
        self.decide(state(self.run.history, agent, self.own_sentence()), at_once=at_once)

    @rule(number=ANY, aside=st.booleans())
    def mend_a_row(self, number, aside):
        rows = [self.run.rows[row] for fault in self.run.history.faults.values() for row in fault.rows]
        row = pick(rows or self.run.splits.train[:5], number)
        other = next(other.target for other in self.run.splits.train if other.target != row.target)
        self.decide(set_aside(row) if aside else corrected(row, other))

    @precondition(lambda self: self.run.steering.decisions)
    @rule()
    def undo(self):
        expected, undone = self.run.last_act, self.run.undo()
        assert undone == expected
        acts = {decision.act for decision in undone}
        self.words = [word for word in self.words if word.decision.act not in acts]

    @precondition(is_open)
    @rule(review=st.sampled_from(["adopted", "all", "none"]))
    def switch_review(self, review):
        self.run.set_review(review)

    @precondition(lambda self: self.is_open() and self.run.history.round > 1)
    @rule()
    def stop_and_test(self):
        self.workspace.store.update(self.run.id, finish=True)
        self.decide(*(Decision("accept", card) for card in self.run.waiting))
        self.work_until(lambda: False)
        if self.run.history.finished and self.run.history.test:
            assert self.run.champion.test

    @rule(number=ANY)
    def branch(self, number):
        parent = self.run
        round = pick(range(len(parent.history.rounds)), number)
        self.run = self.workspace.branch(parent.id, round, max_calls=parent.caps.calls + 500)
        kept = self.run.steering.decisions
        is_refusal = {word.decision.id for word in self.in_force() if word.decision.kind in ("veto", "ban")}
        self.words = [word for word in self.words if word.decision.id in is_refusal or word.decision in kept]
        self.words = [self.as_in_branch(word) for word in self.words]
        self.past = {}
        assert self.run.steering.answers == parent.steering.answers
        assert self.run.progress.calls == self.run.history.steps[-1].calls

    def as_in_branch(self, word):
        """The number of a candidate that the branch lacks will go to another."""
        if word.decision.candidate < len(self.run.history.candidates):
            return word
        return replace(word, decision=replace(word.decision, kind="avoid", candidate=-1))

    @precondition(lambda self: not self.is_open())
    @rule()
    def save_and_open(self):
        other = Workspace(Path(self.folder.name) / "other")
        opened = archive.load(other, archive.save(self.run))
        assert (opened.champion, opened.export()) == (self.run.champion, self.run.export())
        assert opened.last_act == self.run.last_act
        assert [c and c.chosen for c in map(opened.choice, self.past)] == [chosen for chosen, _ in self.past.values()]
        other.database.close()

    def in_force(self):
        verdicts = {w.decision.candidate: w for w in self.words if w.decision.kind in ("accept", "edit", "veto")}
        return [w for w in self.words if w.decision.kind != "veto" or verdicts[w.decision.candidate] is w]

    @property
    def aside(self):
        latest = {word.decision.row: word.decision.kind for word in self.words if word.decision.row}
        return {row for row, kind in latest.items() if kind == "aside"}

    def check_none_is_ruled_out(self, prompts):
        """A change of several sentences is back only if all of them are."""
        for word in self.in_force():
            text = plain(prompts[word.agent])
            assert not (word.ruled_out and all(sentence in text for sentence in word.ruled_out)), word

    @invariant()
    def nothing_that_was_turned_down_is_in_the_champion_or_the_export(self):
        self.check_none_is_ruled_out(self.run.prompts)
        for name, text in self.run.export().items():
            (path := Path(self.folder.name) / name).write_text(text, encoding="utf-8")
        assert read_pipeline(path).pipeline.prompts == self.run.prompts

    @invariant()
    def every_pin_is_in_the_champion(self):
        history, steering = self.run.history, self.run.steering
        banned = {word.decision.candidate for word in self.words if word.decision.kind == "ban"}
        pins = (word for word in self.words if word.decision.kind == "pin" and word.decision.candidate not in banned)
        for agent, pinned in {word.agent: word.decision.candidate for word in pins}.items():
            if steering.allows(history, pinned):
                assert self.run.prompts[agent] == history.candidates[pinned].text
            else:  # The pinned prompt has lost what a later decision turned down.
                assert {m for m in self.run.champion.mutations if history.candidates[m].agent == agent} <= {
                    *history.parts[pinned]
                }

    @invariant()
    def no_claim_stands_beside_prompts_that_were_not_tested(self):
        history, found = self.run.history, report(self.run)
        assert found.prompts == self.run.prompts
        if found.test or self.run.champion.test:
            assert history.prompts(history.test.prompts) == self.run.prompts
        else:
            assert "A reliable gain" not in found.verdict

    @invariant()
    def the_chosen_set_is_the_best_of_its_tables_and_a_past_round_never_changes(self):
        history = self.run.history
        for number in (past.number for past in history.rounds if past.selection):
            choice = self.run.choice(number)
            places = {
                name: pool.index(i)
                for (name, pool), i in zip(choice.selection.pools.items(), choice.chosen, strict=True)
            }
            assert solve(*choice.tables, prefer=places).assignment == places
            if choice.is_live:
                self.check_none_is_ruled_out(choice.history.prompts(choice.chosen))
            else:
                assert self.past.setdefault(number, (choice.chosen, choice.overrides)) == (
                    choice.chosen,
                    choice.overrides,
                )

    @invariant()
    def nothing_is_adopted_unseen_and_no_change_is_asked_about_twice(self):
        history, steering, waiting = self.run.history, self.run.steering, self.run.waiting
        decided = {history.changes[card] for card in steering.verdicts}
        assert len({history.changes[card] for card in waiting} - decided) == len(waiting)
        for step in history.steps[-1:]:
            if isinstance(step, Selected) and steering.review == "adopted":
                assert len(step.asks) <= MOST_IN_A_ROUND
        if steering.review != "none" and not history.finished:
            assert {
                history.changes[m] for m in self.run.champion.mutations if not steering.accepted_by(history, m)
            } <= {history.changes[card] for card in waiting}

    @invariant()
    def a_row_that_was_set_aside_counts_nowhere(self):
        history = self.run.history
        counted = {trial.rollout.row for trial in history.training.values()}
        counted |= {row for fault in history.faults.values() for row in fault.rows}
        counted |= {row for found in history.evidence.values() for row in (*found.failing, *found.passing, *found.aim)}
        assert counted.isdisjoint(self.aside)


@pytest.mark.parametrize("method", ["mapro", "paper"])
def test_decisions_hold_in_any_order(method):
    how = settings(
        max_examples=MORE_EXAMPLES or 3,
        stateful_step_count=40 if MORE_EXAMPLES else 25,
        derandomize=not MORE_EXAMPLES,
        deadline=None,
        database=None,
        suppress_health_check=list(HealthCheck),
        phases=["generate"],
    )
    run_state_machine_as_test(type("Steered", (Steered,), {"method": method}), settings=how)
