"""Run one optimizer on one task with real models, or print the table of the runs so far.

    python -m benchmarks.arena.real run policy gepa --data DATA --results RESULTS --agent-url URL --adviser-url URL
    python -m benchmarks.arena.real report --results RESULTS

Every reply is kept in the results folder, so the same command resumes a run that was interrupted.
"""

import argparse
import json
import math
import os
from importlib import import_module
from pathlib import Path

from benchmarks.arena.calls import ADVISER
from benchmarks.arena.journal import Journal
from benchmarks.arena.meter import EQUAL_TOKENS, MILLION, Meter, Prices
from benchmarks.arena.results import read_results, result_of, table
from benchmarks.arena.run import Budget, Run, setting
from benchmarks.arena.upstream import TIMEOUT_SECONDS, Upstream, forget_hosted_models

TASKS = ("policy", "earlier_policy", "upstream", "freetext", "sentiment")
PEERS = ("examples", "one_request", "gepa", "mipro")
METHODS = ("mapro", "paper")


def run_one(args: argparse.Namespace) -> None:
    forget_hosted_models()
    os.environ["MAPRO_TIMEOUT"] = str(TIMEOUT_SECONDS)

    task = import_module(f"benchmarks.arena.tasks.{args.task}").load(args.data)
    backend = Upstream(args.agent_url, args.adviser_url, args.adviser_model, args.adviser_tokens)
    prices, dollars = (EQUAL_TOKENS, args.tokens / MILLION) if args.tokens else (Prices(), args.dollars)
    meter = Meter(backend, prices, Journal(args.results / f"{task.name}.jsonl"))
    name = f"{args.name or args.optimizer}-{args.seed}"
    run = Run(name, task, meter, Budget(dollars, args.agent_calls), args.seed, args.concurrency)

    settings = dict(args.set)
    if args.optimizer in METHODS:
        import_module("benchmarks.arena.peers.product").optimize(run, args.optimizer, **settings)
    else:
        import_module(f"benchmarks.arena.peers.{args.optimizer}").optimize(run, **settings)
    result = result_of(run, {"optimizer": args.optimizer, **settings})
    (args.results / f"{task.name}-{name}.json").write_text(json.dumps(result, indent=1), encoding="utf-8")
    print(table([result]))


def report(args: argparse.Namespace) -> None:
    results = [result for result in read_results(args.results) if not args.tasks or result["task"] in args.tasks]
    print(table(results, args.reference, args.at_cost))


def _parser() -> argparse.ArgumentParser:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    commands = parser.add_subparsers(required=True)

    run = commands.add_parser("run", help="run one optimizer on one task")
    run.set_defaults(command=run_one)
    run.add_argument("task", choices=TASKS)
    run.add_argument("optimizer", choices=PEERS + METHODS)
    run.add_argument("--data", type=Path, required=True, help="the folder of public data sets")
    run.add_argument("--results", type=Path, required=True, help="the folder for results and journals")
    run.add_argument("--agent-url", required=True, help="an OpenAI-compatible server that has the task's model")
    run.add_argument("--adviser-url", help="the adviser's server")
    run.add_argument("--adviser-model", default=ADVISER, help="the adviser's name at that server")
    run.add_argument("--adviser-tokens", type=int, help="the adviser's longest reply, where the optimizer sets none")
    run.add_argument("--dollars", type=float, default=0.30, help="the budget")
    run.add_argument("--tokens", type=int, help="a budget in tokens instead; costs are then in millions of tokens")
    run.add_argument("--agent-calls", type=int, default=math.inf, help="also stop gepa after so many agents' calls")
    run.add_argument("--seed", type=int, default=0)
    run.add_argument("--concurrency", type=int, default=64, help="when it is high, calls queue prompt by prompt")
    run.add_argument("--name", help="a new name gets new advice and a result of its own; the default is the optimizer")
    run.add_argument("--set", type=setting, action="append", default=[], metavar="NAME=VALUE", help="its own setting")

    show = commands.add_parser("report", help="print the table")
    show.set_defaults(command=report)
    show.add_argument("tasks", nargs="*", help="the default is all of them")
    show.add_argument("--results", type=Path, required=True)
    show.add_argument("--reference", help="the run that ratios are against, such as gepa-0; the default is the best")
    show.add_argument("--at-cost", type=float, default=math.inf, help="read each curve at this cost")
    return parser


if __name__ == "__main__":
    arguments = _parser().parse_args()
    arguments.command(arguments)
