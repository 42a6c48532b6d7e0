"""A run's faults, or where it has none a round's blames: in order, and drawn on the agent graph."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

from mapro_core.figures.graph import agent_graph
from mapro_core.figures.palette import agent_colours
from mapro_core.pipeline.graph import Pipeline
from mapro_core.search.faults import FaultStatus, statuses
from mapro_core.search.history import History
from mapro_core.search.outcome import mutations_in_force
from mapro_core.search.records import PROPOSED, Fault
from mapro_core.search.steering.decisions import Steering

MOST_DRAWN = 10
MOST_IN_A_ROW = 3


@dataclass(frozen=True)
class BlameLine:
    """A fault, whose id is `number` less 1, or else a blame, which has no `status`.

    `accuser` is the agent that it misleads, and `decision` the one by which a person stated it. A blame is about
    one `trial`.
    """

    number: int
    text: str
    agent: str
    accuser: str | None = None
    rows: tuple[str, ...] = ()
    status: FaultStatus | None = None
    decision: int | None = None
    trial: int | None = None


@dataclass(frozen=True)
class BlameGraph:
    """`shapes` has the titles of the shapes that each line marks, by its number.

    `links` has, by title, the number of the line that a click on the shape opens.
    """

    dot: str
    shapes: dict[int, tuple[str, ...]]
    links: dict[str, int]


def finds_faults(history: History) -> bool:
    """Method `paper` blames one rollout a round instead, as did the runs of store format 1."""
    if not history.blames:
        return not any(candidate.origin in PROPOSED for candidate in history.candidates)
    return all(blame.fault is not None for blame in history.blames)


def blame_lines(history: History, steering: Steering, round: int) -> list[BlameLine]:
    """The open faults, a person's own and then the most rows first, and the fixed ones last."""
    status = statuses(history, mutations_in_force(history, steering)) if history.faults else {}
    texts = {fault.id: fault.text for fault in history.first_found.values()}

    def is_listed(fault: Fault) -> bool:
        """A person's fault stands until it is undone, and any other for as long as a row shows it."""
        return bool(fault.rows) if fault.decision is None else fault.decision in steering.ids

    faults = [
        BlameLine(
            fault.id + 1, texts[fault.id], fault.agent, fault.accuser, fault.rows, status[fault.id], fault.decision
        )
        for fault in history.faults.values()
        if is_listed(fault)
    ]
    faults.sort(key=lambda line: (line.status == "fixed", line.decision is None, -len(line.rows)))
    blames = (blame for blame in history.blames if blame.round == round and blame.fault is None)
    for number, blame in enumerate(blames, len(history.faults) + 1):
        rows = () if blame.trial is None else (history.trials[blame.trial].rollout.row,)
        if blame.decision is None or blame.decision in steering.ids:
            line = BlameLine(number, blame.text, blame.agent, blame.accuser, rows, None, blame.decision, blame.trial)
            faults.append(line)
    return faults


def blame_graph(pipeline: Pipeline, lines: Sequence[BlameLine]) -> BlameGraph:
    """A fault that is fixed is no longer marked. A large graph is cut down to the agents involved."""
    marked = [line for line in lines if line.status != "fixed"]
    part = _part(pipeline, [name for line in marked for name in (line.agent, line.accuser) if name])
    shape = {name: f"n{index}" for index, name in enumerate(part.names)}
    shown = [line for line in marked if line.agent in shape]
    misleading = [(line.agent, line.accuser) for line in shown if line.accuser]
    dot = agent_graph(
        part,
        node_labels={line.agent: _label([same for same in shown if same.agent == line.agent]) for line in shown},
        edge_labels={edge: " misleads" for edge in misleading if not part.routes_on(edge)},
        highlight_nodes={line.agent for line in shown},
        highlight_edges=misleading,
        direction="LR" if len(shape) < MOST_IN_A_ROW else "TB",
        colours=agent_colours(pipeline.names),
    )
    shapes, links = {}, {}
    for line in reversed([line for line in lines if line.agent in shape]):
        start, end = shape[line.agent], shape.get(line.accuser or "")
        own = (start, f"{start}->{end}") if end else (start,)
        shapes[line.number] = (*own, end) if end else own
        if line.status != "fixed":
            links.update(dict.fromkeys(own, line.number))
    return BlameGraph(dot, shapes, links)


def _part(pipeline: Pipeline, involved: Sequence[str]) -> Pipeline:
    if len(pipeline.names) <= MOST_DRAWN:
        return pipeline
    drawn = set(list(dict.fromkeys(involved or pipeline.outputs))[:MOST_DRAWN])
    return replace(
        pipeline,
        agents=tuple(agent for agent in pipeline.agents if agent.name in drawn),
        edges=tuple(edge for edge in pipeline.edges if drawn.issuperset(edge)),
        routes=tuple(route for route in pipeline.routes if drawn.issuperset(route.edge)),
    )


def _label(lines: Sequence[BlameLine]) -> str:
    noun = "fault" if lines[0].status else "blame"
    numbers = ", ".join(map(str, sorted(line.number for line in lines)))
    return f"{noun}s {numbers}" if len(lines) > 1 else f"{noun} {numbers}"
