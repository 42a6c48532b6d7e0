"""Build large simulated runs through the product's own loop, to look at and to time the pages with.

    python -m benchmarks.large_runs FOLDER --agents 3 10 50 --rounds 50

FOLDER becomes a workspace with three runs for each size, all with prompts of 1,500 words: one of method `paper` that
waits for review in its last round, a finished one, and one of the default method that waits for review.
The practice model plays them from a script made up here, so the app can show and steer them but not continue them.
"""

import argparse
import itertools
import time
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import replace
from unittest.mock import patch

from mapro_core.data.splits import split
from mapro_core.pipeline.formats.write import source_of
from mapro_core.pipeline.graph import Agent, Pipeline
from mapro_core.practice.script import Script, scripts, stock_edits
from mapro_core.runs.run import Run
from mapro_core.runs.samples import sample
from mapro_core.runs.setup import Model, Models, Setup
from mapro_core.runs.workspace import Workspace
from mapro_core.search.steering.decisions import Decision
from mapro_core.search.task import Options

SAMPLE = "review-verdict"
VERBS = ("Mind", "Note", "Weigh", "Recheck", "Consider", "Respect", "Recall", "Compare", "Follow", "Inspect")
THINGS = ("wording", "length", "order", "spelling", "layout", "details", "context", "source", "scope", "purpose")
TIMES = ("first", "twice", "throughout", "again at the end", "before you write")
FILLERS = tuple(f"{verb} the {thing} {when}." for verb, thing, when in itertools.product(VERBS, THINGS, TIMES))
PROMPT_WORDS = 1500
LINES_A_SECTION = 12


def lengthened(prompt: str) -> str:
    """The prompt, then sections of numbered lines to which the practice model pays no heed."""
    lines = [prompt]
    for number in itertools.count():
        if len(" ".join(lines).split()) >= PROMPT_WORDS:
            break
        section, item = divmod(number, LINES_A_SECTION)
        if not item:
            lines.append(f"\n## House style, part {section + 1}\n")
        lines.append(f"{item + 1}. Entry {number} of the handbook covers the {THINGS[number % len(THINGS)]} of a memo.")
    return "\n".join(lines)


def diamonds(names: list[str]) -> list[tuple[str, str]]:
    """Every third agent hands off to the next two, and both of those to the one after. The last agent ends them."""
    edges = []
    for i in range(1, len(names)):
        is_second_side = i % 3 == 2 and i < len(names) - 1
        edges.append((names[i - 2] if is_second_side else names[i - 1], names[i]))
    return edges + [(names[i - 2], names[i]) for i in range(3, len(names), 3)]


def stretched(agents: int) -> tuple[Pipeline, Script]:
    """The sample's reader, then a row of diamonds of its critics, then its labeller."""
    small = sample(SAMPLE).source.pipeline
    script = next(script for script in scripts() if script.sample == SAMPLE)
    names = ["reader", *(f"critic_{number}" for number in range(1, agents - 1)), "labeller"]
    edges = diamonds(names)
    members, parts = [], {}
    for name in names:
        role = name.partition("_")[0]
        heard = "".join(f"\n{source}: {{{source}}}" for source, target in edges if target == name)
        members.append(Agent(name, lengthened(small.prompts[role]), "Review: {input}" + heard))
        thinned = 1 / (agents - 2) if role == "critic" else 1  # so that a long pipeline still passes some rows
        habits = tuple(replace(habit, share=habit.share * thinned) for habit in script.parts[role].habits)
        parts[name] = replace(script.parts[role], habits=habits)
    pipeline = Pipeline(f"{agents} agents", tuple(members), tuple(edges), names[-1])
    return pipeline, replace(script, edges=frozenset(edges), parts=parts)


def build(workspace: Workspace, agents: int, rounds: int) -> tuple[Run, Run]:
    """A run that waits for review after so many rounds, and a finished branch of it. A build that was cut goes on."""
    pipeline, script = stretched(agents)
    options = Options(method="paper", patience=rounds + 10)  # The default method ends once the faults are fixed.
    calls = 100 * agents * (rounds + 10)
    setup = Setup(source_of(pipeline), "label", Models(Model("practice")), options, calls, concurrency=1)
    known = {summary.name: workspace.open(summary.id) for summary in workspace.runs()}
    waiting, ended = (f"{agents} agents, {rounds} rounds, {state}" for state in ("in review", "finished"))
    with playing(script), patch("mapro_core.search.stages.stop.nothing_to_fix", return_value=None):
        run = known.get(waiting) or workspace.create(setup, split(sample(SAMPLE).rows), waiting, review="none")
        if not run.waiting:
            run.work(on_step=lambda step: run.set_review("all") if step.round >= rounds else None)
        finished = known.get(ended) or workspace.branch(run.id)
        workspace.store.update(finished.id, name=ended, review="none", finish=True)
        finished.work()
    return run, finished


def with_faults(workspace: Workspace, agents: int) -> Run:
    """A run of the default method that waits for its second review, so that it has open faults and fixed ones."""
    pipeline, script = stretched(agents)
    setup = Setup(source_of(pipeline), "label", Models(Model("practice")), Options(), 1000 * agents, concurrency=1)
    with playing(script):
        run = workspace.create(setup, split(sample(SAMPLE).rows), f"{agents} agents, with faults", review="adopted")
        run.work()
        run.decide(*(Decision("accept", card) for card in run.waiting))
        run.work()
    return run


@contextmanager
def playing(script: Script) -> Iterator[None]:
    """Teach the practice model this script, and enough idle edits that its mutator never runs out."""
    with (
        patch("mapro_core.practice.provider.scripts", return_value=(script,)),
        patch("mapro_core.practice.mutator.stock_edits", return_value=replace(stock_edits(), useless=FILLERS)),
    ):
        yield


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("folder")
    parser.add_argument("--agents", type=int, nargs="+", default=[3, 10, 50])
    parser.add_argument("--rounds", type=int, default=50)
    arguments = parser.parse_args()
    for agents in arguments.agents:
        began = time.perf_counter()
        workspace = Workspace(arguments.folder)
        for run in (*build(workspace, agents, arguments.rounds), with_faults(workspace, agents)):
            history = run.history
            print(f"{run.id}  {run.name}: {len(history.rounds) - 1} rounds, {len(history.candidates):,} candidates")
        print(f"built in {time.perf_counter() - began:.0f} s", flush=True)


if __name__ == "__main__":
    main()
