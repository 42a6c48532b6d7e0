"""A tiny scripted world: an agent works once its prompt holds its magic sentence."""

from itertools import pairwise

from mapro_core.data.rows import Row, Splits
from mapro_core.execution.rollout import Rollout, Turn
from mapro_core.pipeline.graph import Agent, Pipeline
from mapro_core.search.history import History
from mapro_core.search.lab import Lab, Proposal, Ruling
from mapro_core.search.loop import advance
from mapro_core.search.records import Edit
from mapro_core.search.steering import Steering
from mapro_core.search.task import Options, Task

FIX = "Be exact."


class Scripted:
    def __init__(self, prompts=None, budget=1500, refinements=(), agent_fields=None, **options):
        prompts = prompts or {"a": f"Read. {FIX}", "b": "Think.", "c": f"Answer. {FIX}"}
        agents = tuple(Agent(n, p, **(agent_fields or {}).get(n, {})) for n, p in prompts.items())
        names = list(prompts)
        self.pipeline = Pipeline("t", agents, tuple(pairwise(names)), names[-1])
        train, validation, test = (
            tuple(
                Row(f"{split}{i}", {"input": f"{split} row {i} about purple walrus{i} migration"}, "yes")
                for i in range(40)
            )
            for split in ("train", "validation", "test")
        )
        splits = Splits(train, validation, test)
        self.task = Task(self.pipeline, splits, Options(**options), budget, len(agents), refinements=refinements)
        self.history, self.paid, self.cases, self.ran = History(self.pipeline), set(), [], []

    def go(self, steering=Steering(), steps=10_000):  # noqa: B008
        for _ in range(steps):
            left = self.task.budget - len(self.paid)
            if self.history.finished or not (step := advance(self.task, self.history, steering, Lab(self, self), left)):
                break
            self.history.add(step)
        return self.history

    def score(self, prompts, row):
        return float(all(FIX in prompt for prompt in prompts.values()))

    def probe(self, prompts, row, agent):
        names = self.pipeline.names
        self.ran.append(prompts[agent])
        self.paid.add((row.id, *(prompts[n] for n in names[: names.index(agent) + 1])))
        return Turn(agent, row.inputs["input"], prompts[agent])

    def rollout(self, prompts, row):
        turns = tuple(self.probe(prompts, row, name) for name in prompts)
        return Rollout(row.id, turns, turns[-1].output, self.score(prompts, row), f"Wrong on {row.id}.")

    def asked(self, *case):
        self.cases.append(case)
        self.paid.add(len(self.cases))

    def judge_pool(self, case):
        self.asked(case)
        return Ruling(tuple(0.9 if FIX in p else 0.3 for p in case.prompts), ("why",) * len(case.prompts))

    def judge_handoff(self, case):
        self.asked(case)
        return tuple(Ruling((0.5,) * len(case.prompts), ("why",)) for _ in case.outputs)

    def degrade(self, agent, example):
        self.asked(example)
        return "worse"

    def criticise(self, agent, prompt, example, feedback):
        self.asked(example, feedback)
        return FIX in prompt

    def blame(self, case):
        self.asked(case)
        return {parent.agent: "It is vague." for parent in case.parents if FIX not in parent.output}

    def edit(self, case):
        return Edit("add", new=FIX if case.variant % 2 == 0 and FIX not in case.prompt else f"Note {case.draw}.")

    def mutate(self, case):
        self.asked(case)
        return Proposal(self.edit(case))

    def vary(self, strategy, draw):
        self.asked(strategy)
        return strategy + "!"
