"""The samples under the practice model: their scores for given prompts, and whole searches in memory."""

from dataclasses import replace
from statistics import mean

from mapro_core.data.splits import split
from mapro_core.execution.executor import PipelineExecutor
from mapro_core.execution.metrics.catalog import make_metric
from mapro_core.execution.tools.python_tools import PythonTools
from mapro_core.execution.tools.toolbox import Toolbox
from mapro_core.models.budget import Caps
from mapro_core.models.gate import Gate
from mapro_core.models.ledger import MemoryCache
from mapro_core.models.roster import Roster
from mapro_core.pipeline.tools import with_tool_nodes
from mapro_core.practice.provider import PracticeProvider
from mapro_core.runs.samples import sample
from mapro_core.runs.services.funds import funds
from mapro_core.search.context import Services
from mapro_core.search.history import History
from mapro_core.search.loop import advance
from mapro_core.search.steering.decisions import Steering
from mapro_core.search.task import Options, Task


class Played:
    """A sample, with these `prompts` in place of its own."""

    def __init__(self, name, **prompts):
        found = sample(name)
        agents = (replace(a, prompt=prompts.get(a.name, a.prompt)) for a in found.source.pipeline.agents)
        self.pipeline, self.rows = replace(found.source.pipeline, agents=tuple(agents)), found.rows
        self.provider = PracticeProvider(self.pipeline, self.rows)
        self.metric = make_metric(found.metric, self.rows, self)
        self.toolbox = Toolbox(self.pipeline, [PythonTools.of_file(str(found.tools))] if found.tools else [])
        self.executor = PipelineExecutor(self.pipeline, self.metric, self, self.toolbox)
        self.searched = with_tool_nodes(self.pipeline)

    def ask(self, request):
        return self.provider.send(request)

    def adding(self, **sentences):
        return {name: f"{self.searched.prompts[name]}\n{text}" for name, text in sentences.items()}

    def rollouts(self, prompts=None):
        return [(row, self.executor.rollout({**self.pipeline.prompts, **(prompts or {})}, row)) for row in self.rows]

    def passing(self, prompts=None):
        return {row.id for row, rollout in self.rollouts(prompts) if rollout.score}

    def score(self, prompts=None):
        return mean(rollout.score for _, rollout in self.rollouts(prompts))

    def search(self, decide=None, max_calls=2000, **options):
        """A whole search, in which `decide` is given each mutation that waits."""
        caps, history = Caps(max_calls, 5.0), History(self.searched)
        gate = Gate(Roster(self.provider), caps, cache=MemoryCache())
        services = Services(PipelineExecutor(self.pipeline, self.metric, gate, self.toolbox), gate, gate.roster)
        task = Task(self.searched, split(self.rows), Options(**options), self.executor.rollout_calls)
        steering = Steering("all" if decide else "none")
        while not history.finished:
            left = funds(caps, history.steps[-1] if history.steps else None)
            if step := advance(task, history, steering, services, left):
                history.add(replace(step, sent=gate.sent, cost=gate.cost))
            else:
                made = (*steering.decisions, *(decide(history.candidates[i]) for i in steering.waiting(history)))
                steering = Steering("all", tuple(replace(each, id=n) for n, each in enumerate(made, 1)))
        return history


def champion(history):
    return history.prompts(history.champion)
