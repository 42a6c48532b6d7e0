"""One run of the product, step by step, in words."""

from collections import Counter
from collections.abc import Iterator
from statistics import fmean

from benchmarks.arena.curves import held_out
from benchmarks.arena.run import Run
from benchmarks.arena.task import PromptSet
from benchmarks.arena.worlds.rulebook import rules_in
from benchmarks.arena.worlds.tickets import FLAG_DESKS
from benchmarks.arena.worlds.world import World
from mapro_core.search.history import History
from mapro_core.search.steps import Blamed, Checked, Selected, Step, Stopped, Tested, Tried


def print_step(world: World, run: Run, history: History, step: Step) -> None:
    spend = run.bill.spend
    rollouts = ", ".join(f"{count} {split}" for split, count in Counter(t.split for t in step.trials).items())
    totals = f"${spend.dollars:.3f} and {spend.agent_calls} + {spend.adviser_calls} calls so far"
    print(f"Round {step.round}, {step.stage}: {totals}; rollouts: {rollouts or 'none'}")
    for line in _details(world, run, history, step):
        print(f"    {line}")


def _details(world: World, run: Run, history: History, step: Step) -> Iterator[str]:
    truth = world.policy(run.seed) | FLAG_DESKS

    def verdict(text: str) -> str:
        """What the optimizer cannot know."""
        rules = rules_in(text)
        if any(truth.get(rule.subject) != rule.desk for rule in rules):
            return " [false or too broad]"
        return " [too narrow]" if any(rule.tone for rule in rules) else ""

    def true_score(prompts: tuple[int, ...]) -> str:
        return f"{fmean(held_out(run.task, run.meter, PromptSet(history.prompts(prompts))).scores):.3f}"

    for candidate in step.candidates:
        if candidate.edit:
            stopped = f" (stopped: {candidate.stopped})" if candidate.stopped else ""
            edit = candidate.edit
            text = f"{edit.old[:60]!r} to {edit.new[:90]!r}" if edit.old else repr(edit.new[:90])
            yield f"{candidate.id} {edit.kind} for {candidate.agent}, fault {candidate.fault}: {text}{stopped}"
    match step:
        case Blamed():
            yield f"read {len(step.shown)} failed and {len(step.read)} unrun rows, doubted {len(step.doubted)}"
            for fault in step.faults:
                yield f"fault {fault.id}, {fault.agent}, {len(fault.rows)} rows: {fault.text}{verdict(fault.text)}"
        case Tried():
            for number, evidence in step.evidence.items():
                tried = history.candidates[number].edit
                outcome = "worked" if evidence.worked else "did not work"
                yield f"{number} {outcome}: {evidence}{verdict(tried.new) if tried else ''}"
        case Selected(incumbent=chosen) if chosen:
            yield f"the incumbent holds {sorted(history.held(chosen))} [held out: {true_score(chosen)}]"
        case Checked(check=check):
            scores = " to ".join(f"{score or 0:.3f}" for score in (check.before, check.after))
            yield f"{check.outcome}: {scores} on {check.rows} rows [champion held out: {true_score(history.champion)}]"
        case Stopped():
            yield step.stopped
        case Tested(test=test) if test:
            yield f"{test.before:.3f} to {test.after:.3f}, interval {test.interval[0]:.3f} to {test.interval[1]:.3f}"
