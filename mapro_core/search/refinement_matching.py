"""Find the faults and training rows that a refinement is about, by the words of its name and of its fault."""

from collections.abc import Mapping, Sequence
from functools import cached_property

from mapro_core.search.advisers.sheet import right_answer
from mapro_core.search.context import Search
from mapro_core.search.faults import fails, standing_trials
from mapro_core.search.fitted_refinements import FittedRefinement
from mapro_core.search.records import Fault
from mapro_core.search.refinement_names import NEGATIONS, Name, parsed, stems


class Matcher:
    def __init__(self, search: Search) -> None:
        self._rows = search.task.train_rows
        self._fails = {row: fails(trial) for row, trial in standing_trials(search.history).items()}

    def answers(self, refinement: FittedRefinement, fault: Fault) -> bool:
        if refinement.when == fault.text:
            return True
        told = stems(fault.text)
        if not refinement.names:
            return bool(cue := stems(refinement.when)) and cue <= told
        rows = [row for row in fault.rows if row in self._rows]

        def fits(name: Name) -> bool:
            if not (label := self._label_given(name)):
                return (name.case | name.action) <= told
            agreeing = [row for row in rows if self._labels[row] == label]
            of_its_case = [row for row in agreeing if name.case <= told or name.case <= self._words[row]]
            return len(of_its_case) > len(rows) / 2

        return any(fits(parsed(name)) for name in refinement.names)

    def rows_to_fix(self, refinement: FittedRefinement) -> list[str]:
        """The rows to which a rule would give their right label, unless those that were run mostly pass without it."""
        for name in map(parsed, refinement.names):
            if not (label := self._label_given(name)):
                continue
            of_its_case = [row for row, words in self._words.items() if name.case <= words]
            agreeing = [row for row in of_its_case if self._labels[row] == label]
            were_run = [row for row in agreeing if row in self._fails]
            passing = [row for row in were_run if not self._fails[row]]
            if len(agreeing) > len(of_its_case) / 2 and len(passing) <= len(were_run) / 2:
                return [row for row in agreeing if row not in passing]
        return []

    def is_about_no_row(self, refinement: FittedRefinement, told: Sequence[frozenset[str]]) -> bool:
        """Whether it is a rule that gives a label, for a case whose words are in no fault and no row."""
        names = [parsed(name) for name in refinement.names]
        if not names or not all(map(self._label_given, names)):
            return False
        return not any(name.case <= words for name in names for words in (*told, *self._words.values()))

    def _label_given(self, name: Name) -> frozenset[str]:
        """The longest label that the action names and does not deny, so "not spam" never gives "spam"."""
        named = (label for label in self._distinct_labels if label <= name.action)
        return max((label for label in named if not (name.action - label) & NEGATIONS), key=len, default=frozenset())

    @cached_property
    def _words(self) -> Mapping[str, frozenset[str]]:
        return {key: stems(" ".join(row.texts)) for key, row in self._rows.items()}

    @cached_property
    def _labels(self) -> Mapping[str, frozenset[str]]:
        return {key: stems(right_answer(row)) for key, row in self._rows.items()}

    @cached_property
    def _distinct_labels(self) -> list[frozenset[str]]:
        return list(dict.fromkeys(self._labels.values()))


def likeness(refinement: FittedRefinement, told: Sequence[frozenset[str]]) -> float:
    """The largest share of the words of its fault, or of a case that it is named for, that one of these faults has."""
    cues = [stems(refinement.when or refinement.text), *(parsed(name).case for name in refinement.names)]
    return max((len(cue & fault) / len(cue) for cue in cues if cue for fault in told), default=0.0)
