"""The workbench and its peers on a recorded table. Each notes its picks until it has spent so many calls."""

from collections.abc import Sequence
from contextlib import suppress
from statistics import fmean
from typing import Any

from benchmarks.arena.tables.table import Prompts, Table
from mapro_core.data.rows import Row, Splits
from mapro_core.models.budget import BudgetError, Caps
from mapro_core.models.gate import Gate
from mapro_core.runs.services.funds import funds
from mapro_core.search.context import Services
from mapro_core.search.history import History
from mapro_core.search.loop import advance
from mapro_core.search.steering.decisions import Steering
from mapro_core.search.task import Options, Task

MOST_STEPS = 300  # A peer that only repeats cached calls would never reach its budget.


class _SpentError(BaseException):
    """Not an Exception, so that no peer swallows it."""


def mapro(table: Table, calls: int, seed: int) -> None:
    """A third of the rows validate, as in the default split. It needs no test: the table's own is free to all."""
    cut = len(table.rows) // 3
    splits = Splits(table.rows[cut:], table.rows[:cut], ())
    task = Task(table.pipeline, splits, Options(seed=seed, mutations=False), len(table.pools))
    history, gate = History(table.pipeline), Gate(table)
    services = Services(table, gate, gate.roster)
    with suppress(BudgetError):
        while not history.finished:
            left = funds(Caps(calls), history.steps[-1] if history.steps else None)
            if step := advance(task, history, Steering(), services, left):
                history.add(step)
            table.note_pick(history.prompts(history.champion))


def gepa(table: Table, calls: int, seed: int, validation: int, selector: str) -> None:
    """The gepa package. Its proposals come from the same pools, free of charge."""
    import gepa as package
    from gepa.core.adapter import EvaluationBatch

    means: dict[tuple[str, ...], float] = {}

    class Adapter:
        def evaluate(self, batch: Sequence[Row], candidate: Prompts, capture_traces: bool = False) -> Any:
            prompts = {name: candidate[name] for name in table.pools}
            scores = _scores(table, calls, prompts, batch)
            if len(batch) == validation:
                means[tuple(prompts.values())] = fmean(scores)
                table.note_pick(dict(zip(prompts, max(means, key=means.__getitem__), strict=True)))
            return EvaluationBatch(scores, scores, scores if capture_traces else None)

        def make_reflective_dataset(self, candidate: Prompts, batch: Any, components: Sequence[str]) -> Any:
            return {name: [{}] for name in components}

        def propose_new_texts(self, candidate: Prompts, reflections: Any, components: Sequence[str]) -> Prompts:
            others = {name: [text for text in table.pools[name] if text != candidate[name]] for name in components}
            return {name: str(table.rng.choice(texts)) for name, texts in others.items()}

    class Silent:
        def log(self, message: str) -> None:
            pass

    with suppress(_SpentError):
        package.optimize(
            dict(table.pipeline.prompts),
            trainset=list(table.rows[validation:]),
            valset=list(table.rows[:validation]),
            adapter=Adapter(),
            module_selector=selector,
            max_metric_calls=10 * calls,
            logger=Silent(),
            seed=seed,
        )


def one_at_a_time(table: Table, calls: int, seed: int, batch: int) -> None:
    """From the last agent back, try each candidate on the same rows and keep the best. It validates nothing."""
    pick = table.pipeline.prompts
    with suppress(_SpentError):
        for name in list(table.pools)[::-1] * (MOST_STEPS // len(table.pools)):
            rows = _drawn(table, batch)
            rivals = [pick, *({**pick, name: text} for text in table.pools[name])]
            pick = max(rivals, key=lambda prompts: fmean(_scores(table, calls, prompts, rows)))
            table.note_pick(pick)


def tpe(table: Table, calls: int, seed: int, batch: int) -> None:
    """Optuna's TPE, with no validation to pay for."""
    import optuna

    optuna.logging.set_verbosity(optuna.logging.ERROR)
    tried: dict[tuple[str, ...], list[float]] = {}
    study = optuna.create_study(direction="maximize", sampler=optuna.samplers.TPESampler(seed=seed, multivariate=True))
    with suppress(_SpentError):
        for _ in range(MOST_STEPS):
            trial = study.ask()
            prompts = {name: trial.suggest_categorical(name, pool) for name, pool in table.pools.items()}
            study.tell(trial, score := fmean(_scores(table, calls, prompts, _drawn(table, batch))))
            tried.setdefault(tuple(prompts.values()), []).append(score)
            table.note_pick(dict(zip(prompts, max(tried, key=lambda texts: fmean(tried[texts])), strict=True)))


def _drawn(table: Table, count: int) -> list[Row]:
    return [table.rows[i] for i in table.rng.choice(len(table.rows), count, replace=False)]


def _scores(table: Table, calls: int, prompts: Prompts, rows: Sequence[Row]) -> list[float]:
    scores = [table.rollout(prompts, row).score or 0.0 for row in rows]
    if table.calls > calls:
        raise _SpentError
    return scores
