"""Run the protocol of the paper's Table 1, or without --max-cost only estimate what it would cost.

Usage: python -m benchmarks.table1 --model SPEC --gsm8k TRAIN TEST --humaneval-et FILE ... [--max-cost DOLLARS]
"""

import argparse
import math
import sys
from collections.abc import Iterator
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

import mapro_core
from benchmarks.paper_data import BENCHMARKS
from mapro_core.errors import InputError, MaproError
from mapro_core.execution.executor import agent_calls
from mapro_core.pipeline.formats.source import Source
from mapro_core.pipeline.formats.write import source_of
from mapro_core.runs.estimate import Estimate
from mapro_core.runs.setting_up.arguments import Arguments
from mapro_core.runs.workspace import Workspace
from mapro_core.search.spending import TEST_SHARE

TEAM_METHODS = ("direct", "tpe", "paper", "mapro")
SYSTEMS = {
    "raw": (),
    "cot": ("evoprompt", "promptbreeder"),
    "react": (),
    "chain": TEAM_METHODS,
    "dmad": TEAM_METHODS,
    "swarm": TEAM_METHODS,
}
SAMPLE_ANSWER_FORM = "End with the final answer on a line of its own."
MAX_TOKENS = 2048
UNLIMITED_DOLLARS = 1e9
COST_MARGIN = 1.25  # The estimate rests on a guess at the length of replies.


@dataclass(frozen=True)
class Cell:
    """One system on one benchmark: its starting prompts on the test rows, then `runs` runs of `budget` calls."""

    benchmark: str
    system: str
    given: dict[str, Any]
    test_calls: int
    runs: int
    estimate: Estimate

    @property
    def budget(self) -> int:
        return self.estimate.caps.calls

    @property
    def calls(self) -> int:
        return self.test_calls + self.runs * self.budget

    @property
    def cost(self) -> float:
        return self.calls * (self.estimate.cost or 0) / self.estimate.calls


def system(name: str, answer_form: str, temperature: float | None) -> Source:
    pipeline = mapro_core.sample(f"paper/{name}").source.pipeline
    agents = []
    for agent in pipeline.agents:
        prompt = agent.prompt.replace(SAMPLE_ANSWER_FORM, answer_form)
        agents.append(
            replace(agent, prompt=prompt, max_tokens=MAX_TOKENS, temperature=temperature) if prompt else agent
        )
    return source_of(replace(pipeline, agents=tuple(agents)))


def plan(options: argparse.Namespace) -> Iterator[Cell]:
    endpoint = {name: getattr(options, name) for name in ("model", "base_url", "api_key_env", "price", "concurrency")}
    for name, benchmark in BENCHMARKS.items():
        if not (paths := getattr(options, name.replace("-", "_"))):
            continue
        if len(paths) > 2:
            raise InputError(f"--{name} was given {len(paths)} files. Give one, or the training and the test file.")
        division = benchmark.divide(paths)
        test = sorted(division.test, key=lambda row: row.id)[: options.test_rows]
        print(f"{name}: {len(division.train)} rows to optimize on, {len(test)} to test ({division.rule})")
        for kind in options.systems:
            source = system(kind, benchmark.answer_form, options.temperature)
            given = {"pipeline": source, "data": division.train, "metric": benchmark.metric, **endpoint}
            given |= {"test_data": test, "rounds": options.rounds}
            test_calls = len(test) * agent_calls(source.pipeline)
            estimate = forecast(given, SYSTEMS[kind] or ("paper",), math.ceil(2 * test_calls / TEST_SHARE) + 1)
            yield Cell(name, kind, given, test_calls, len(SYSTEMS[kind]) * options.seeds, estimate)


def forecast(given: dict[str, Any], methods: tuple[str, ...], budget: int) -> Estimate:
    """At the least budget, from this one up, with which every method can run."""
    entries = [Arguments(**given, method=method, max_calls=budget, max_cost=UNLIMITED_DOLLARS) for method in methods]
    splits = entries[0].splits()
    estimates = [Workspace().forecast(entry.setup(), splits) for entry in entries]
    least = max(estimate.least_calls for estimate in estimates)
    return estimates[0] if least <= budget else forecast(given, methods, least)


def run(cell: Cell, seeds: int, dollars_per_call: float | None) -> Iterator[tuple[str, str]]:
    """The cell's lines of the table."""

    def caps(calls: int) -> dict[str, Any]:
        return {"max_calls": calls, "max_cost": dollars_per_call and dollars_per_call * calls}

    start = mapro_core.evaluate(**(cell.given | {"data": cell.given["test_data"]}), **caps(cell.test_calls))
    score = "unscored" if start.score is None else f"{100 * start.score:.2f}"
    yield cell.system, score + (f" ({start.unscored} unscored)" if start.unscored else "")
    if cell.runs:
        contest = mapro_core.compare(
            **cell.given, methods=SYSTEMS[cell.system], seeds=seeds, **caps(cell.runs * cell.budget)
        )
        for standing in contest.standings:
            mean = "unscored" if standing.mean is None else f"{100 * standing.mean:.2f}"
            deviation = "" if standing.deviation is None else f" +/- {100 * standing.deviation:.2f}"
            yield f"{cell.system} with {standing.method}", mean + deviation
        for note in contest.notes:
            print(note, file=sys.stderr)


def parse(arguments: list[str] | None) -> argparse.Namespace:
    parser = argparse.ArgumentParser(description=__doc__)
    for name in BENCHMARKS:
        parser.add_argument(f"--{name}", type=Path, nargs="+", metavar="PATH")
    parser.add_argument("--model", required=True)
    parser.add_argument("--base-url")
    parser.add_argument("--api-key-env")
    parser.add_argument("--price", help="dollars per million input and output tokens, such as 1,5")
    parser.add_argument("--concurrency", type=int, default=16)
    parser.add_argument("--temperature", type=float, help="the paper's is 0.2, which some models refuse")
    parser.add_argument("--systems", nargs="+", choices=SYSTEMS, default=list(SYSTEMS))
    parser.add_argument("--seeds", type=int, default=3)
    parser.add_argument("--rounds", type=int, default=10)
    parser.add_argument("--test-rows", type=int, help="test on a sample of at most so many rows")
    parser.add_argument("--max-cost", type=float, help="run, and spend at most so many dollars in all")
    return parser.parse_args(arguments)


def main(arguments: list[str] | None = None) -> None:
    options = parse(arguments)
    cells = list(plan(options))
    if not cells:
        raise InputError("No benchmark is given. Name its files, as in --gsm8k train.jsonl test.jsonl.")
    for name in (*dict.fromkeys(cell.benchmark for cell in cells), "total"):
        its = [cell for cell in cells if name in (cell.benchmark, "total")]
        print(f"{name}: at most {sum(cell.calls for cell in its):,} calls, about ${sum(c.cost for c in its):,.0f}")
    cost = sum(cell.cost for cell in cells)
    if options.max_cost is None:
        print("Nothing was spent. To run it, add --max-cost DOLLARS.")
        return
    if options.max_cost < cost * COST_MARGIN:
        raise InputError(f"--max-cost must be at least {cost * COST_MARGIN:.2f}. Or choose fewer systems or test rows.")
    print("\n| Benchmark | System | Test score |\n|---|---|---|")
    for cell in cells:
        share = options.max_cost * cell.cost / cost / cell.calls if cost else None
        for line, score in run(cell, options.seeds, share):
            print(f"| {cell.benchmark} | {line} | {score} |", flush=True)


if __name__ == "__main__":
    try:
        main()
    except MaproError as error:
        print(error, file=sys.stderr)
        sys.exit(2 if isinstance(error, InputError) else 1)
