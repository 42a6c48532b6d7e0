"""A lesson as one offline HTML file, and as seeded exercises to print, with a separate answer key."""

import base64
import hashlib
import io
import math
import zipfile
from collections.abc import Iterable, Sequence
from html import escape
from typing import NamedTuple

import numpy as np

from mapro_core.errors import InputError
from mapro_core.figures.lessons.catalog import random_network
from mapro_core.figures.messages.result import count
from mapro_core.figures.messages.steps import Network, Walkthrough, listed, viewer_source, walk_through
from mapro_core.figures.messages.tables import ROW_LIMIT, Calculation, Grid
from mapro_core.inference import rivals
from mapro_core.inference.passes import ties
from mapro_core.inference.trace import trace

HAND_LIMIT = 300
"""The most table cells in an exercise: it is worked by hand."""

DRAWS = 50

_POLICY = "default-src 'none'; style-src 'unsafe-inline'"
_START = """
const lesson = JSON.parse(document.querySelector("#walkthrough").textContent);
showWalkthrough(document.querySelector(".viewer"), lesson, { teaching: true });
"""
_PAGE_STYLE = """
:root { color-scheme: light dark; } body { margin: 10px 24px; font-family: system-ui, sans-serif; }
h1 { font-size: 1.3rem; margin: 0 0 0.6rem; }
"""
_SHEET_STYLE = """
body { font: 11pt/1.4 system-ui, sans-serif; max-width: 46rem; margin: 1.5rem auto; color: black; background: white; }
h1 { font-size: 1.35em; } h2 { font-size: 1.15em; } section + section { break-before: page; }
.given { display: flow-root; } svg { float: left; height: auto; max-height: 22em; max-width: 40%; margin-right: 1.5em; }
table { display: inline-table; vertical-align: top; border-collapse: collapse; margin: 0.3em 1.2em 0.6em 0; }
caption { text-align: left; font-weight: 600; font-size: 0.9em; overflow-wrap: anywhere; } li { break-inside: avoid; }
th { font-weight: 400; font-style: italic; padding: 0.1em 0.5em; } li p { margin: 0.3em 0; }
td { border: 1px solid #888; min-width: 2.6em; padding: 0.1em 0.4em; text-align: center; } li td { min-width: 4em; }
"""


class Exercises(NamedTuple):
    sheet: str
    key: str


def lesson_page(title: str, walkthrough: Walkthrough) -> str:
    """The viewer and its walkthrough in one file, which its content policy keeps from loading anything else."""
    script = viewer_source("js") + _START
    digest = base64.b64encode(hashlib.sha256(script.encode("utf-8")).digest()).decode("ascii")
    data = walkthrough.to_json().replace("<", "\\u003c")
    body = f'<div class="viewer"></div><script type="application/json" id="walkthrough">{data}</script>'
    style = _PAGE_STYLE + viewer_source("css")
    return _document(title, style, f"{body}<script>{script}</script>", f"script-src 'sha256-{digest}'")


def exercises(title: str, network: Network, seed: int, number: int = 3) -> Exercises:
    """Problems on the network's graph with fresh rewards. The network's zeros stay where they are."""
    walkthroughs = [_problem(network, seed, n) for n in range(number)]
    rule = (
        "<p>A prompt set takes one candidate per agent. Its score is the product of the agents' rewards and the "
        "hand-offs' rewards. Find the best set by max-product. Give numbers to three digits.</p>"
    )

    def document(kind: str, lead: str, solved: bool) -> str:
        sections = "".join(_section(n, walkthrough, solved) for n, walkthrough in enumerate(walkthroughs, 1))
        return _document(f"{title}: {kind}, seed {seed}", _SHEET_STYLE, lead + sections)

    return Exercises(document("exercises", rule, solved=False), document("answer key", "", solved=True))


def exercises_zip(name: str, title: str, network: Network, seed: int, number: int) -> bytes:
    """The sheet and its key in one download, so that they cannot be of different problems."""
    made, content = exercises(title, network, seed, number), io.BytesIO()
    with zipfile.ZipFile(content, "w", zipfile.ZIP_DEFLATED) as archive:
        archive.writestr(f"{name}-exercises-{seed}.html", made.sheet)
        archive.writestr(f"{name}-key-{seed}.html", made.key)
    return content.getvalue()


def fits_on_paper(network: Network) -> bool:
    found = trace(network.nodes, network.edges)
    return bool(
        found and found.plan.cells <= HAND_LIMIT and all(len(found.table(c)) <= ROW_LIMIT for c in found.cliques)
    )


def _problem(network: Network, seed: int, number: int) -> Walkthrough:
    """The best of a few draws: one with no ties, so that there is a single right answer, and in which greedy loses."""
    if not fits_on_paper(network):
        raise InputError(
            f"This graph is too large to work by hand: an exercise has at most {HAND_LIMIT} cells, and {ROW_LIMIT} "
            "rows in a table. Use fewer agents or candidates."
        )
    draws = []
    for draw in range(DRAWS):
        fresh = random_network(network.labels, network.edges, (seed, number, draw))
        for new, old in zip(fresh.tables, network.tables, strict=True):
            new[old == 0] = 0
        flaws = _flaws(fresh)
        draws.append((flaws, fresh))
        if not any(flaws):
            break
    _, best = min(draws, key=lambda draw: draw[0])
    walkthrough = walk_through(best)
    assert walkthrough is not None  # It has the graph that fits on paper.
    return walkthrough


def _flaws(network: Network) -> tuple[int, bool]:
    """How many rows have a tie for their largest number, and whether the greedy choice is the best."""
    found = trace(network.nodes, network.edges)
    assert found is not None
    rows = [*network.nodes.values(), *(np.exp(row) for clique in found.cliques for row in found.table(clique))]
    tied = sum(row.max() > 0 and np.sum(ties(row / row.max(), 1)) > 1 for row in rows)
    return int(tied), rivals.greedy(found.plan, found.tables) == found.chosen


def _section(number: int, walkthrough: Walkthrough, solved: bool) -> str:
    agents = walkthrough.agents
    tasks = [
        _turn(walkthrough, walkthrough.calculations[frame.agent], solved)
        for frame in walkthrough.frames
        if frame.agent is not None and frame.phase != "down"
    ]
    best, greedy = (next(s for s in walkthrough.result.ranking if tag in s.tags) for tag in ("max-product", "greedy"))
    for task, found in (
        ("Follow the back-pointers down. Which set is best, and what does it score?", best),
        ("Give each agent the candidate with its highest own reward. What does that set score?", greedy),
    ):
        answers = [agent.labels[index] for agent, index in zip(agents, found.choices, strict=True)] + [found.score]
        row = _row([], [escape(text) if solved else "&nbsp;" for text in answers])
        tasks.append(f"<p>{task}</p><table>{_row([*(agent.name for agent in agents), 'score'], [])}{row}</table>")
    sets = math.prod(len(agent.labels) for agent in agents)
    cells = sum(each.total * len(each.product.cells[0]) for each in walkthrough.calculations)
    answer = f"<p><b>{count(sets)} sets; {cells} cells.</b></p>" if solved else ""
    tasks.append(f"<p>How many sets would brute force score, and how many product cells did you fill?</p>{answer}")
    given = walkthrough.picture + "".join(_given(walkthrough, grid) for grid in walkthrough.rewards)
    items = "".join(f"<li>{task}</li>" for task in tasks)
    return f'<section><h2>Exercise {number}</h2><div class="given">{given}</div><ol>{items}</ol></section>'


def _given(walkthrough: Walkthrough, grid: Grid) -> str:
    caption = " → ".join(walkthrough.agents[agent].name for agent in (*grid.others, grid.agent))
    return _table(walkthrough, grid, grid.cells, caption=caption)


def _turn(walkthrough: Walkthrough, calculation: Calculation, solved: bool) -> str:
    agent, others = (
        walkthrough.agents[calculation.product.agent],
        [walkthrough.agents[i].name for i in calculation.product.others],
    )
    task = f"the message from {agent.name} to {listed(others)}" if others else f"the belief of the root, {agent.name}"
    cells = [
        [*row, f"<b>{most}</b>", escape(agent.labels[pointer])] if solved else ["&nbsp;"] * (len(row) + 2)
        for row, most, pointer in zip(calculation.product.cells, calculation.message, calculation.pointers, strict=True)
    ]
    more = ("message", "back-pointer") if others else ("largest", "choice")
    return f"<p>Work out {escape(task)}.</p>{_table(walkthrough, calculation.product, cells, more)}"


def _table(
    walkthrough: Walkthrough, grid: Grid, cells: list[list[str]], more: Sequence[str] = (), caption: str = ""
) -> str:
    others = [walkthrough.agents[other] for other in grid.others]
    head = _row([*(other.name for other in others), *walkthrough.agents[grid.agent].labels, *more], [])
    rows = (
        _row([other.labels[choice] for other, choice in zip(others, choices, strict=True)], line)
        for choices, line in zip(grid.rows, cells, strict=True)
    )
    return f"<table><caption>{escape(caption)}</caption>{head}{''.join(rows)}</table>"


def _row(headings: Iterable[str], cells: Iterable[str]) -> str:
    """The headings are text, and the cells HTML."""
    return "".join(["<tr>", *(f"<th>{escape(h)}</th>" for h in headings), *(f"<td>{c}</td>" for c in cells), "</tr>"])


def _document(title: str, style: str, body: str, policy: str = "") -> str:
    return (
        '<!doctype html><html lang="en"><meta charset="utf-8"><meta name="viewport" content="width=device-width">'
        f'<meta http-equiv="Content-Security-Policy" content="{_POLICY}; {policy}">'
        f"<title>{escape(title)}</title><style>{style}</style><body><h1>{escape(title)}</h1>{body}</body></html>"
    )
