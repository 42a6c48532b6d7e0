"""A run's result as JSON, and the table of a folder of results."""

import json
import math
from collections.abc import Mapping, Sequence
from dataclasses import asdict
from itertools import groupby
from pathlib import Path
from statistics import fmean
from typing import Any

from benchmarks.arena.curves import Curve, Point, cost_ratio, cost_to_reach, held_out, score_at
from benchmarks.arena.run import Pick, Run

Result = Mapping[str, Any]

COLUMNS = (
    "Run",
    "Score",
    "Its pick cost",
    "The search cost",
    "Agent + adviser calls",
    "1,000 rows then cost",
    "Cost to reach the reference",
    "Ratio",
)


def result_of(run: Run, settings: Mapping[str, Any]) -> Result:
    """Scores every pick on the held-out rows."""
    return {
        "task": run.task.name,
        "run": run.name,
        "seed": run.seed,
        "settings": settings,
        "budget": run.budget.dollars,
        "prices": asdict(run.meter.prices),
        "cost": run.search_spend.dollars,
        "spend": asdict(run.search_spend),
        "held_out_rows": [row.id for row in run.task.splits.test],
        "picks": [_scored(run, pick) for pick in run.picks],
        "notes": run.notes,
    }


def _scored(run: Run, pick: Pick) -> Result:
    found = held_out(run.task, run.meter, pick.chosen, run.concurrency)
    summary = {"cost": pick.spend.dollars, "score": fmean(found.scores), "spend": asdict(pick.spend)}
    return summary | asdict(pick.chosen) | asdict(found)


def read_results(folder: Path) -> list[Result]:
    return [json.loads(path.read_text(encoding="utf-8")) for path in sorted(folder.glob("*.json"))]


def table(results: Sequence[Result], reference: str | None = None, at_cost: float = math.inf) -> str:
    """Markdown, for each task. Picks that cost more than `at_cost` are left out.

    The ratios are against the run named `reference`, or else the run that ends highest.
    """
    by_task = groupby(sorted(results, key=lambda result: result["task"]), lambda result: result["task"])
    return "\n\n".join(_task_table(task, list(runs), reference, at_cost) for task, runs in by_task)


def _task_table(task: str, results: Sequence[Result], reference: str | None, at_cost: float) -> str:
    picks = {result["run"]: [pick for pick in result["picks"] if pick["cost"] <= at_cost] for result in results}
    curves = {run: [Point(pick["cost"], pick["score"]) for pick in kept] for run, kept in picks.items()}
    if reference is None or reference not in curves:
        reference = max(curves, key=lambda run: (score_at(curves[run], at_cost), -curves[run][-1].cost))
    start = picks[reference][0]
    rows: list[Sequence[str]] = [COLUMNS, ["---"] * len(COLUMNS)]
    rows.append(
        ["Starting prompts", f"{start['score']:.2f}", "", "", "", _dollars(start["cost_per_1000_rows"]), "", ""]
    )
    for result in results:
        run, spend = result["run"], result["spend"]
        last = picks[run][-1]
        calls = f"{spend['agent_calls']} + {spend['adviser_calls']}"
        costs = [_dollars(last["cost"]), _dollars(result["cost"]), calls, _dollars(last["cost_per_1000_rows"])]
        rows.append([run, f"{last['score']:.2f}", *costs, *_against(curves[run], curves[reference])])
    heading = f"{task}, on {len(start['scores'])} held-out rows. The reference is {reference}."
    return "\n".join([heading, "", *(f"| {' | '.join(row)} |" for row in rows)])


def _against(curve: Curve, reference: Curve) -> tuple[str, str]:
    cost, ratio = cost_to_reach(curve, reference[-1].score), cost_ratio(curve, reference)
    if math.isinf(cost):
        return "not reached", ""
    return _dollars(cost), "none" if ratio is None else f"{ratio:.2f}x"


def _dollars(amount: float) -> str:
    return f"${amount:.3f}"
