"""What a search has to show: the champion as decisions leave it, and where its gains came from."""

from dataclasses import dataclass

from mapro_core.execution.rollout import Rollout
from mapro_core.search.faults import credited_faults
from mapro_core.search.history import History
from mapro_core.search.records import Check, Comparison, Trial
from mapro_core.search.steering.decisions import Steering
from mapro_core.search.steps import Checked, Selected, Tried
from mapro_core.wording import counted


@dataclass(frozen=True)
class Champion:
    """The prompts that a user gets: with their pins in, and without what they turned down.

    There is a `test` only if it ran these very prompts. `outdated` says that one ran others. `is_checked` says that
    no decision has changed the set that validation rows chose. `unpromoted` are the mutations that the search has
    adopted, and that validation rows have not confirmed. `models` is by agent that the champion moves.
    """

    prompts: dict[str, str]
    mutations: frozenset[int]
    test: Comparison | None
    outdated: bool
    is_checked: bool
    unpromoted: frozenset[int]
    models: dict[str, str]


@dataclass(frozen=True)
class Rise:
    """What the selection at `History.steps[step]` added to the incumbent, and the faults that this answered.

    `gain` is predicted, where the method measures. `mutations` and `faults` have the largest effect first.
    """

    round: int
    step: int
    gain: float | None
    mutations: tuple[int, ...]
    faults: tuple[int, ...]


def champion_of(history: History, steering: Steering) -> Champion:
    prompts = steering.prompts(history, history.champion)
    held, adopted = steering.held(history, history.champion), steering.held(history, history.incumbent)
    models = {history.candidates[m].agent: model for m in sorted(held) if (model := history.model_under([m]))}
    outdated = history.test is not None and history.as_run(history.test.prompts) != (prompts, models)
    is_checked = history.as_run(history.champion) == (prompts, models)
    return Champion(prompts, held, None if outdated else history.test, outdated, is_checked, adopted - held, models)


def unconfirmed(history: History) -> dict[int, Check | None]:
    """The adopted mutations that the champion lacks, each with the latest check, which turned it down.

    Once the run has ended, those that no check saw are here too. One that a better champion replaced is not.
    """
    checks = (event.check for event in history.events(Checked) if event.check.outcome != "open")
    latest = {mutation: check for check in checks for mutation in history.held(check.challenger)}
    lacking = sorted(history.adopted - history.held(history.champion))

    def is_unconfirmed(mutation: int) -> bool:
        return latest[mutation].outcome != "promoted" if mutation in latest else history.finished

    return {mutation: latest.get(mutation) for mutation in filter(is_unconfirmed, lacking)}


def left_out(history: History, steering: Steering) -> dict[int, str]:
    """Why the champion lacks each unconfirmed mutation that a person has neither pinned nor turned down."""
    champion = champion_of(history, steering)

    def reason(mutation: int, check: Check | None) -> str:
        is_in_play = mutation in champion.unpromoted
        if check is None and is_in_play:
            return "The run ended before a check on validation rows."
        if check is None:
            return "The search went on to other prompts before a check on validation rows."
        more = " The search goes on from those prompts, to check them again."
        return _why_not_promoted(check) + (more if is_in_play and not history.stopped else "")

    return {
        mutation: reason(mutation, check)
        for mutation, check in unconfirmed(history).items()
        if mutation not in champion.mutations and steering.permits(history, mutation)
    }


def mutations_in_force(history: History, steering: Steering) -> frozenset[int]:
    """What pages go by: the champion's, and while the run goes on, adopted ones that no check has turned down."""
    held = steering.held(history, history.current)
    return held.difference(left_out(history, steering))


def _why_not_promoted(check: Check) -> str:
    if check.before is None or check.after is None:
        return "No validation row could be scored."
    rows = counted(check.rows, "validation row")
    scores = f"On {rows}, the new prompts scored {check.after:.0%} and the champion {check.before:.0%}"
    if check.after > check.before:
        return f"{scores}: too small a lead to rely on."
    return f"{scores}: {'a tie, and only a gain counts' if check.after == check.before else 'a loss'}."


def rises(history: History) -> tuple[Rise, ...]:
    found = []
    for place, before in history.adopted_over.items():
        step = history.steps[place]
        assert isinstance(step, Selected) and step.incumbent
        added = sorted(history.held(step.incumbent) - history.held(before), key=lambda m: (-history.effect(m), m))
        faults = dict.fromkeys(fault for mutation in added for fault in credited_faults(history, mutation))
        if added:
            found.append(Rise(step.round, place, step.selection.progress, tuple(added), tuple(faults)))
    return tuple(found)


def rollouts_behind(history: History, mutation: int) -> dict[str, tuple[Rollout, Rollout]]:
    """For each row of the mutation's evidence, failing ones first: its rollout without the mutation, and with it."""
    evidence = history.evidence.get(mutation)
    if evidence is None:
        return {}
    last = max(at for at, step in enumerate(history.steps) if isinstance(step, Tried) and mutation in step.evidence)
    known = sum(len(step.trials) for step in history.steps[: last + 1])
    base = history.parts[mutation][:-1]
    by_row: dict[str, list[Trial]] = {row: [] for row in (*evidence.failing, *evidence.passing)}
    for place, trial in reversed(history.training.items()):
        if place < known and trial.rollout.row in by_row and trial.rollout.score is not None and not trial.rerun:
            by_row[trial.rollout.row].append(trial)

    def is_as_counted(trial: Trial) -> bool:
        """A row may have been run with several groups of mutations. Prefer a run that shows what the card says."""
        row, score = trial.rollout.row, trial.rollout.score
        return (score == 1) == (row in evidence.fixed or (row in evidence.passing and row not in evidence.broken))

    def is_like_before(trial: Trial) -> tuple[bool, bool, bool]:
        held = history.held(trial.prompts)
        has_no_newer = all(history.candidates[m].round < history.candidates[mutation].round for m in held)
        return (
            (trial.rollout.score == 1) == (trial.rollout.row in evidence.passing),
            has_no_newer,
            held.issuperset(base),
        )

    found = {}
    for row, trials in by_row.items():
        before = [trial for trial in trials if mutation not in history.held(trial.prompts)]
        after = [trial for trial in trials if mutation in history.held(trial.prompts)]
        if before and after:
            found[row] = max(before, key=is_like_before).rollout, max(after, key=is_as_counted).rollout
    return found
