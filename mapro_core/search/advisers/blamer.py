"""The blamer: it groups failures into faults, or, for `paper`, speaks for one agent against those upstream."""

from collections import Counter
from collections.abc import Mapping, Sequence
from dataclasses import dataclass

from mapro_core.data.rows import Row
from mapro_core.execution.rollout import Rollout
from mapro_core.models.calls import Client, Request
from mapro_core.pipeline.graph import Pipeline
from mapro_core.pipeline.tools import tool_node
from mapro_core.search.advisers.asking import Form, ask, ask_again, ask_twice, request_for, unreadable
from mapro_core.search.advisers.sheet import RolloutWriter, about_pipeline, brief_row, line, lines

MOST_FAULTS = 16
MOST_CAUSES = 3  # of one row: a weak model lists every row under every fault
PASSING_SHOWN_WHOLE = 1  # One shows what good replies look like. The others only mark where a fault ends.
REPLY_TOKENS = 2400
COMPLAINTS_TOKENS, TOKENS_PER_COMPLAINT = 100, 150

Played = tuple[Row, Rollout]


class FoundFault(Form):
    fault: str
    rows: list[int]
    agent: str
    misleads: str = ""
    continues: int = 0


class Diagnosis(Form):
    faults: list[FoundFault]
    doubtful: list[int] = []  # noqa: RUF012 (pydantic copies it)
    confused: list[str] = []  # noqa: RUF012


class Complaint(Form):
    agent: str
    complaint: str


class Complaints(Form):
    complaints: list[Complaint]


@dataclass(frozen=True)
class OpenFault:
    number: int
    text: str
    agent: str
    tried: Sequence[str]


@dataclass(frozen=True)
class BlameCase:
    """Rows are numbered from 1 in the order failed, passed, unrun. Only the `editable` agents may be blamed."""

    pipeline: Pipeline
    prompts: Mapping[str, str]
    editable: Sequence[str]
    failed: Sequence[Played]
    passed: Sequence[Played] = ()
    unrun: Sequence[Row] = ()
    open_faults: Sequence[OpenFault] = ()
    models: Sequence[str] = ()

    @property
    def blamable(self) -> dict[int, Row]:
        """The rows that a fault may hold, by number."""
        unrun = enumerate(self.unrun, 1 + len(self.failed) + len(self.passed))
        return dict(enumerate((row for row, _ in self.failed), 1)) | dict(unrun)

    def may_blame(self, agent: str, number: int) -> bool:
        """Not for a row on which the agent did not run. A rollout with no turns does not tell which did."""
        nodes = self.failed[number - 1][1].nodes if 0 < number <= len(self.failed) else None
        return not nodes or agent in nodes

    @property
    def request(self) -> Request:
        write = RolloutWriter(self.pipeline)
        failed = [write(number, *played) for number, played in enumerate(self.failed, 1)]
        passed = [
            write(number, row, rollout) if place < PASSING_SHOWN_WHOLE else brief_row(number, row)
            for place, (number, (row, rollout)) in enumerate(enumerate(self.passed, 1 + len(failed)))
        ]
        unrun = (brief_row(number, row) for number, row in enumerate(self.unrun, 1 + len(failed) + len(passed)))
        known = ({"number": f.number, "fault": f.text, "agent": f.agent, "tried": f.tried} for f in self.open_faults)
        sheet = [
            *about_pipeline(self.pipeline, self.prompts),
            ("models", ", ".join(self.models)),
            ("locked", ", ".join(name for name in self.pipeline.order if name not in self.editable)),
            ("open_faults", lines(known)),
            ("failed", lines(failed)),
            ("passed", lines(passed)),
            ("not_run", lines(unrun)),
        ]
        return request_for("blamer", "blame", sheet, Diagnosis, REPLY_TOKENS)


def diagnose(client: Client, case: BlameCase) -> tuple[Diagnosis | None, str | None]:
    """The faults that name real rows and agents, or else why there are none. A slip beside them costs no retry."""
    request = case.request
    answer = ask(client, request, Diagnosis)
    if not answer.form or _all_unsound(answer.form, case):
        agents = ", ".join(map(line, case.editable))
        unsound = (
            f"No fault could be used. Each needs failed rows by their numbers, and one of the agents {agents} "
            "that ran on those rows."
        )
        answer = ask_again(client, request, Diagnosis, answer, unsound if answer.form else unreadable(answer))
    if not answer.form:
        return None, answer.trouble
    if _all_unsound(answer.form, case):
        return None, "its faults named rows or agents that do not exist"
    doubtful = [number for number in answer.form.doubtful if 0 < number <= len(case.failed)]
    return Diagnosis(faults=_sound(answer.form, case), doubtful=doubtful, confused=answer.form.confused), None


def complain(
    client: Client, pipeline: Pipeline, prompts: Mapping[str, str], agent: str, failed: Played, held: Sequence[str]
) -> dict[str, str]:
    """What the agent holds against each parent, given what is `held` against itself: the paper's local feedback."""
    row, rollout = failed
    parents = [parent for parent in pipeline.parents(agent) if parent != agent and rollout.turn(parent)]
    sheet = [
        *about_pipeline(pipeline, {name: prompts[name] for name in (*parents, agent)}),
        ("failed", line(RolloutWriter(pipeline)(1, row, rollout))),
        ("you", agent),
        ("senders", lines(parents)),
        ("held_against_you", lines(held)),
    ]
    tokens = COMPLAINTS_TOKENS + TOKENS_PER_COMPLAINT * len(parents)
    request = request_for("blamer", "complain", sheet, Complaints, tokens)
    form = ask_twice(client, request, Complaints).form
    found = form.complaints if form else ()
    return {each.agent: each.complaint.strip() for each in found if each.agent in parents and each.complaint.strip()}


def _all_unsound(diagnosis: Diagnosis, case: BlameCase) -> bool:
    return bool(diagnosis.faults) and not _sound(diagnosis, case)


def _sound(diagnosis: Diagnosis, case: BlameCase) -> list[FoundFault]:
    """The faults whose agent may be blamed, each with those of its rows that exist and have room for another cause."""
    room, sound = Counter(dict.fromkeys(case.blamable, MOST_CAUSES)), []
    agents = {name.casefold(): name for name in case.editable} | {name: name for name in case.editable}
    for found in diagnosis.faults:
        name = found.agent.strip().casefold()
        agent = agents.get(found.agent) or agents.get(name) or agents.get(tool_node(name), "")
        rows = [number for number in dict.fromkeys(found.rows) if room[number] > 0 and case.may_blame(agent, number)]
        if rows and agent and found.fault.strip():
            room.subtract(rows)
            sound.append(found.model_copy(update={"fault": found.fault.strip(), "rows": rows, "agent": agent}))
    return sorted(sound, key=lambda found: -len(found.rows))[:MOST_FAULTS]
