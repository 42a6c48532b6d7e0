"""A tool's description as one more prompt, so that it is searched, reviewed and exported as a prompt is."""

from dataclasses import replace

from mapro_core.pipeline.graph import TOOL_PREFIX, Agent, Pipeline


def tool_node(tool: str) -> str:
    """The name under which a prompt set holds this tool's description."""
    return f"{TOOL_PREFIX}{tool}"


def is_tool_node(name: str) -> bool:
    return name.startswith(TOOL_PREFIX)


def descriptions(pipeline: Pipeline) -> dict[str, str]:
    return {tool_node(tool.name): tool.description for tool in pipeline.tools}


def all_prompts(pipeline: Pipeline) -> dict[str, str]:
    """Every text that a search may change: the agents' prompts and the tools' descriptions."""
    return pipeline.prompts | descriptions(pipeline)


def with_tool_nodes(pipeline: Pipeline) -> Pipeline:
    """The pipeline as the search sees it: each described tool is a node, with a hand-off to each agent that has it."""
    described = {tool.name: tool for tool in pipeline.tools if tool.description}
    uses = [(name, agent.name) for agent in pipeline.agents for name in agent.tools if name in described]
    used_names = dict.fromkeys(name for name, _ in uses)
    used = [described[name] for name in used_names if tool_node(name) not in pipeline.names]
    if not used:
        return pipeline
    nodes = tuple(Agent(tool_node(tool.name), tool.description, locked=tool.locked) for tool in used)
    edges = tuple((tool_node(name), agent) for name, agent in uses)
    return replace(pipeline, agents=(*pipeline.agents, *nodes), edges=(*pipeline.edges, *edges))
