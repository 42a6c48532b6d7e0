"""CrewAI's tasks.yaml and agents.yaml. A task is an agent here, and its description is the prompt."""

from typing import Any

from mapro_core.errors import InputError
from mapro_core.pipeline.checks import check_agent_count, check_pipeline, listed, suggestion
from mapro_core.pipeline.formats.native import usual_key
from mapro_core.pipeline.graph import Agent, Edge, Pipeline
from mapro_core.pipeline.template import placeholder_name, placeholders

_TASK_KEYS = {"description", "expected_output", "agent", "context"}
_MEMBER_LINES = {"role": "Your role", "goal": "Your goal", "backstory": "Your background"}

Entries = dict[str, dict[str, Any]]


def tasks_in(document: Any) -> Entries | None:
    return _section(document, "tasks", {"description", "expected_output"})


def members_in(document: Any) -> Entries | None:
    """The crew's agents. They are called members here, since our agents are its tasks."""
    return _section(document, "agents", {"role", "backstory"})


def has_task_fields(tasks: Entries) -> bool:
    return any(key in entry for entry in tasks.values() for key in ("expected_output", "agent"))


def task_file(documents: dict[str, Any]) -> str | None:
    """Which of the files holds the tasks. An agent may have a description too, but a task has no role."""
    with_tasks = [name for name, document in documents.items() if tasks_in(document)]
    return min(with_tasks, key=lambda name: members_in(documents[name]) is not None, default=None)


def read_crew(tasks: Entries, members: Entries | None, name: str) -> tuple[Pipeline, list[str]]:
    check_agent_count(len(tasks))
    names = list(tasks)
    parents = {task: _context(task, tasks[task], names) for task in names}
    staff = {task: _text(tasks[task], "agent", task).strip() for task in names}
    briefs = {task: _brief(task, tasks[task], (members or {}).get(staff[task], {})) for task in names}
    prompts = {task: _text(tasks[task], "description", task) for task in names}
    if missing := [task for task in names if not prompts[task].strip()]:
        raise InputError(f"Task {missing[0]!r} has no description. Write one: it is the prompt that is optimized.")
    takes_inputs = any(map(placeholders, [*prompts.values(), *briefs.values()]))
    agents = tuple(
        Agent(task, prompts[task], _input(briefs[task], parents[task], with_row=not takes_inputs)) for task in names
    )
    edges: tuple[Edge, ...] = tuple((parent, task) for task in names for parent in parents[task])
    pipeline = Pipeline(name, agents, edges, names[-1])
    check_pipeline(pipeline)
    notes = [
        "Each task is an agent, and its description is the prompt. Its agent's role, goal and backstory and its "
        "expected output are sent with it, unchanged. CrewAI adds wording and tools of its own; to measure with those, "
        "run the crew with your own code, as docs/own-code.md shows."
    ]
    if not takes_inputs:
        notes.append("No task has a placeholder, so each is also sent the row's input.")
    if implied := [task for task in names[1:] if tasks[task].get("context") is None]:
        notes.append(f"A task with no context reads all earlier tasks: {listed(implied)}.")
    return pipeline, notes + _left_out(tasks, members, staff)


def is_same_crew(read: Pipeline, edited: Pipeline) -> bool:
    """Whether the crew's files still describe the edited pipeline. A setting such as `locked` is none of theirs."""

    def described(pipeline: Pipeline) -> object:
        tasks = [(agent.name, agent.system, agent.input, agent.tools) for agent in pipeline.agents]
        return tasks, set(pipeline.edges), pipeline.routes

    return described(read) == described(edited) and all(edited.prompts.values())


def _section(document: Any, key: str, signs: set[str]) -> Entries | None:
    """The entries at the top of the document or under `key`, if some have one of the telltale fields."""
    if not isinstance(document, dict):
        return None
    for section in (document.get(key), document):
        if not isinstance(section, dict):
            continue
        entries = {
            str(name): {usual_key(field): value for field, value in entry.items()} if isinstance(entry, dict) else {}
            for name, entry in section.items()
        }
        if any(isinstance(entry.get(sign), str) for entry in entries.values() for sign in signs):
            return entries
    return None


def _text(entry: dict[str, Any], key: str, task: str) -> str:
    value = entry.get(key) or ""
    if not isinstance(value, str):
        raise InputError(f"The {key} of task {task!r} is not text. Put it in quotes, or after '{key}: >'.")
    return str(value)


def _context(task: str, entry: dict[str, Any], names: list[str]) -> list[str]:
    context = entry.get("context")
    if context is None:
        return names[: names.index(task)]
    named = [str(item).strip() for item in (context if isinstance(context, list) else str(context).split(","))]
    for name in named:
        if name not in names:
            raise InputError(
                f"The context of task {task!r} names {name!r}, which is no task. {suggestion(name, names)}"
            )
    return list(dict.fromkeys(named))


def _brief(task: str, entry: dict[str, Any], member: dict[str, Any]) -> str:
    lines = {title: _text(member, key, task) for key, title in _MEMBER_LINES.items()}
    lines["Expected output"] = _text(entry, "expected_output", task)
    return "\n".join(f"{title}: {text.strip()}" for title, text in lines.items() if text.strip())


def _input(brief: str, parents: list[str], *, with_row: bool) -> str:
    context = [f"{placeholder_name(parent)}:\n{{{placeholder_name(parent)}}}" for parent in parents]
    return "\n\n".join(filter(None, [brief, "{input}" if with_row else "", *context])) or "{input}"


def _left_out(tasks: Entries, members: Entries | None, staff: dict[str, str]) -> list[str]:
    notes = []
    if members is None:
        notes.append("agents.yaml was not found, so no role, goal or backstory is sent. Add it beside tasks.yaml.")
    elif alone := [task for task, member in staff.items() if member not in members]:
        notes.append(f"These tasks name no agent of agents.yaml, so they are sent without a role: {listed(alone)}.")
    if idle := [member for member in members or {} if member not in staff.values()]:
        notes.append(f"No task names these agents, so they do not run: {listed(idle)}.")
    unread = {key for entry in tasks.values() for key in entry} - _TASK_KEYS
    unread |= {key for entry in (members or {}).values() for key in entry} - _MEMBER_LINES.keys()
    if unread:
        notes.append(f"These settings are not used, and are kept in an export for CrewAI: {listed(sorted(unread))}.")
    return notes
