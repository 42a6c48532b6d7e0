"""DSPy's MIPROv2, with its own proposer, bootstrapping and search. Its pick is its best fully validated program.

The proposer speaks to the adviser in DSPy's own format. The agents are sent what every other optimizer's are: the
instruction as the system message, then DSPy's demonstrations as chat turns, then the pipeline's user message. DSPy's
field markers would cost it more tokens, and would not fit in the agents' short replies.
"""

import re
from collections.abc import Mapping, Sequence
from typing import Any

import dspy
from dspy.utils.callback import BaseCallback

from benchmarks.arena.calls import ADVISER, Call, Message
from benchmarks.arena.peers.describe import agent_role
from benchmarks.arena.run import Run
from benchmarks.arena.server import serve
from benchmarks.arena.task import PromptSet, Task
from benchmarks.arena.upstream import TIMEOUT_SECONDS
from mapro_core.data.rows import Row, make_row

NOT_SUPPLIED = "Not supplied for this particular example."
"""DSPy's words for a field that a labelled example lacks."""

_FIELD = re.compile(r"\{(\w+)\}")


def optimize(run: Run, candidates: int = 3, trials: int = 6, validation: int = 30, demonstrations: int = 4) -> None:
    """Every trial is scored on all the validation rows, as DSPy does for up to 50. Only `trials` limits the cost.

    Each agent of the task must declare its `input`, and the pipeline may have no loop.
    """
    task = run.task
    output = task.pipeline.output

    def metric(example: Any, prediction: Any, trace: Any = None) -> float:
        return task.scorer(make_row(dict(example.inputs()), example[output]), prediction[output]).score or 0.0

    dspy.configure_cache(enable_disk_cache=False, enable_memory_cache=False)  # The run has a cache of its own.
    with serve(run.cached, [task.model, ADVISER]) as url:
        adviser, agents = (
            dspy.LM(
                f"openai/{name}",
                api_base=url,
                api_key="no-key",
                timeout=TIMEOUT_SECONDS,
                num_retries=0,
                model_type="chat",
            )
            for name in (ADVISER, task.model)
        )
        optimizer = dspy.MIPROv2(
            metric,
            prompt_model=adviser,
            task_model=agents,
            auto=None,
            num_candidates=candidates,
            max_bootstrapped_demos=demonstrations,
            max_labeled_demos=demonstrations,
            metric_threshold=1.0,
            num_threads=run.concurrency,
            seed=run.seed,
        )
        with dspy.context(lm=agents, adapter=_Adapter(run), callbacks=[_Picks(run)]):
            best = optimizer.compile(
                Program(task),
                trainset=[_example(task, row) for row in task.splits.train],
                valset=[_example(task, row) for row in task.splits.validation[:validation]],
                num_trials=trials,
                minibatch=False,
            )
    run.note_pick(_prompt_set(run, best))


class Program(dspy.Module):  # type: ignore[misc]
    """Runs the agents in order. Each reads the row's columns and earlier agents' replies, as its signature says."""

    def __init__(self, task: Task) -> None:
        super().__init__()
        self.order = task.pipeline.order
        self.agents = [dspy.Predict(_signature(task, name)) for name in self.order]

    def forward(self, **values: str) -> Any:
        for name, agent in zip(self.order, self.agents, strict=True):
            values[name] = agent(**{field: values[field] for field in agent.signature.input_fields})[name]
        return dspy.Prediction(**values)


def _signature(task: Task, name: str) -> Any:
    """The output field is named after the agent.

    Its description has the goal and every agent's role, since DSPy shows the proposer only the first signature.
    """
    roles = " ".join(agent_role(task, agent) for agent in task.pipeline.order)
    fields = {field: (str, dspy.InputField()) for field in _FIELD.findall(_template(task, name))}
    fields[name] = (str, dspy.OutputField(desc=f"{roles} The pipeline's goal: {task.goal}"))
    return dspy.make_signature(fields, task.pipeline.prompts[name], signature_name=name)


def _example(task: Task, row: Row) -> Any:
    return dspy.Example(**row.inputs, **{task.pipeline.output: row.target}).with_inputs(*row.inputs)


def _template(task: Task, name: str) -> str:
    if template := task.pipeline.agent(name).input:
        return template
    raise ValueError(f"MIPROv2 needs to know what {name} reads. Give that agent an `input`.")


def _user_message(task: Task, name: str, values: Mapping[str, Any]) -> Message:
    return Message("user", _FIELD.sub(lambda found: values.get(found[1], NOT_SUPPLIED), _template(task, name)))


def _demonstrations(task: Task, signature: Any, demos: Sequence[Any]) -> list[Message]:
    """As DSPy's adapters do, this shows a demonstration only if it has the output and at least one input."""
    (name,) = signature.output_fields
    turns = []
    for demo in demos:
        if name in demo and any(field in demo for field in signature.input_fields):
            turns += [_user_message(task, name, demo), Message("assistant", str(demo[name]))]
    return turns


def _prompt_set(run: Run, program: Program) -> PromptSet:
    agents = dict(zip(program.order, program.agents, strict=True))
    prompts = run.as_written({name: agent.signature.instructions for name, agent in agents.items()}).prompts
    turns = {name: _demonstrations(run.task, agent.signature, agent.demos) for name, agent in agents.items()}
    return PromptSet(prompts, {name: shown for name, shown in turns.items() if shown})


class _Adapter(dspy.ChatAdapter):  # type: ignore[misc]
    def __init__(self, run: Run) -> None:
        super().__init__()
        self._run = run

    def __call__(self, lm: Any, lm_kwargs: Any, signature: Any, demos: Sequence[Any], inputs: Mapping[str, Any]) -> Any:
        if lm.model == f"openai/{ADVISER}":
            return super().__call__(lm, lm_kwargs, signature, demos, inputs)
        task = self._run.task
        (name,) = signature.output_fields
        shown = _demonstrations(task, signature, demos)
        messages = (Message("system", signature.instructions), *shown, _user_message(task, name, inputs))
        return [{name: self._run.cached.ask(Call(task.model, messages, task.pipeline.agent(name).max_tokens)).text}]


class _Picks(BaseCallback):  # type: ignore[misc]
    """Follows MIPROv2's own rule: the best program changes on a strictly higher validation score."""

    def __init__(self, run: Run) -> None:
        self._run = run
        self._programs: dict[str, Program] = {}
        self._best_score = -1.0

    def on_evaluate_start(self, call_id: str, instance: Any, inputs: dict[str, Any]) -> None:
        self._programs[call_id] = inputs["program"]

    def on_evaluate_end(self, call_id: str, outputs: Any, exception: BaseException | None = None) -> None:
        if outputs is not None and outputs.score > self._best_score:
            self._best_score = outputs.score
            self._run.note_pick(_prompt_set(self._run, self._programs[call_id]))
