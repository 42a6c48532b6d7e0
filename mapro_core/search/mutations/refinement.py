"""A refinement: an approved lesson of the knowledge base, tried as it stands before the mutator is paid."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import replace
from functools import cached_property

from mapro_core.search.advisers.sheet import right_answer
from mapro_core.search.context import Search
from mapro_core.search.faults import fails, standing_trials
from mapro_core.search.mutations.guards import guarded
from mapro_core.search.mutations.proposal import Proposal, change
from mapro_core.search.prompts.replacements import Replacement
from mapro_core.search.prompts.structure import place_for_rule
from mapro_core.search.records import Fault, Mutation
from mapro_core.search.refinement_names import Name, parsed, stems
from mapro_core.search.refinements import Refinement, states

MOST_WITHOUT_A_FAULT = 2  # in a round: each is tried by itself, which an irrelevant base would make dear
MOST_FORESEEN = 16  # in a round, which is as many faults as the blamer may report


def for_faults(search: Search, faults: Sequence[Fault]) -> tuple[list[Proposal], list[Fault]]:
    """A lesson for each fault that has one, then those whose rows the blamer has not come to, with their new faults."""
    unused = [lesson for lesson in _unused(search) if lesson.when and not lesson.needs_fitting]
    rows, blames = _Rows(search), {blame.fault: blame.id for blame in search.history.blames}
    proposals = []
    for fault in faults:
        if lesson := next((lesson for lesson in unused if rows.answers(lesson, fault)), None):
            unused.remove(lesson)
            agent = fault.agent if fault.agent in lesson.agents else _agents(search, lesson)[0]
            proposals.append(replace(_proposal(search, lesson, agent), fault=fault.id, blame=blames.get(fault.id)))
    foreseen: list[Fault] = []
    claimed = {row for fault in faults for row in fault.rows}
    for lesson in unused:
        suspects = rows.suspects(lesson)
        if not suspects or claimed.intersection(suspects) or len(foreseen) == MOST_FORESEEN:
            continue
        agent, number = _agents(search, lesson)[0], len(search.history.faults) + len(foreseen)
        if not (proposal := _proposal(search, lesson, agent)).stopped:
            share = len(suspects) / len(search.task.train_rows)
            foreseen.append(Fault(number, lesson.when, agent, tuple(suspects), search.round, share))
            proposals.append(replace(proposal, fault=number))
            claimed.update(suspects)
    return proposals, foreseen


def habits(search: Search, agents: Sequence[str]) -> list[Proposal]:
    """The most promising of the lessons that do not say when they apply. Each is offered to an agent once."""
    offered = {(candidate.refinement, candidate.agent) for candidate in search.history.candidates}
    fitting = [
        (lesson, agent)
        for lesson in search.task.refinements
        for agent in agents
        if lesson.is_advice and not lesson.when and agent in lesson.agents and (lesson.id, agent) not in offered
        if not states(search.current(agent).text, lesson.text)
    ]
    return [_proposal(search, lesson, agent) for lesson, agent in fitting[:MOST_WITHOUT_A_FAULT]]


def for_the_mutator(search: Search, agent: str, faults: Iterable[Fault]) -> list[Refinement]:
    """The lessons that the agent lacks and that have not been tried on it, those most like one of its faults first.

    A rule about a case that this task never has is left out: it would cost tokens and change the mutator's reply.
    """
    tried = {c.refinement for c in search.history.candidates if c.agent == agent and c.id in search.history.evidence}
    told = [stems(fault.text) for fault in faults]

    def likeness(lesson: Refinement) -> float:
        cues = [cue for cue in (stems(lesson.when or lesson.text), *(parsed(n).case for n in lesson.names)) if cue]
        return max((len(cue & fault) / len(cue) for cue in cues for fault in told), default=0.0)

    advice = (each for each in search.task.refinements if each.is_advice and agent in each.agents)
    lacking = (each for each in advice if each.id not in tried and not states(search.current(agent).text, each.text))
    rows = _Rows(search)
    return sorted((each for each in lacking if not rows.never_call_for(each, told)), key=likeness, reverse=True)


class _Rows:
    """Finds the training rows that a lesson is about, by the words of its name."""

    def __init__(self, search: Search) -> None:
        self._rows = search.task.train_rows
        self._fails = {row: fails(trial) for row, trial in standing_trials(search.history).items()}

    def answers(self, lesson: Refinement, fault: Fault) -> bool:
        if lesson.when == fault.text:
            return True
        told = stems(fault.text)
        if not lesson.names:
            return bool(cue := stems(lesson.when)) and cue <= told
        rows = [row for row in fault.rows if row in self._rows]

        def fits(name: Name) -> bool:
            if not self._gives_a_label(name):
                return name.case | name.action <= told
            agreeing = [row for row in rows if self._agrees(name, row)]
            of_its_case = [row for row in agreeing if name.case <= told or name.case <= self._words[row]]
            return 2 * len(of_its_case) > len(rows)

        return any(fits(parsed(name)) for name in lesson.names)

    def suspects(self, lesson: Refinement) -> list[str]:
        """The rows to which a rule would give their right label, unless those that were run mostly pass without it."""
        for name in filter(self._gives_a_label, map(parsed, lesson.names)):
            of_its_case = [row for row, words in self._words.items() if name.case <= words]
            agreeing = [row for row in of_its_case if self._agrees(name, row)]
            known = [self._fails[row] for row in agreeing if row in self._fails]
            if 2 * len(agreeing) > len(of_its_case) and 2 * sum(known) >= len(known):
                return [row for row in agreeing if self._fails.get(row, True)]
        return []

    def never_call_for(self, lesson: Refinement, told: Sequence[frozenset[str]]) -> bool:
        """Whether it is a rule that gives a label, for a case whose words are in no fault and no row."""
        names = [parsed(name) for name in lesson.names]
        if not names or not all(map(self._gives_a_label, names)):
            return False
        return not any(name.case <= words for name in names for words in (*told, *self._words.values()))

    def _gives_a_label(self, name: Name) -> bool:
        return any(label and label <= name.action for label in set(self._labels.values()))

    def _agrees(self, name: Name, row: str) -> bool:
        return bool(self._labels[row]) and self._labels[row] <= name.action

    @cached_property
    def _words(self) -> Mapping[str, frozenset[str]]:
        return {key: stems(" ".join(row.texts)) for key, row in self._rows.items()}

    @cached_property
    def _labels(self) -> Mapping[str, frozenset[str]]:
        return {key: stems(right_answer(row)) for key, row in self._rows.items()}


def _unused(search: Search) -> list[Refinement]:
    offered = {candidate.refinement for candidate in search.history.candidates}
    advice = (each for each in search.task.refinements if each.is_advice and each.id not in offered)
    return [
        lesson
        for lesson in advice
        if (agents := _agents(search, lesson)) and not any(states(search.current(a).text, lesson.text) for a in agents)
    ]


def _agents(search: Search, lesson: Refinement) -> list[str]:
    return [agent for agent in lesson.agents if agent in search.editable]


def _proposal(search: Search, lesson: Refinement, agent: str) -> Proposal:
    """One line joins the prompt's list of rules, and a section becomes a paragraph after it."""
    parent = search.current(agent)
    place, opening = place_for_rule(parent.text)
    if "\n" in lesson.text:
        opening = "\n\n"
    mutation = Mutation("refinement", (Replacement(place, "", opening + lesson.text),))
    changes = (change(search.history, parent, mutation),)
    return guarded(
        search, Proposal(changes, "knowledge", "An approved refinement fits this agent.", refinement=lesson.id)
    )
