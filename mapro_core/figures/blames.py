"""Faults and blames: drawn on the graph, listed, and shown in the rollout that they are about."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from html import escape

from mapro_core.execution.rollout import Rollout
from mapro_core.figures.blocks import Block, agent_name, button, counted, tag
from mapro_core.figures.graph import agent_graph
from mapro_core.figures.palette import agent_colours
from mapro_core.pipeline.graph import Pipeline
from mapro_core.search.faults import FaultStatus, fails, statuses
from mapro_core.search.history import History
from mapro_core.search.records import Blame, Fault
from mapro_core.search.steering import Steering

MOST_DRAWN = 7
STATUS_TAGS: dict[FaultStatus, tuple[str, str]] = {
    "open": ("open", "vetoed"),
    "partly fixed": ("partly fixed", "partly"),
    "fixed": ("✓ fixed", "accepted"),
    "given up": ("given up", ""),
}


@dataclass(frozen=True)
class BlameLine:
    """A blame as it is listed. One that stands for a fault has the fault's number, count of rows and status."""

    number: int
    blame: Blame
    rows: int = 0
    status: FaultStatus | None = None


def blame_lines(history: History, steering: Steering, round: int) -> list[BlameLine]:
    """The run's faults, the most rows first and the fixed ones last; or, where it has none, this round's blames."""
    faults = [fault for fault in history.faults.values() if fault.rows and fault.decision is None]
    if not faults:
        blames = (blame for blame in history.blames if blame.round == round and blame.decision is None)
        return [BlameLine(number, blame) for number, blame in enumerate(blames, 1)]
    status, latest = _statuses(history, steering), {blame.fault: blame for blame in history.blames}
    lines = (BlameLine(f.id + 1, _with_trial(history, f, latest[f.id]), len(f.rows), status[f.id]) for f in faults)
    return sorted(lines, key=lambda line: (line.status == "fixed", -line.rows))


def blame_graph(pipeline: Pipeline, lines: Sequence[BlameLine]) -> tuple[str, dict[str, int]]:
    """DOT, and the first blame behind each marked shape by its title. A fault that is fixed is no longer marked.

    A large graph is cut down to the agents involved.
    """
    lines = [line for line in lines if line.status != "fixed"]
    blames = [line.blame for line in lines]
    involved = list(dict.fromkeys(name for b in blames for name in (b.agent, b.accuser) if name)) or [pipeline.output]
    drawn = set(pipeline.names if len(pipeline.names) <= MOST_DRAWN else involved[:MOST_DRAWN])
    part = replace(
        pipeline,
        agents=tuple(agent for agent in pipeline.agents if agent.name in drawn),
        edges=tuple(edge for edge in pipeline.edges if drawn.issuperset(edge)),
    )
    shown = [b for b in blames if b.agent in drawn and (b.accuser or b.agent) in drawn]
    edges = {(b.agent, b.accuser): f" {_label(lines, b)}" for b in shown if b.accuser}
    dot = agent_graph(
        part,
        node_labels={b.agent: _label(lines, b) for b in shown if not b.accuser},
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
    links = {shape[b.agent]: b.id for b in reversed(shown)}
    return dot, links | {f"{shape[b.agent]}->{shape[b.accuser]}": b.id for b in reversed(shown) if b.accuser}


def blame_blocks(history: History, steering: Steering, lines: Sequence[BlameLine]) -> Iterator[Block]:
    """The person's own blames come from their decisions, so that they show before the run has taken them in."""
    colours = agent_colours(history.pipeline.names)

    def block(header: str, text: str, control: str) -> str:
        end = f"<span class=end>{control}</span>"
        return f"<article><header>{header}{end}</header><p>{escape(text)}</p></article>"

    def named(agent: str) -> str:
        return agent_name(agent, colours[agent])

    stated = {fault.decision: fault.id for fault in history.faults.values() if fault.decision is not None}
    status = _statuses(history, steering) if stated else {}
    for decision in steering.decisions:
        if decision.kind == "blame":
            standing = tag(*STATUS_TAGS[status[stated[decision.id]]]) if decision.id in stated else ""
            header = f"You blame {named(history.candidates[decision.candidate].agent)}{standing}"
            yield f"yours-{decision.id}", block(header, decision.text, button("Undo", "undo", decision.id))
    for line in lines:
        blame = line.blame
        opener = "" if blame.trial is None else button("See rollout", "open", blame.id)
        if line.status:
            header = f"<b>Fault {line.number}</b>{named(blame.agent)}<small>{counted(line.rows, 'row')}</small>"
            header += tag(*STATUS_TAGS[line.status])
        else:
            accuser = f"{escape(blame.accuser)} blames" if blame.accuser else "The metric fails"
            header = f"{tag(str(line.number), 'vetoed')} {accuser} {named(blame.agent)}"
        yield f"blame-{blame.id}", block(header, blame.text, opener)


def rollout_blocks(pipeline: Pipeline, rollout: Rollout, blame: Blame) -> Iterator[Block]:
    """Every turn's output. The two ends of the hand-off in question are marked, and show their inputs too."""
    colours = agent_colours(pipeline.names)
    for place, turn in enumerate(rollout.turns):
        mark = {blame.agent: tag("blamed", "vetoed"), blame.accuser: tag("read it, and was misled")}.get(turn.agent, "")
        stop = "" if turn.stop == "done" else tag(turn.stop)
        yield (
            f"turn-{place}",
            f'<article class="{"marked" * bool(mark)}"><header>{agent_name(turn.agent, colours[turn.agent])}'
            f"{mark}{stop}</header><details {'open' * bool(mark)}><summary>Its input</summary>"
            f"<p>{escape(turn.input)}</p></details><p><b>Wrote:</b> {escape(turn.output)}</p></article>",
        )


def _statuses(history: History, steering: Steering) -> dict[int, FaultStatus]:
    """Under the prompts that the search stands on, and in the end under those that the user gets."""
    applied = steering.applied(history, history.champion if history.finished else history.incumbent)
    return statuses(history, {mutation for _, parts in applied for mutation in parts})


def _with_trial(history: History, fault: Fault, blame: Blame) -> Blame:
    """A fault that the blamer found in rows it only read has a failing rollout once one of them has been run."""
    if blame.trial is not None:
        return blame
    failed = (place for place, trial in history.training.items() if fails(trial) and trial.rollout.row in fault.rows)
    return replace(blame, trial=next(failed, None))


def _label(lines: Sequence[BlameLine], blame: Blame) -> str:
    """The numbers of all the lines that fall on the same agent or hand-off."""
    same = [line for line in lines if (line.blame.agent, line.blame.accuser) == (blame.agent, blame.accuser)]
    noun = "fault" if same[0].status else "blame"
    return f"{noun}{'s' if len(same) > 1 else ''} {', '.join(str(line.number) for line in same)}"
