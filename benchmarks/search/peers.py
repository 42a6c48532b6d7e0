"""Peers that run outside the product, on the same world, cache and mutator. Each is read off at several budgets."""

from collections.abc import Callable, Sequence
from statistics import fmean

import numpy as np

from benchmarks.search.harness import Outcome, World
from mapro_core.data.rows import Row
from mapro_core.execution.rollout import Rollout


class _SpentError(BaseException):
    """Not an Exception, so that no peer swallows it."""


class Meter:
    """Notes the peer's current pick as the calls pass each mark."""

    def __init__(self, world: World, marks: Sequence[int]) -> None:
        self.world, self.marks, self.pick = world, marks, world.pipeline.prompts
        self.outcomes: list[Outcome] = []

    def scores(self, prompts: dict[str, str], rows: Sequence[Row]) -> list[float]:
        return [rollout.score for rollout in self.rollouts(prompts, rows)]

    def rollouts(self, prompts: dict[str, str], rows: Sequence[Row]) -> list[Rollout]:
        rollouts = []
        for row in rows:
            rollouts.append(self.world.rollout(prompts, row))
            while self.world.spent > self.marks[len(self.outcomes)]:
                self.note()
                if len(self.outcomes) == len(self.marks):
                    raise _SpentError
        return rollouts

    def note(self) -> None:
        gain = self.world.held_out(self.pick) - self.world.held_out(self.world.pipeline.prompts)
        self.outcomes.append(Outcome(100 * gain, self.marks[len(self.outcomes)]))


def at_marks(peer: Callable[..., None], world: World, marks: Sequence[int], seed: int, **settings) -> list[Outcome]:
    meter = Meter(world, marks)
    try:
        peer(meter, seed, **settings)
    except _SpentError:
        return meter.outcomes
    while len(meter.outcomes) < len(marks):
        meter.note()
    return meter.outcomes


def gepa(meter: Meter, seed: int, validation: int, selector: str = "round_robin", merge: bool = True) -> None:
    """The gepa package. Its pick is its best candidate on the validation rows."""
    import gepa as package
    from gepa.core.adapter import EvaluationBatch

    world, means = meter.world, {}

    class Adapter:
        def evaluate(self, batch, candidate, capture_traces=False):
            prompts = {name: candidate[name] for name in world.pipeline.names}
            rollouts = meter.rollouts(prompts, batch)
            scores = [rollout.score for rollout in rollouts]
            if len(batch) == validation:
                means[tuple(prompts.values())] = fmean(scores)
                meter.pick = dict(zip(prompts, max(means, key=means.get), strict=True))
            return EvaluationBatch(scores, scores, rollouts if capture_traces else None)

        def make_reflective_dataset(self, candidate, batch, components):
            return {name: [{"worst": min(batch.trajectories, key=lambda r: r.score)}] for name in components}

        def propose_new_texts(self, candidate, reflections, components):
            return {name: world.mutated(candidate[name], name, reflections[name][0]["worst"]) for name in components}

    class Silent:
        def log(self, message):
            pass

    package.optimize(
        dict(world.pipeline.prompts),
        trainset=list(world.rows[validation:]),
        valset=list(world.rows[:validation]),
        adapter=Adapter(),
        module_selector=selector,
        use_merge=merge,
        max_metric_calls=30 * meter.marks[-1],
        logger=Silent(),
        seed=seed,
    )


def one_at_a_time(meter: Meter, seed: int, batch: int) -> None:
    """From the last agent back, try each candidate on the same rows and keep the best. It validates nothing."""
    world, rng = meter.world, np.random.default_rng(seed)
    for agent in world.pipeline.agents[::-1] * 50:
        rows = [world.rows[i] for i in rng.choice(len(world.rows), batch, replace=False)]
        rivals = [meter.pick, *({**meter.pick, agent.name: text} for text in (agent.prompt, *agent.candidates))]
        meter.pick = max(rivals, key=lambda prompts: fmean(meter.scores(prompts, rows)))


def bare_tpe(meter: Meter, seed: int, batch: int) -> None:
    """Optuna's TPE with no validation to pay for, which suits it better than the product's `tpe` at tiny budgets."""
    import optuna

    optuna.logging.set_verbosity(optuna.logging.ERROR)
    world, rng, tried = meter.world, np.random.default_rng(seed), {}
    study = optuna.create_study(direction="maximize", sampler=optuna.samplers.TPESampler(seed=seed, multivariate=True))
    for _ in range(300):
        trial = study.ask()
        prompts = {a.name: trial.suggest_categorical(a.name, (a.prompt, *a.candidates)) for a in world.pipeline.agents}
        score = fmean(meter.scores(prompts, [world.rows[i] for i in rng.choice(len(world.rows), batch, replace=False)]))
        study.tell(trial, score)
        tried.setdefault(tuple(prompts.values()), []).append(score)
        meter.pick = dict(zip(prompts, max(tried, key=lambda texts: fmean(tried[texts])), strict=True))
