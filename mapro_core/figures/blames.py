"""A round's blames: drawn on the graph, listed, and shown in the rollout that they are about."""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from html import escape

from mapro_core.execution.rollout import Rollout
from mapro_core.figures.blocks import Block, agent_name, button, tag
from mapro_core.figures.graph import agent_graph
from mapro_core.figures.palette import agent_colours
from mapro_core.pipeline.graph import Pipeline
from mapro_core.search.history import History
from mapro_core.search.records import Blame
from mapro_core.search.steering import Steering

MOST_DRAWN = 7


def blame_graph(pipeline: Pipeline, blames: Sequence[Blame]) -> tuple[str, dict[str, int]]:
    """DOT, and the blame behind each marked shape by its title. A large graph is cut down to the agents involved."""
    involved = list(dict.fromkeys(name for b in blames for name in (b.agent, b.accuser) if name)) or [pipeline.output]
    drawn = set(pipeline.names if len(pipeline.names) <= MOST_DRAWN else involved[:MOST_DRAWN])
    part = replace(
        pipeline,
        agents=tuple(agent for agent in pipeline.agents if agent.name in drawn),
        edges=tuple(edge for edge in pipeline.edges if drawn.issuperset(edge)),
    )
    shown = [(n, b) for n, b in enumerate(blames, 1) if b.agent in drawn and (b.accuser or b.agent) in drawn]
    edges = {(b.agent, b.accuser): f" blame {n}" for n, b in shown if b.accuser}
    dot = agent_graph(
        part,
        node_labels={b.agent: f"blame {n}" for n, b in shown if not b.accuser},
        edge_labels=edges,
        highlight_nodes={b.agent for b in blames},
        highlight_edges=edges,
        direction="LR" if len(drawn) <= 3 else "TB",
    )
    shape = {name: f"n{index}" for index, name in enumerate(part.names)}
    # In a graph that is cut down, each agent keeps the colour that it has in the whole one.
    colours = agent_colours(pipeline.names)
    fills = "".join(f'\t{shape[name]} [fillcolor="{colours[name]}"]\n' for name in shape)
    fills += "".join(f"\t{shape[name]} [penwidth=0]\n" for name in shape if all(b.agent != name for b in blames))
    dot = f"{dot.rstrip().removesuffix('}')}{fills}}}\n"
    links = {shape[b.agent]: b.id for _, b in shown}
    return dot, links | {f"{shape[b.agent]}->{shape[b.accuser]}": b.id for _, b in shown if b.accuser}


def blame_blocks(history: History, steering: Steering, blames: Sequence[Blame]) -> Iterator[Block]:
    """The person's own blames come from their decisions, so that they show before the run has taken them in."""
    colours = agent_colours(history.pipeline.names)

    def block(opening: str, agent: str, text: str, control: str) -> str:
        header = f"<header>{opening} {agent_name(agent, colours[agent])}<span class=end>{control}</span></header>"
        return f"<article>{header}<p>{escape(text)}</p></article>"

    for number, blame in enumerate(blames, 1):
        accuser = f"{escape(blame.accuser)} blames" if blame.accuser else "The metric fails"
        opener = "" if blame.trial is None else button("See rollout", "open", blame.id)
        yield f"blame-{blame.id}", block(f"{tag(str(number), 'vetoed')} {accuser}", blame.agent, blame.text, opener)
    for decision in steering.decisions:
        if decision.kind == "blame":
            agent, undo = history.candidates[decision.candidate].agent, button("Undo", "undo", decision.id)
            yield f"yours-{decision.id}", block("You blame", agent, decision.text, undo)


def rollout_blocks(pipeline: Pipeline, rollout: Rollout, blame: Blame) -> Iterator[Block]:
    """Every turn's output. The two ends of the hand-off in question are marked, and show their inputs too."""
    colours = agent_colours(pipeline.names)
    for place, turn in enumerate(rollout.turns):
        mark = {blame.agent: tag("blamed", "vetoed"), blame.accuser: tag("read it, and blames it")}.get(turn.agent, "")
        stop = "" if turn.stop == "done" else tag(turn.stop)
        yield (
            f"turn-{place}",
            f'<article class="{"marked" * bool(mark)}"><header>{agent_name(turn.agent, colours[turn.agent])}'
            f"{mark}{stop}</header><details {'open' * bool(mark)}><summary>Its input</summary>"
            f"<p>{escape(turn.input)}</p></details><p><b>Wrote:</b> {escape(turn.output)}</p></article>",
        )
