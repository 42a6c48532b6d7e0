"""The practice model: an offline simulation that plays every role on the sample pipelines."""

import hashlib
import json
from collections.abc import Callable, Sequence
from dataclasses import replace

from mapro_core.data.rows import Row
from mapro_core.errors import InputError
from mapro_core.models.calls import Reply, Request
from mapro_core.models.prices import FREE, Price
from mapro_core.pipeline.conversations import as_lines, sent_to
from mapro_core.pipeline.graph import Pipeline
from mapro_core.pipeline.tools import is_tool_node, with_tool_nodes
from mapro_core.practice import blamer, grader, judge, mutator
from mapro_core.practice.agents import SimulatedAgents
from mapro_core.practice.briefing import Briefing, Fields
from mapro_core.practice.known_rows import KnownRows, label_of, text_of
from mapro_core.practice.script import SAMPLES, Script, scripts
from mapro_core.search.advisers.sheet import instruction

REMEDY = "Choose a real model, such as anthropic:NAME, openai:NAME or ollama:NAME"
CHARACTERS_PER_TOKEN = 4
LARGE_PRICE, SMALL_PRICE = Price(1, 5), Price(0.2, 1)  # Made up, and used only where sizes are compared.

ADVISERS: dict[str, Callable[[Briefing], Fields]] = {
    "blame": blamer.blame,
    "complain": blamer.complain,
    "mutate": mutator.mutate,
    "mutate_small": mutator.mutate_small,
    "recast": mutator.recast,
    "tidy": mutator.tidy,
    "reword": mutator.reword,
    "vary": mutator.vary,
    "judge_pool": judge.judge_pool,
    "judge_handoff": judge.judge_handoff,
    "criticise": judge.criticise,
    "degrade": judge.degrade,
    "draft_rubric": grader.draft_rubric,
}
"""By the name of the instruction that each one answers."""


class PracticeProvider:
    """A `Provider` whose reply depends on the request and the rows alone. A sample's prompts may be edited freely."""

    def __init__(
        self, pipeline: Pipeline, rows: Sequence[Row], is_small: bool = False, is_priced: bool = False
    ) -> None:
        self.price = (SMALL_PRICE if is_small else LARGE_PRICE) if is_priced else FREE
        self._script = _script_for(with_tool_nodes(pipeline))
        _check_labels(self._script, rows)
        if rows:
            _check_inputs(pipeline, rows[0])
        self._rows = KnownRows(rows)
        self._agents = SimulatedAgents(self._script, self._rows, is_small)
        self._advisers = {instruction(name): adviser for name, adviser in ADVISERS.items()}
        size = ":small" if is_small else ""
        self.identity = f"practice{size}:{self._script.sample}:{_fingerprint(self._script, self._rows)}"

    def send(self, request: Request) -> Reply:
        reply = self._agents.reply(request) if request.role == "agent" else Reply(self._advise(request))
        written = reply.text + "".join(call.arguments for call in reply.tool_calls)
        return replace(
            reply,
            input_tokens=len(request.text) // CHARACTERS_PER_TOKEN,
            output_tokens=len(written) // CHARACTERS_PER_TOKEN + 1,
        )

    def _advise(self, request: Request) -> str:
        adviser = self._advisers.get(request.system)
        if adviser is None and request.role == "grader":
            row = self._rows.find(request.user)
            return grader.grade(self._script, request, row.label if row else "")
        if adviser is None:
            raise InputError(f"The practice model cannot play the {request.role}. {REMEDY}.")
        return json.dumps(adviser(Briefing.of(self._script, request)), ensure_ascii=False)


def _fingerprint(script: Script, rows: KnownRows) -> str:
    """Covers the script and the rows' labels, since either changes the reply to a request that may be cached."""
    content = json.dumps([rows.rows, repr(script.parts), script.hard_rows, script.sounds_like])
    return hashlib.sha256(content.encode("utf-8")).hexdigest()[:12]


def _script_for(pipeline: Pipeline) -> Script:
    for script in scripts():
        if set(script.parts) == set(pipeline.names) and script.edges == set(pipeline.edges):
            return script
    raise InputError(
        f"The practice model cannot play the pipeline '{pipeline.name}'. It is a simulation that knows only the agents "
        f"and hand-offs of the samples {', '.join(SAMPLES)}, whose prompts you may edit. {REMEDY}, or one of those."
    )


def _check_labels(script: Script, rows: Sequence[Row]) -> None:
    for number, row in enumerate(rows, 1):
        if label_of(row) not in script.labels:
            raise InputError(
                f"The practice model cannot play these rows: the target of row {number} is not one of "
                f"{', '.join(script.labels)}. {REMEDY}, or the rows of the sample {script.sample}."
            )


def _check_inputs(pipeline: Pipeline, row: Row) -> None:
    """A simulated agent knows its row by the text, and is misled by its parents' words."""
    for name, prompt in pipeline.prompts.items():
        heard = {parent: f"what {parent} wrote" for parent in pipeline.parents(name) if not is_tool_node(parent)}
        sent = sent_to(pipeline, name, prompt, row, heard)
        user = as_lines(sent.earlier, sent.user)
        if not prompt or not all(text in user for text in (text_of(row), *heard.values())):
            raise InputError(
                f"The practice model cannot play agent '{name}': it needs a prompt, and an input that holds the "
                f"row and each parent's output. {REMEDY}, or restore them."
            )
