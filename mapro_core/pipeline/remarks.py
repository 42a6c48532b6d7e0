"""What may surprise the owner of a pipeline when it runs, whatever format it came in."""

from collections.abc import Iterable, Iterator

from mapro_core.pipeline.checks import listed, unfinished_choices
from mapro_core.pipeline.graph import Edge, Pipeline


def remarks(pipeline: Pipeline) -> Iterator[str]:
    yield from unfinished_choices(pipeline)
    if silent := [agent.name for agent in pipeline.agents if not agent.prompt]:
        yield f"These agents have no prompt, and pass their input on until you write one: {listed(silent)}."
    if pipeline.loop_edges:
        most = "at most " if pipeline.routes else ""
        yield f"Each loop runs {most}{pipeline.loop_rounds} times. It is closed by: {edge_list(pipeline.loop_edges)}."
    used = {name for agent in pipeline.agents for name in agent.tools}
    if unused := [tool.name for tool in pipeline.tools if tool.name not in used]:
        yield f"No agent has these tools, so they are never called: {listed(unused)}."
    if not pipeline.output:
        return
    useful = pipeline.feeding(pipeline.output)
    if idle := [name for name in pipeline.names if name not in useful and not pipeline.routes_from(name)]:
        yield f"The work of these agents does not reach the output, {pipeline.output}: {listed(idle)}."


def edge_list(edges: Iterable[Edge]) -> str:
    return listed((f"{source} → {target}" for source, target in dict.fromkeys(edges)), most=6)
