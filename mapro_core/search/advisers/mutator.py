"""The mutator: it writes anchored edits, several fixes in one call."""

from collections.abc import Callable, Collection, Iterator, Mapping, Sequence
from dataclasses import dataclass, field

from mapro_core.data.rows import Row
from mapro_core.models.calls import Client, Request
from mapro_core.pipeline.graph import Pipeline
from mapro_core.search.advisers.asking import Form, ask, ask_again, ask_twice, request_for, unreadable
from mapro_core.search.advisers.blamer import Played
from mapro_core.search.advisers.sheet import RolloutWriter, Section, about_pipeline, brief_row, lines
from mapro_core.search.fitted_refinements import FittedRefinement
from mapro_core.search.prompts.replacements import Put

TOKENS_PER_FIX = 200
BASE_TOKENS = 800


class Edit(Form):
    """Edits of the same `fix` make one mutation. `agent` is named only for the other end of a hand-off."""

    fix: int = 1
    find: str
    through: str = ""
    put: Put = "instead"
    text: str
    agent: str = ""


class Edits(Form):
    edits: list[Edit]


class NamedEdit(Edit):
    """`lesson` names what the fix teaches, for the knowledge base. It is `general` if any task could use it."""

    lesson: str = ""
    general: bool = False


class NamedEdits(Form):
    edits: list[NamedEdit]


class Rewordings(Form):
    prompts: list[str]


class Strategy(Form):
    instruction: str


@dataclass(frozen=True)
class ShownFault:
    """`tried` says of each earlier mutation what it was, and how it did or why a guard stopped it."""

    text: str
    failed: Sequence[Played] = ()
    misleads: str | None = None
    tried: Sequence[str] = ()


@dataclass(frozen=True)
class MutationCase:
    """`prompts` are the agent's own and its neighbours', and `vetoes` are by agent. Faults are numbered from 1."""

    pipeline: Pipeline
    prompts: Mapping[str, str]
    agent: str
    faults: Sequence[ShownFault] = ()
    passed: Sequence[Row] = ()
    vetoes: Mapping[str, Sequence[tuple[str, str]]] = field(default_factory=dict)
    refinements: Sequence[FittedRefinement] = ()
    avoid: Sequence[str] = ()
    model: str = ""

    def request(self, name: str, fixes: int, *more: Section, draw: int = 0) -> Request:
        """`name` is the instruction's."""
        sheet = [
            *about_pipeline(self.pipeline, self.prompts),
            ("edit", self.agent),
            ("model", self.model),
            *self._faults(),
            ("passed", lines(brief_row(0, row)[1:] for row in self.passed)),
            *self._vetoed(may_pair=name in ("mutate", "recast")),
            ("lessons", lines({"name": each.name, "when": each.when, "do": each.text} for each in self.refinements)),
            ("avoid", lines(self.avoid)),
            *more,
        ]
        form = NamedEdits if name == "mutate" else Edits
        return request_for("mutator", name, sheet, form, BASE_TOKENS + TOKENS_PER_FIX * fixes, draw)

    def _vetoed(self, may_pair: bool) -> Iterator[Section]:
        """A fix that may also edit a neighbour must know what was turned down there."""
        neighbours = [name for name in self.prompts if may_pair and name != self.agent and self.vetoes.get(name)]
        for name in (self.agent, *neighbours):
            vetoes = lines({"change": change, "reason": reason} for change, reason in self.vetoes.get(name, ()))
            yield "vetoed" if name == self.agent else f"vetoed:{name}", vetoes

    def _faults(self) -> Iterator[Section]:
        write = RolloutWriter(self.pipeline)
        for number, fault in enumerate(self.faults, 1):
            facts = {"fault": fault.text, "misleads": fault.misleads, "tried": fault.tried}
            rows = [{k: v for k, v in write(0, *played).items() if k != "row"} for played in fault.failed]
            yield f"fault:{number}", lines([{key: value for key, value in facts.items() if value}, *rows])


@dataclass(frozen=True)
class Fixes:
    """The edits by fix, or `trouble`: why no reply could be read."""

    edits: Mapping[int, Sequence[NamedEdit]]
    trouble: str | None = None


Objections = Callable[[Mapping[int, Sequence[Edit]]], Mapping[int, str]]
"""Says why each unsound fix is refused."""


def write_fixes(client: Client, request: Request, wanted: Collection[int], objections: Objections) -> Fixes:
    """Refused fixes are asked for once more, with the reasons. What is still unsound is for the caller to stop."""
    first = ask(client, request, NamedEdits)
    fixes = _by_fix(first.form, wanted)
    refused = objections(fixes)
    if first.form and not refused and (fixes or not first.form.edits):
        return Fixes(fixes)
    if refused:
        reasons = "\n".join(f"Fix {number} was refused: {reason}." for number, reason in refused.items())
        complaint = f"{reasons}\nThe prompt is as it was. Send only these fixes again, mended, in the same form."
    elif first.form:
        complaint = f"`fix` must be one of {', '.join(map(str, wanted))}. Reply again in the same form."
    else:
        complaint = unreadable(first)
    second = ask_again(client, request, NamedEdits, first, complaint)
    fixes |= _by_fix(second.form, refused or wanted)
    return Fixes(fixes, None if fixes else second.trouble or "its edits answered no fault")


def reword(client: Client, case: MutationCase, count: int, prompt_tokens: int, draw: int) -> list[str]:
    """Variants of the whole prompt, for the paper's first pool (3.1)."""
    sheet = [*about_pipeline(case.pipeline, case.prompts), ("edit", case.agent), ("count", str(count))]
    request = request_for("mutator", "reword", sheet, Rewordings, BASE_TOKENS + 2 * count * prompt_tokens, draw)
    form = ask_twice(client, request, Rewordings).form
    return form.prompts[:count] if form else []


def vary(client: Client, strategy: str, draw: int) -> str | None:
    """Reword an instruction to the mutator, as Promptbreeder does."""
    form = ask(client, request_for("mutator", "vary", [("instruction", strategy)], Strategy, 120, draw), Strategy).form
    return form.instruction.strip() or None if form else None


def _by_fix(form: NamedEdits | None, wanted: Collection[int]) -> dict[int, Sequence[NamedEdit]]:
    edits = form.edits if form else []
    return {number: its for number in wanted if (its := [edit for edit in edits if edit.fix == number])}
