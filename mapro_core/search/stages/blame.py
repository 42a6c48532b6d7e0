"""Blame: group the failures into faults, and follow each upstream to the agent with which it starts."""

import math
from collections.abc import Collection, Iterator, Mapping
from dataclasses import replace

from mapro_core.data.rows import Row
from mapro_core.execution.rollout import Rollout
from mapro_core.models.cost import tokens_in
from mapro_core.pipeline.conversations import whole_text
from mapro_core.search.advisers.blamer import BlameCase, FoundFault, OpenFault, diagnose
from mapro_core.search.advisers.sheet import right_answer
from mapro_core.search.advisers.usefulness import NO_ROOM, blamer_is_weak, fits, mutator_is_weak, pause_if_unanswered
from mapro_core.search.context import Search
from mapro_core.search.faults import answers_to, fails, rows_looked_at, standing_trials, statuses
from mapro_core.search.mutations.briefing import how_it_went
from mapro_core.search.records import Blame, Fault
from mapro_core.search.stages.blaming.open_rows import worth_examining
from mapro_core.search.stages.blaming.unrun_rows import lookalikes, unread_rows
from mapro_core.search.steps import Blamed

MOST_FAILING = 25
MOST_OF_THE_MONEY = 0.4  # of what is left
MOST_GROUPS = 6  # With more different answers than this, the failures are not grouped by answer.
FIRST_NUMBER = 1  # of a fault as the blamer is shown it, where 0 stands for none


def blame(search: Search) -> Blamed | None:
    history, failing = search.history, worth_examining(search)
    if not (failing and search.editable):
        return None
    if blamer_is_weak(history) or mutator_is_weak(history):
        return _faults_without_blamer(search, failing, "it is no longer asked")
    money = search.budget.for_advice(MOST_OF_THE_MONEY)
    cases = (case for case in _by_size(_whole_case(search, failing)) if _replies_fit(search, case))
    case = next((case for case in cases if fits(search, case.request, money)), None)
    if case is None:
        return _faults_without_blamer(search, failing, NO_ROOM)
    diagnosis, trouble = diagnose(search.services.client, case)
    pause_if_unanswered("blamer", trouble)
    if diagnosis is None:
        return _faults_without_blamer(search, failing, trouble)
    if not (diagnosis.faults or diagnosis.doubtful or history.faults):
        return _faults_without_blamer(search, failing, "it found no fault")
    numbered = case.blamable
    read = tuple(row.id for row in case.unrun)
    event = _numbered_faults(
        search, failing, [(found, [numbered[n].id for n in found.rows]) for found in diagnosis.faults], read
    )
    explained = {row for fault in event.faults for row in fault.rows}
    doubted = tuple(numbered[n].id for n in diagnosis.doubtful if numbered[n].id not in explained)
    return replace(
        event, shown=tuple(row.id for row, _ in case.failed), doubted=doubted, confused=tuple(diagnosis.confused)
    )


def _replies_fit(search: Search, case: BlameCase) -> bool:
    """Checked before the request is written out, which for very long replies takes several times their memory."""
    return sum(_reply_tokens(rollout) for _, rollout in case.failed) <= search.services.roster.context("blamer")


def _is_oversized(search: Search, row: Row, rollout: Rollout) -> bool:
    return tokens_in(whole_text(row)) + _reply_tokens(rollout) > search.services.roster.context("blamer") / 2


def _reply_tokens(rollout: Rollout) -> int:
    return sum(tokens_in(turn.output) for turn in rollout.turns)


def _whole_case(search: Search, failing: Mapping[str, int]) -> BlameCase:
    history, rows, pipeline = search.history, search.task.train_rows, search.task.pipeline
    trials = {row: trial for row, trial in standing_trials(history).items() if row in rows}
    failed = [(rows[row], trials[row].rollout) for row in list(failing)[:MOST_FAILING]]
    failed.sort(key=lambda played: _is_oversized(search, *played))  # The last are the first to be left out.
    passing = {row: rows[row] for row, trial in trials.items() if not fails(trial)}
    alike = lookalikes(search, [row.id for row, _ in failed], passing)
    passed = [(rows[row], trials[row].rollout) for row in alike if row in passing]
    unread = (row.id for row in unread_rows(search))
    unrun = [rows[row] for row in dict.fromkeys((*alike, *unread)) if row not in passing]
    status = statuses(history, history.held(history.incumbent))
    open_faults = [
        OpenFault(
            fault.id + FIRST_NUMBER,
            fault.text,
            fault.agent,
            [how_it_went(search, c) for c in answers_to(history, fault)[-2:] if not c.faults],
        )
        for fault in history.faults.values()
        if status[fault.id] in ("open", "partly fixed") and failing.keys() & fault.rows
    ]
    models = list(dict.fromkeys(filter(None, map(search.services.roster.model_name, pipeline.order))))
    last_agents = tuple(dict.fromkeys(filter(None, (last_agent(search, rollout.nodes) for _, rollout in failed))))
    editable = search.editable if search.task.options.upstream_blame else last_agents
    return BlameCase(pipeline, history.prompts(history.incumbent), editable, failed, passed, unrun, open_faults, models)


def _by_size(case: BlameCase) -> Iterator[BlameCase]:
    """Nothing is ever cut short. What does not fit shows fewer rows, and in the end fewer prompts."""
    while case.unrun:
        yield case
        case = replace(case, unrun=case.unrun[: len(case.unrun) // 2])
    while len(case.failed) > 1 or case.passed:
        yield case
        fewer = max(1, len(case.failed) * 2 // 3)
        case = replace(case, failed=case.failed[:fewer], passed=case.passed[: len(case.passed) // 2])
    while case.prompts:
        yield case
        shown = [name for name in case.pipeline.order if name in case.prompts]
        later_half = shown[math.ceil(len(shown) / 2) :]
        case = replace(case, prompts={name: case.prompts[name] for name in later_half}, open_faults=())


def _faults_without_blamer(search: Search, failing: Mapping[str, int], trouble: str | None) -> Blamed:
    """With no blamer, rows that have the same right answer and the same likely culprit are taken for one fault."""
    history, rows = search.history, search.task.train_rows
    shown = list(failing)[:MOST_FAILING]
    answers = {row: right_answer(rows[row]) for row in shown}
    right_ways: dict[str, set[tuple[str, str | None]]] = {}
    for trial in history.training.values():
        if trial.rollout.score == 1 and trial.rollout.row in rows and right_answer(rows[trial.rollout.row]):
            choices = ((turn.agent, turn.chose) for turn in trial.rollout.turns if turn.chose)
            right_ways.setdefault(right_answer(rows[trial.rollout.row]), set()).update(choices)
    has_few_answers = len(set(answers.values())) <= MOST_GROUPS
    groups: dict[tuple[str, str], list[str]] = {}
    for row, answer in answers.items():
        if agent := _likely_culprit(search, history.training[failing[row]].rollout, right_ways.get(answer, set())):
            text = f"Rows whose answer is “{answer}” go wrong." if answer and has_few_answers else "Rows go wrong."
            groups.setdefault((agent, text), []).append(row)
    earlier = {(fault.agent, fault.text): fault.id + FIRST_NUMBER for fault in history.faults.values()}
    found = [
        (FoundFault(fault=text, rows=[], agent=agent, continues=earlier.get((agent, text), 0)), its)
        for (agent, text), its in groups.items()
    ]
    return replace(_numbered_faults(search, failing, found, ()), shown=tuple(shown), trouble=trouble)


def _numbered_faults(
    search: Search, failing: Mapping[str, int], found: list[tuple[FoundFault, list[str]]], read: tuple[str, ...]
) -> Blamed:
    """A fault that carries over keeps its number and its earlier rows."""
    history = search.history
    looked_at = {*rows_looked_at(history), *read}
    faults: dict[int, Fault] = {}
    blames: list[Blame] = []
    for each, rows in found:
        continued = each.continues - FIRST_NUMBER
        earlier = None if continued in faults else history.faults.get(continued)
        number = earlier.id if earlier else len(history.faults.keys() | faults.keys())
        trial = next((failing[row] for row in rows if row in failing), None)
        accuser = _accuser(search, each, () if trial is None else history.training[trial].rollout.path)
        all_rows = tuple(dict.fromkeys((*rows, *(earlier.rows if earlier else ()))))
        share = search.task.clusters.share(rows, looked_at)
        faults[number] = Fault(number, each.fault, each.agent, all_rows, search.round, share, accuser)
        blames.append(
            Blame(len(history.blames) + len(blames), each.agent, accuser, each.fault, trial, search.round, fault=number)
        )
    return Blamed(faults=tuple(faults.values()), blames=tuple(blames), read=read)


def _accuser(search: Search, found: FoundFault, ran: Collection[str]) -> str | None:
    """The agent that read the blamed one's reply. The last agent's accuser is the metric."""
    pipeline = search.task.pipeline
    readers = [target for source, target in pipeline.handoffs if source == found.agent and (target in ran or not ran)]
    if found.misleads in readers:
        return found.misleads
    return readers[0] if readers and found.agent != pipeline.output else None


def _likely_culprit(search: Search, rollout: Rollout, right_ways: Collection[tuple[str, str | None]]) -> str | None:
    """A router that sends passing rows with this answer another way, or else the last agent that ran."""
    routers = {agent for agent, _ in right_ways}
    for turn in rollout.turns:
        if turn.agent in routers and (turn.agent, turn.chose) not in right_ways and turn.agent in search.editable:
            return turn.agent
    return last_agent(search, rollout.nodes)


def last_agent(search: Search, ran: Collection[str] = ()) -> str | None:
    """The last whose prompt may be edited, among those that ran if that is known."""
    pipeline = search.task.pipeline
    editable = (name for name in (pipeline.output, *reversed(pipeline.order)) if name in search.editable)
    return next((name for name in editable if name in ran or not ran), None)
