"""The workbench itself, through `mapro_core.optimize` and the real SDK."""

import tempfile
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from typing import Any

import mapro_core
from benchmarks.arena.calls import ADVISER
from benchmarks.arena.run import Run
from benchmarks.arena.server import serve
from benchmarks.arena.task import PromptSet

MOST_CALLS = 1_000_000
"""The budget is in dollars. Pass `max_calls` to cap the calls too."""


def optimize(run: Run, method: str = "mapro", **options: Any) -> None:
    """`options` are those of `mapro_core.optimize`, and replace the ones set here."""
    task, prices = run.task, run.meter.prices
    agent, adviser = f"openai:{task.model}", f"openai:{ADVISER}"

    @contextmanager
    def watch(working: Any) -> Iterator[Callable[[object], None]]:
        def on_step(step: object) -> None:
            # The final test finishes a run. It is held-out scoring, for which no optimizer pays.
            if working.status != "finished":
                run.note_pick(PromptSet(dict(working.prompts)))

        yield on_step

    document = {**task.document, "goal": task.goal}
    with serve(run.uncached, [task.model, ADVISER]) as url, tempfile.TemporaryDirectory() as home:
        settings: dict[str, Any] = {
            "base_url": url,
            "judge_model": adviser,
            "mutator_model": adviser,
            "price": [_price(agent, prices.agent), _price(adviser, prices.adviser)],
            "max_cost": run.budget.dollars,
            "max_calls": MOST_CALLS,
            "concurrency": run.concurrency,
            "split": task.percentages,
            "test_data": task.held_out,
            "method": method,
            "seed": run.seed,
            "no_knowledge": True,
            "home": home,
        }
        report = mapro_core.optimize(document, task.rows, task.metric, agent, watch=watch, **settings | options)
    run.notes += [f"{report.status}: {report.stopped}", *report.notes]


def _price(spec: str, rates: tuple[float, float]) -> str:
    return f"{spec}={rates[0]},{rates[1]}"
