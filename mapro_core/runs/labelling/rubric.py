"""Draft a rubric from a label set's training rows, and measure its grader on the other marked rows."""

import json
from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from typing import NamedTuple

from mapro_core.data.labels import Label, labelled_rows
from mapro_core.data.splits import split
from mapro_core.errors import InputError, MaproError
from mapro_core.execution.metrics.rubric import MAX_CRITERIA, read_criteria, rubric
from mapro_core.execution.metrics.verdict import Verdict
from mapro_core.models.budget import BudgetError
from mapro_core.models.calls import Request, UnansweredError
from mapro_core.models.cost import summed, tokens_in
from mapro_core.models.gate import Gate
from mapro_core.models.roster import Roster
from mapro_core.runs.labelling.outputs import cost_words
from mapro_core.runs.labelling.sets import LabelSet
from mapro_core.runs.results.agreement import Agreement, grader_name
from mapro_core.runs.scoring.evaluation import gate_outside_a_run
from mapro_core.runs.services.live import Memory, check_reachable, roster_for
from mapro_core.runs.services.threads import map_in_threads
from mapro_core.runs.setting_up.tryouts import Watch, watched
from mapro_core.runs.setup import Models, Setup
from mapro_core.search.advisers.asking import ask_twice
from mapro_core.search.advisers.drafter import Criteria, drafting_request
from mapro_core.search.spending import GUESSED_ADVICE_TOKENS

MOST_GRADED = 400  # With so many, the interval is within 5 points either way.
GRADING_TOKENS = 100  # the grader's instruction
FINDING_TOKENS = 40  # a reason and a yes or no


class Disagreement(NamedTuple):
    label: Label
    reason: str


@dataclass(frozen=True)
class RubricWork:
    """The draft reads only rows that a run on the set trains on, so no comment on a held-out row shapes the metric."""

    labels: LabelSet
    setup: Setup

    @cached_property
    def _parts(self) -> tuple[list[Label], list[Label]]:
        """The marked rows that are training rows, and those that are not."""
        everything = self.labels.labels()
        training = {row.id for row in split([label.row for label in everything]).train}
        marked = sorted((label for label in everything if label.mark), key=lambda label: label.row.id)
        held_out = [label for label in marked if label.row.id not in training]
        return [label for label in marked if label.row.id in training], held_out[:MOST_GRADED]

    @property
    def for_draft(self) -> list[Label]:
        return self._parts[0]

    @property
    def held_out(self) -> list[Label]:
        return self._parts[1]

    def draft_cost(self) -> str:
        roster = self._roster(self.for_draft)
        read = tokens_in(self._request(roster).text)
        return cost_words(self.setup, roster, roster.expected("grader", read, GUESSED_ADVICE_TOKENS))

    def measure_cost(self) -> str:
        roster, criteria = self._roster(self.held_out), read_criteria(self.labels.criteria)
        fixed, written = GRADING_TOKENS + tokens_in("".join(criteria)), FINDING_TOKENS * len(criteria)
        sizes = (tokens_in("".join((*label.row.texts, label.output or ""))) for label in self.held_out)
        return cost_words(self.setup, roster, summed(roster.expected("grader", fixed + n, written) for n in sizes))

    def draft(self, watch: Watch | None = None) -> int:
        """Add the drafted criteria under those that are there, and say how many are new."""
        if not (self.labels.pipeline.goal or any(label.comment or label.correction for label in self.for_draft)):
            raise InputError(
                "There is nothing to draft from: the pipeline has no goal, and no training row has a comment. "
                "Comment on some wrong outputs, or write the criteria yourself."
            )
        gate = self._gate(self.for_draft)
        try:
            answer = watched(gate, lambda: ask_twice(gate, self._request(gate.roster), Criteria), watch)
        except BudgetError as error:
            raise InputError(f"{error} Raise the cap.") from None
        # A rubric of one line is cut at its semicolons.
        drafted = [" ".join(text.replace(";", ",").split()) for text in (answer.form.criteria if answer.form else ())]
        if not any(drafted):
            raise MaproError(
                f"The grader's model drafted no criteria: {answer.trouble or 'its list was empty'}. "
                "Choose a stronger one, or write them yourself."
            )
        kept = self._criteria_so_far()
        new = [text for text in dict.fromkeys(drafted) if text and text not in kept][: MAX_CRITERIA - len(kept)]
        self.labels.set_criteria("\n".join([*kept, *new]))
        return len(new)

    def measure(self, watch: Watch | None = None) -> Agreement:
        """The grader sees the input and the output, as it does in a run, and never a mark, correction or comment."""
        criteria = read_criteria(self.labels.criteria)
        if not self.held_out:
            raise InputError("No marked row is held out from the draft. Mark more rows: about half of them are.")
        gate = self._gate(self.held_out)
        metric = rubric(list(criteria), gate)

        def grade(label: Label) -> Verdict:
            try:
                return metric(label.row, label.output or "")
            except (UnansweredError, BudgetError) as error:
                return Verdict(None, str(error))

        verdicts = watched(gate, lambda: map_in_threads(gate, grade, self.held_out), watch)
        pairs = zip(self.held_out, verdicts, strict=True)
        graded = [(label, verdict) for label, verdict in pairs if verdict.score is not None]
        if not graded:
            raise MaproError(f"No row could be graded. {verdicts[0].feedback}")
        disputed = [(label, verdict) for label, verdict in graded if (verdict.score == 1) != (label.mark == "right")]
        tried = {Agreement.from_json(figure).criteria for figure, _ in self.labels.store.agreements(self.labels.id)}
        agreement = Agreement(
            self.labels.pipeline.name,
            criteria,
            grader_name(self.setup.models.playing("grader")),
            tuple(label.row.id for label, _ in graded),
            right=sum(label.mark == "right" for label, _ in graded),
            wrong=sum(label.mark == "wrong" for label, _ in graded),
            failed_right=sum(label.mark == "right" for label, _ in disputed),
            passed_wrong=sum(label.mark == "wrong" for label, _ in disputed),
            ungraded=len(verdicts) - len(graded),
            wordings=len(tried | {criteria}),
        )
        disagreements = json.dumps([(label.place, label.mark, verdict.feedback) for label, verdict in disputed])
        self.labels.store.add_agreement(self.labels.id, agreement.to_json(), disagreements)
        return agreement

    def outdated(self, agreement: Agreement) -> str:
        """Why the figure no longer describes the set's criteria and the chosen grader. Empty if it does."""
        return agreement.differs_from(self._criteria_so_far(), self.setup.models.playing("grader"))

    def _criteria_so_far(self) -> Sequence[str]:
        text = self.labels.criteria
        return read_criteria(text) if text.strip() else ()

    def _request(self, roster: Roster) -> Request:
        return drafting_request(self.labels.pipeline.goal, labelled_rows(self.for_draft), roster.context("grader"))

    def _roster(self, labels: Sequence[Label], memory: Memory | None = None) -> Roster:
        grader = Models(self.setup.models.playing("grader"))
        return roster_for(grader, self.labels.pipeline, [label.row for label in labels], memory)

    def _gate(self, labels: Sequence[Label]) -> Gate:
        roster = self._roster(labels, self.labels.workspace.memory)
        gate = gate_outside_a_run(self.labels.workspace, self.setup, roster)
        check_reachable(roster)
        return gate


def latest_agreement(labels: LabelSet) -> tuple[Agreement, list[Disagreement]] | None:
    """Each disagreement has the mark that its row had when it was graded."""
    measured = labels.store.agreements(labels.id)
    if not measured:
        return None
    figure, stored = measured[0]
    disputed = json.loads(stored)
    by_place = {label.place: label for label in labels.labels([place for place, _, _ in disputed])}
    found = [Disagreement(replace(by_place[place], mark=mark), reason) for place, mark, reason in disputed]
    return Agreement.from_json(figure), found
