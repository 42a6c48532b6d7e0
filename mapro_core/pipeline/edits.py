"""The changes a person makes to a pipeline. Each returns a new, checked pipeline."""

from collections.abc import Mapping
from dataclasses import replace
from itertools import count

from mapro_core.pipeline.checks import check_pipeline
from mapro_core.pipeline.graph import Agent, Edge, Pipeline, Route, Tool
from mapro_core.pipeline.template import placeholder_name, rename_placeholder
from mapro_core.pipeline.tools import tool_node

EMPTY = Pipeline("pipeline", (), (), "")


def with_prompts(pipeline: Pipeline, prompts: Mapping[str, str]) -> Pipeline:
    """`prompts` may hold descriptions of tools too, each under its `tool_node`."""
    agents = tuple(replace(agent, prompt=prompts.get(agent.name, agent.prompt)) for agent in pipeline.agents)
    tools = tuple(
        replace(tool, description=prompts.get(tool_node(tool.name), tool.description)) for tool in pipeline.tools
    )
    return replace(pipeline, agents=agents, tools=tools)


def unused_name(pipeline: Pipeline) -> str:
    return next(name for number in count(1) if (name := f"agent_{number}") not in pipeline.names)


def add_agent(pipeline: Pipeline, agent: Agent) -> Pipeline:
    return _made_consistent(pipeline, replace(pipeline, agents=(*pipeline.agents, agent)))


def remove_agent(pipeline: Pipeline, name: str) -> Pipeline:
    agents = tuple(agent for agent in pipeline.agents if agent.name != name)
    if not agents:
        return replace(EMPTY, name=pipeline.name, goal=pipeline.goal)
    edges = tuple(edge for edge in pipeline.edges if name not in edge)
    return _made_consistent(pipeline, replace(pipeline, agents=agents, edges=edges))


def change_agent(pipeline: Pipeline, name: str, changed: Agent) -> Pipeline:
    """Put `changed` in the agent's place. A new name carries over to hand-offs and to its children's placeholders."""
    children = pipeline.children(name)

    def renamed(other: str) -> str:
        return changed.name if other == name else other

    def respelled(text: str) -> str:
        return rename_placeholder(text, placeholder_name(name), placeholder_name(changed.name))

    def updated(agent: Agent) -> Agent:
        reads_it = agent.name in children
        agent = changed if agent.name == name else agent
        if not reads_it:
            return agent
        candidates = tuple(map(respelled, agent.candidates))
        template = agent.input and respelled(agent.input)
        system = agent.system and respelled(agent.system)
        return replace(agent, prompt=respelled(agent.prompt), input=template, system=system, candidates=candidates)

    edges = tuple((renamed(source), renamed(target)) for source, target in pipeline.edges)
    routes = tuple(replace(old, source=renamed(old.source), target=renamed(old.target)) for old in pipeline.routes)
    agents = tuple(map(updated, pipeline.agents))
    return _checked(replace(pipeline, agents=agents, edges=edges, routes=routes, output=renamed(pipeline.output)))


def connect(pipeline: Pipeline, edge: Edge) -> Pipeline:
    return _made_consistent(pipeline, replace(pipeline, edges=tuple(dict.fromkeys((*pipeline.edges, edge)))))


def disconnect(pipeline: Pipeline, edge: Edge) -> Pipeline:
    return _made_consistent(
        pipeline, replace(pipeline, edges=tuple(other for other in pipeline.edges if other != edge))
    )


def set_parents(pipeline: Pipeline, name: str, parents: tuple[str, ...]) -> Pipeline:
    kept = [(source, target) for source, target in pipeline.edges if target != name or source in parents]
    edges = tuple(dict.fromkeys([*kept, *((parent, name) for parent in parents)]))
    return pipeline if edges == pipeline.edges else _made_consistent(pipeline, replace(pipeline, edges=edges))


def set_routes(pipeline: Pipeline, edge: Edge, routes: tuple[Route, ...]) -> Pipeline:
    """Put these conditions on the hand-off. With none, it is always taken."""
    if routes == pipeline.routes_on(edge):
        return pipeline
    others = [route for route in pipeline.routes if route.edge != edge]
    place = {arrow: index for index, arrow in enumerate(pipeline.arrows)}
    ordered = sorted([*others, *routes], key=lambda route: place.get(route.edge, len(place)))
    return _made_consistent(pipeline, _checked(replace(pipeline, routes=tuple(ordered))))


def set_tools(pipeline: Pipeline, agent: str, names: tuple[str, ...]) -> Pipeline:
    """Give the agent these tools. A new name adds a tool that is yet to be described."""
    names = tuple(dict.fromkeys(names))
    known = {tool.name for tool in pipeline.tools}
    new_tools = [Tool(name) for name in names if name not in known]
    added = replace(pipeline, tools=(*pipeline.tools, *new_tools))
    return change_agent(added, agent, replace(pipeline.agent(agent), tools=names))


def change_tool(pipeline: Pipeline, changed: Tool) -> Pipeline:
    tools = tuple(changed if tool.name == changed.name else tool for tool in pipeline.tools)
    return _checked(replace(pipeline, tools=tools))


def remove_tool(pipeline: Pipeline, name: str) -> Pipeline:
    agents = (replace(agent, tools=tuple(tool for tool in agent.tools if tool != name)) for agent in pipeline.agents)
    return replace(pipeline, agents=tuple(agents), tools=tuple(tool for tool in pipeline.tools if tool.name != name))


def set_constants(pipeline: Pipeline, constants: Mapping[str, str]) -> Pipeline:
    return _checked(replace(pipeline, constants=constants))


def likely_output(pipeline: Pipeline) -> str:
    """The sink that draws on the most agents, and among equals the last to run. With routes it is whoever ran last."""
    if pipeline.routes:
        return ""
    return max(reversed(pipeline.sinks), key=lambda name: len(pipeline.feeding(name)))


def _checked(pipeline: Pipeline) -> Pipeline:
    check_pipeline(pipeline)
    return pipeline


def _made_consistent(before: Pipeline, after: Pipeline) -> Pipeline:
    """Conditions go with their hand-offs. The output follows the end of the graph, unless a person chose another."""
    routes = [route for route in after.routes if route.edge in after.places_for_routes]
    after = replace(after, routes=tuple(routes))
    check_pipeline(replace(after, output=""))
    was_chosen = before.output in after.names and before.output != likely_output(before)
    return after if was_chosen else replace(after, output=likely_output(after))
