"""Evaluate: run the incumbent on training rows, and refresh the demonstrations from the rollouts (9)."""

from collections import Counter
from collections.abc import Iterable, Sequence

from mapro_core.search.context import Search
from mapro_core.search.history import History
from mapro_core.search.records import Demonstrations, Example, Step, Trial

BATCH = 1
LATELY = 10  # rollouts
CLEAN_ROWS = 30  # so many passes with no failure mean that nothing is left to fix
DEMONSTRATIONS = 3
Findings = Iterable[tuple[str, Example, bool]]


def passed(trial: Trial) -> bool:
    return trial.split == "train" and (trial.rollout.score or 0) >= 0.75


def fell_short(trial: Trial) -> bool:
    return trial.split == "train" and trial.rollout.score is not None and trial.rollout.score < 1


def recent_trials(history: History, rounds: int = LATELY) -> list[Trial]:
    return [t for turn in history.rounds[-rounds:] for step in turn.steps for t in step.trials if t.split == "train"]


def run_incumbent(search: Search, calls: int) -> tuple[Trial, ...]:
    """One batch, and while nothing has failed lately, larger ones: blames need a failure."""
    history, rows = search.history, search.task.train_rows
    done = history.results.get(("train", history.incumbent), {})
    uses = Counter(trial.rollout.row for trial in history.trials)
    queue = sorted((row for row in rows if row not in done), key=uses.__getitem__)
    queue = queue[: min(max(0, calls) // search.task.rollout_calls, max(BATCH, CLEAN_ROWS - len(done)))]
    failed = any(map(fell_short, (*recent_trials(history)[-LATELY:], *done.values())))
    trials: tuple[Trial, ...] = ()
    while batch := queue[len(trials) : max(BATCH, 2 * len(trials))]:
        trials += search.roll_out((history.incumbent, rows[row]) for row in batch)
        if failed or any(trial.rollout.score != 1 for trial in trials):
            break
    return trials


def evaluate(search: Search) -> Step | None:
    """Demonstrations cost nothing here: what agents wrote in a rollout that passed is good."""
    trials = run_incumbent(search, search.spare)
    successes = [trial for trial in (*recent_trials(search.history, 1), *trials) if passed(trial)][-1:]
    found = ((name, example, True) for trial in successes for name, example in examples(trial))
    return search.step(trials=trials, demonstrations=with_findings(search, found)) if trials else None


def evaluate_with_critic(search: Search) -> Step | None:
    """In round 0, demonstrations come from random sets (3.1); later the critic sorts the incumbent's outputs."""
    task, advisers = search.task, search.lab.advisers
    agents = len(task.pipeline.agents)
    wanted = task.options.demonstrations and task.options.judge
    extra = agents + (0 if search.round else DEMONSTRATIONS * task.rollout_calls)
    wanted = wanted and search.spare >= extra + BATCH * task.rollout_calls
    trials = run_incumbent(search, search.spare - extra * wanted)
    if not (wanted and trials):
        return search.step(trials=trials) if trials else None
    if not search.round:
        trials += _random_sets(search, trials)
        return search.step(trials=trials, demonstrations=with_findings(search, _good_and_degraded(search, trials)))
    trial = trials[search.round % len(trials)]
    prompts, shown = search.history.prompts(trial.prompts), examples(trial) if trial.rollout.error is None else []
    feedback = trial.rollout.feedback
    goods = search.lab.each(lambda pair: advisers.criticise(pair[0], prompts[pair[0]], pair[1], feedback), shown)
    found = ((*pair, good) for pair, good in zip(shown, goods, strict=True) if good is not None)
    return search.step(trials=trials, demonstrations=with_findings(search, found))


def examples(trial: Trial) -> list[tuple[str, Example]]:
    return list({turn.agent: Example(turn.input, turn.output) for turn in trial.rollout.turns}.items())


def with_findings(search: Search, findings: Findings) -> dict[str, Demonstrations]:
    """Each agent's newest few good and bad examples."""
    changed: dict[str, Demonstrations] = {}
    for name, example, good in findings if search.task.options.demonstrations else ():
        old = changed.get(name) or search.history.demonstrations.get(name, Demonstrations())
        sides = [[e for e in side if e != example] for side in (old.good, old.bad)]
        sides[not good].append(example)
        changed[name] = Demonstrations(*(tuple(side[-DEMONSTRATIONS:]) for side in sides))
    return changed


def _random_sets(search: Search, done: Sequence[Trial]) -> tuple[Trial, ...]:
    rows = list(search.task.train_rows.values())[len(done) : len(done) + DEMONSTRATIONS]
    return search.roll_out([(tuple(int(search.rng.choice(p)) for p in search.pools.values()), row) for row in rows])


def _good_and_degraded(search: Search, trials: Sequence[Trial]) -> Findings:
    successes = [trial for trial in trials if passed(trial)]
    yield from ((name, example, True) for trial in successes for name, example in examples(trial))
    shown = examples(successes[0]) if successes else []
    degraded = search.lab.each(lambda pair: search.lab.advisers.degrade(*pair), shown)
    for (name, example), worse in zip(shown, degraded, strict=True):
        if worse and worse != example.output:
            yield name, Example(example.input, worse), False
