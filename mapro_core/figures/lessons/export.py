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
from mapro_core.figures.lessons.catalog import random_board
from mapro_core.figures.messages.result import count
from mapro_core.figures.messages.steps import Board, Story, listed, story, viewer_source
from mapro_core.figures.messages.tables import ROW_LIMIT, Grid, Sheet
from mapro_core.inference import rivals
from mapro_core.inference.passes import ties
from mapro_core.inference.trace import trace

HAND_LIMIT = 300
"""The most table cells in an exercise: it is worked by hand."""

DRAWS = 50

_POLICY = "default-src 'none'; style-src 'unsafe-inline'"
_START = """
const lesson = JSON.parse(document.querySelector("#story").textContent);
showStory(document.querySelector(".viewer"), lesson, { teaching: true });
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


def lesson_page(title: str, told: Story) -> str:
    """The viewer and its story in one file, which its content policy keeps from loading anything else."""
    script = viewer_source("js") + _START
    digest = base64.b64encode(hashlib.sha256(script.encode("utf-8")).digest()).decode("ascii")
    data = told.to_json().replace("<", "\\u003c")
    body = f'<div class="viewer"></div><script type="application/json" id="story">{data}</script>'
    style = _PAGE_STYLE + viewer_source("css")
    return _document(title, style, f"{body}<script>{script}</script>", f"script-src 'sha256-{digest}'")


def exercises(title: str, board: Board, seed: int, number: int = 3) -> Exercises:
    """Problems on the board's graph with fresh rewards. The board's zeros stay where they are."""
    stories = [_problem(board, seed, n) for n in range(number)]
    rule = (
        "<p>A prompt set takes one candidate per agent. Its score is the product of the agents' rewards and the "
        "hand-offs' rewards. Find the best set by max-product. Give numbers to three digits.</p>"
    )

    def document(kind: str, lead: str, solved: bool) -> str:
        sections = "".join(_section(n, told, solved) for n, told in enumerate(stories, 1))
        return _document(f"{title}: {kind}, seed {seed}", _SHEET_STYLE, lead + sections)

    return Exercises(document("exercises", rule, False), document("answer key", "", True))


def exercises_zip(name: str, title: str, board: Board, seed: int, number: int) -> bytes:
    """The sheet and its key in one download, so that they cannot be of different problems."""
    made, content = exercises(title, board, seed, number), io.BytesIO()
    with zipfile.ZipFile(content, "w", zipfile.ZIP_DEFLATED) as archive:
        archive.writestr(f"{name}-exercises-{seed}.html", made.sheet)
        archive.writestr(f"{name}-key-{seed}.html", made.key)
    return content.getvalue()


def fits_on_paper(board: Board) -> bool:
    found = trace(board.nodes, board.edges)
    return bool(
        found and found.plan.cells <= HAND_LIMIT and all(len(found.table(c)) <= ROW_LIMIT for c in found.cliques)
    )


def _problem(board: Board, seed: int, number: int) -> Story:
    """The best of a few draws: one with no ties, so that there is a single right answer, and in which greed loses."""
    if not fits_on_paper(board):
        raise InputError(
            f"This graph is too large to work by hand: an exercise has at most {HAND_LIMIT} cells, and {ROW_LIMIT} "
            "rows in a table. Use fewer agents or candidates."
        )
    draws = []
    for draw in range(DRAWS):
        fresh = random_board(board.labels, board.edges, (seed, number, draw))
        for new, old in zip(fresh.tables, board.tables, strict=True):
            new[old == 0] = 0
        draws.append((_flaws(fresh), fresh))
        if draws[-1][0] == (0, False):
            break
    told = story(min(draws, key=lambda draw: draw[0])[1])
    assert told is not None  # It has the graph that fits on paper.
    return told


def _flaws(board: Board) -> tuple[int, bool]:
    found = trace(board.nodes, board.edges)
    assert found is not None
    rows = [*board.nodes.values(), *(np.exp(row) for clique in found.cliques for row in found.table(clique))]
    tied = sum(row.max() > 0 and np.sum(ties(row / row.max(), 1)) > 1 for row in rows)
    return int(tied), rivals.greedy(found.plan, found.tables) == found.chosen


def _section(number: int, told: Story, solved: bool) -> str:
    agents = told.agents
    tasks = [
        _turn(told, told.sheets[frame.agent], solved)
        for frame in told.frames
        if frame.agent is not None and frame.phase != "down"
    ]
    best, greedy = (next(s for s in told.result.ranking if tag in s.tags) for tag in ("max-product", "greedy"))
    for task, found in (
        ("Follow the back-pointers down. Which set is best, and what does it score?", best),
        ("Give each agent the candidate with its highest own reward. What does that set score?", greedy),
    ):
        answers = [agent.labels[index] for agent, index in zip(agents, found.choices, strict=True)] + [found.score]
        row = _row([], [escape(answer) if solved else "&nbsp;" for answer in answers])
        tasks.append(f"<p>{task}</p><table>{_row([*(agent.name for agent in agents), 'score'], [])}{row}</table>")
    sets = math.prod(len(agent.labels) for agent in agents)
    work = f"<p><b>{count(sets)} sets; {sum(s.total * len(s.product.cells[0]) for s in told.sheets)} cells.</b></p>"
    tasks.append(
        "<p>How many sets would brute force score, and how many product cells did you fill?</p>" + work * solved
    )
    given = told.picture + "".join(_given(told, grid) for grid in told.rewards)
    items = "".join(f"<li>{task}</li>" for task in tasks)
    return f'<section><h2>Exercise {number}</h2><div class="given">{given}</div><ol>{items}</ol></section>'


def _given(told: Story, grid: Grid) -> str:
    caption = " → ".join(told.agents[agent].name for agent in (*grid.others, grid.agent))
    return _table(told, grid, grid.cells, caption=caption)


def _turn(told: Story, sheet: Sheet, solved: bool) -> str:
    agent, others = told.agents[sheet.product.agent], [told.agents[i].name for i in sheet.product.others]
    task = f"the message from {agent.name} to {listed(others)}" if others else f"the belief of the root, {agent.name}"
    cells = [
        [*row, f"<b>{most}</b>", escape(agent.labels[pointer])] if solved else ["&nbsp;"] * (len(row) + 2)
        for row, most, pointer in zip(sheet.product.cells, sheet.message, sheet.pointers, strict=True)
    ]
    more = ("message", "back-pointer") if others else ("largest", "choice")
    return f"<p>Work out {escape(task)}.</p>{_table(told, sheet.product, cells, more)}"


def _table(told: Story, grid: Grid, cells: list[list[str]], more: Sequence[str] = (), caption: str = "") -> str:
    others = [told.agents[other] for other in grid.others]
    head = _row([*(other.name for other in others), *told.agents[grid.agent].labels, *more], [])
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
