"""A CrewAI crew. A task is an agent here, its description is the prompt, and it is sent in CrewAI's own words."""

from typing import Any

from mapro_core.errors import InputError
from mapro_core.pipeline.checks import check_agent_count, check_pipeline, listed, suggestion
from mapro_core.pipeline.formats.fields import usual_key
from mapro_core.pipeline.graph import Agent, Edge, Pipeline
from mapro_core.pipeline.template import OWN_PROMPT, placeholder_name, placeholders

_TASK_KEYS = {"name", "description", "expected_output", "agent", "context", "async_execution", "markdown"}
_MEMBER_KEYS = {"role", "goal", "backstory", "use_system_prompt"}

# The wording of crewai 1.15 (MIT licence) for an agent with no tools. benchmarks/crew_messages.py compares it.
_ROLE = "You are {role}. {backstory}\nYour personal goal is: {goal}"
_OPENING = "\nCurrent Task: "
_EXPECTED = (
    "\n\nThis is the expected criteria for your final answer: {}\n"
    "you MUST return the actual complete content as the final answer, not a summary."
)
_MARKDOWN = (
    "\nYour final answer MUST be formatted in Markdown syntax.\nFollow these guidelines:\n- Use # for headers\n"
    "- Use ** for bold text\n- Use * for italic text\n- Use - or * for bullet points\n- Use `code` for inline code\n"
    "- Use ```language for code blocks"
)
_CONTEXT = "\n\nThis is the context you're working with:\n"
_DIVIDER = "\n\n----------\n\n"
_CLOSING = "\n\nProvide your complete response:"

Entries = dict[str, dict[str, Any]]


def tasks_in(document: Any) -> Entries | None:
    if not isinstance(document, dict):
        return None
    return _entries([_by_name(document.get("tasks")), document], {"description", "expected_output"})


def member_names(document: Any) -> list[str] | None:
    """The members of a crew.jsonc, which has each in a file of its own. None for any other document."""
    if not isinstance(document, dict) or not isinstance(document.get("tasks"), list):
        return None
    names = document.get("agents")
    return names if isinstance(names, list) and all(isinstance(name, str) for name in names) else None


def members_in(document: Any) -> Entries | None:
    """The crew's agents. They are called members here, since our agents are its tasks."""
    if not isinstance(document, dict):
        return None
    return _entries([document.get("agents"), document], {"role", "backstory"})


def has_task_fields(tasks: Entries) -> bool:
    return any(key in entry for entry in tasks.values() for key in ("expected_output", "agent"))


def task_file(documents: dict[str, Any]) -> str | None:
    """Which of the files holds the tasks. An agent may have a description too, but a task has no role."""
    with_tasks = [name for name, document in documents.items() if tasks_in(document)]
    return min(with_tasks, key=lambda name: members_in(documents[name]) is not None, default=None)


def read_crew(tasks: Entries, members: Entries | None, name: str) -> tuple[Pipeline, list[str]]:
    check_agent_count(len(tasks))
    parents = {task: _context(task, tasks) for task in tasks}
    member_of = {task: _text(tasks[task], "agent", task).strip() for task in tasks}
    prompts = {task: _text(tasks[task], "description", task) for task in tasks}
    if missing := [task for task in tasks if not prompts[task].strip()]:
        raise InputError(f"Task {missing[0]!r} has no description. Write one: it is the prompt that is optimized.")
    performers = {task: (members or {}).get(member_of[task], {}) for task in tasks}
    fixed = [
        text for task in tasks for text in (_role(task, performers[task]), _text(tasks[task], "expected_output", task))
    ]
    takes_inputs = any(map(placeholders, [*prompts.values(), *fixed]))
    agents = tuple(
        _agent(task, tasks[task], performers[task], parents[task], with_row=not takes_inputs) for task in tasks
    )
    edges: tuple[Edge, ...] = tuple((parent, task) for task in tasks for parent in parents[task])
    pipeline = Pipeline(name, agents, edges, agents[-1].name if agents else "")
    check_pipeline(pipeline)
    return pipeline, _assumed(tasks, parents, takes_inputs) + _left_out(tasks, members, member_of)


def read_project(document: dict[str, Any], members: dict[str, Any]) -> tuple[Pipeline, list[str]]:
    """A crew.jsonc, with the document of each of its members."""
    entries = {name: _fields(member) for name, member in members.items()}
    entries = {name: _fields(entry.pop("settings", None)) | entry for name, entry in entries.items()}
    pipeline, notes = read_crew(tasks_in(document) or {}, entries, str(document.get("name") or "crew"))
    if document.get("process") == "hierarchical":
        notes.append("The crew is hierarchical, but its manager is not run: the tasks run in their order.")
    if document.get("inputs"):
        notes.append("The crew's default inputs are not used: each placeholder is filled from a column of the rows.")
    return pipeline, notes


def descriptions_in(document: Any) -> dict[str, str]:
    return {name: entry["description"] for name, entry in (tasks_in(document) or {}).items()}


def is_same_crew(read: Pipeline, edited: Pipeline) -> bool:
    """Whether the crew's files still describe the edited pipeline. A setting such as `locked` is none of theirs."""

    def described(pipeline: Pipeline) -> object:
        tasks = [(agent.name, agent.system, agent.input, agent.tools) for agent in pipeline.agents]
        return tasks, set(pipeline.edges), pipeline.routes

    return described(read) == described(edited) and all(edited.prompts.values())


def _entries(sections: list[Any], typical_fields: set[str]) -> Entries | None:
    """Those of the first section in which some entry has one of the typical fields."""
    for section in sections:
        if not isinstance(section, dict):
            continue
        entries = {str(name): _fields(entry) for name, entry in section.items()}
        if any(isinstance(entry.get(field), str) for entry in entries.values() for field in typical_fields):
            return entries
    return None


def _by_name(tasks: Any) -> Any:
    """A crew.jsonc has its tasks in a list."""
    if not isinstance(tasks, list):
        return tasks
    named: dict[str, Any] = {}
    for number, task in enumerate(tasks, 1):
        name = str(_fields(task).get("name") or f"task_{number}")
        if name in named:
            raise InputError(f"The task name {name!r} is used twice. Give each task its own name.")
        named[name] = task
    return named


def _fields(entry: Any) -> dict[str, Any]:
    return {usual_key(field): value for field, value in entry.items()} if isinstance(entry, dict) else {}


def _is_set(entry: dict[str, Any], key: str, default: bool = False) -> bool:
    return str(entry.get(key, default)).lower() in ("true", "yes", "on")


def _text(entry: dict[str, Any], key: str, task: str) -> str:
    value = entry.get(key) or ""
    if not isinstance(value, str):
        raise InputError(f"The {key} of task {task!r} is not text. Put it in quotes, or after '{key}: >'.")
    return str(value)


def _context(task: str, tasks: Entries) -> list[str]:
    names = list(tasks)
    if "context" not in tasks[task]:
        earlier = names[: names.index(task)]
        if _is_set(tasks[task], "async_execution"):
            return [name for name in earlier if not _is_set(tasks[name], "async_execution")][-1:]
        return earlier
    context = tasks[task]["context"]
    if not context or (context == "None" and context not in tasks):
        return []
    named = [str(item).strip() for item in (context if isinstance(context, list) else str(context).split(","))]
    for name in named:
        if name not in names:
            raise InputError(
                f"The context of task {task!r} names {name!r}, which is no task. {suggestion(name, names)}"
            )
    return list(dict.fromkeys(named))


def _role(task: str, member: dict[str, Any]) -> str:
    parts = {key: _text(member, key, task) for key in ("role", "goal", "backstory")}
    return _ROLE.format(**parts) if any(parts.values()) else ""


def _agent(task: str, entry: dict[str, Any], member: dict[str, Any], parents: list[str], *, with_row: bool) -> Agent:
    system, user = _role(task, member), f"{_OPENING}{{{OWN_PROMPT}}}"
    if with_row:
        user += "\n\n{input}"
    if expected := _text(entry, "expected_output", task):
        user += _EXPECTED.format(expected)
    if _is_set(entry, "markdown"):
        user += _MARKDOWN
    # CrewAI means to give such a task the last output that was not async, but does so only in a replay.
    if parents and ("context" in entry or not _is_set(entry, "async_execution")):
        user += _CONTEXT + _DIVIDER.join(f"{{{placeholder_name(parent)}}}" for parent in parents)
    if not _is_set(member, "use_system_prompt", default=True):
        system, user = "", system + user
    return Agent(task, _text(entry, "description", task), user + _CLOSING, system=system.rstrip())


def _assumed(tasks: Entries, parents: dict[str, list[str]], takes_inputs: bool) -> list[str]:
    notes = [
        "Each task is an agent, and its description is the prompt. It is sent the messages that CrewAI sends to an "
        "agent with no tools. To measure with CrewAI's tools or memory, run the crew as docs/own-code.md shows."
    ]
    if not takes_inputs:
        notes.append("No task has a placeholder, so each is also sent the row's input, after its description.")
    implied = [task for task in tasks if "context" not in tasks[task] and parents[task]]
    if in_turn := [task for task in implied if not _is_set(tasks[task], "async_execution")]:
        notes.append(f"A task with no context reads all earlier tasks: {listed(in_turn)}.")
    if at_once := [task for task in implied if task not in in_turn]:
        notes.append(
            f"An async task with no context waits for the task before it, but does not read it: {listed(at_once)}."
        )
    return notes


def _left_out(tasks: Entries, members: Entries | None, member_of: dict[str, str]) -> list[str]:
    notes = []
    if members is None:
        notes.append("agents.yaml was not found, so no role, goal or backstory is sent. Add it beside tasks.yaml.")
    elif alone := [task for task, member in member_of.items() if member not in members]:
        notes.append(f"These tasks name no agent of the crew, so they are sent without a role: {listed(alone)}.")
    if idle := [member for member in members or {} if member not in member_of.values()]:
        notes.append(f"No task names these agents, so they do not run: {listed(idle)}.")
    unread = {key for entry in tasks.values() for key in entry} - _TASK_KEYS
    unread |= {key for entry in (members or {}).values() for key in entry} - _MEMBER_KEYS
    if unread:
        notes.append(f"These settings are not used, and are kept in an export for CrewAI: {listed(sorted(unread))}.")
    return notes
