"""A person's decisions: how to make those that need more than a candidate, what each must satisfy, and its name."""

import json
from collections.abc import Iterable, Sequence
from dataclasses import replace
from typing import get_args

from mapro_core.data.rows import Row, Splits
from mapro_core.errors import InputError
from mapro_core.execution.metrics.catalog import make_metric
from mapro_core.execution.metrics.verdict import answers
from mapro_core.search.faults import standing
from mapro_core.search.history import History
from mapro_core.search.mutations.by_a_person import candidate_for, parent_of
from mapro_core.search.mutations.guards import objection_to_person
from mapro_core.search.steering.decisions import Decision, DecisionKind, Steering

PERSONS_KINDS = tuple(kind for kind in get_args(DecisionKind) if kind != "avoid")  # Only a branch inherits that one.
LEAST_TRAINING_ROWS = 2
MOST_NAMED = 3  # decisions in a sentence
QUOTED_CHARACTERS = 60


def stated_fault(history: History, agent: str, text: str, row: str | None = None) -> Decision:
    """A fault in the person's words, for the mutator to answer. `row` is a training row that shows it."""
    if row is not None and row not in standing(history):
        raise InputError("The fault was not recorded: its row is no training row that has been run. Choose another.")
    return Decision("blame", _start(history, agent), text.strip(), None if row is None else standing(history)[row])


def stated_rule(history: History, agent: str, text: str) -> Decision:
    """A rule that goes among the agent's rules word for word, and is tried like any other mutation."""
    return Decision("rule", _start(history, agent), text.strip())


def corrected(row: Row, typed: str) -> Decision:
    """`typed` is the right answer: plain text, or JSON where the row's answer is a number, a list or an object."""
    answer = typed.strip()
    if answer and not isinstance(row.target, str | None):
        try:
            answer = json.loads(answer)
        except ValueError:
            if isinstance(row.target, dict) or answer.startswith("["):
                raise InputError(
                    f"The answer was not recorded: it is not JSON. Write it like {json.dumps(row.target)[:200]}"
                ) from None
    return Decision("correct", 0, json.dumps(answer), row=row.id)


def set_aside(row: Row) -> Decision:
    return Decision("aside", 0, row=row.id)


def in_words(history: History, decisions: Sequence[Decision]) -> str:
    """Such as "the veto of #7 (reader) and the pin of #9 (critic)"."""
    names = [_name(history, decision) for decision in decisions[:MOST_NAMED]]
    if len(decisions) > MOST_NAMED:
        names.append(f"{len(decisions) - MOST_NAMED} more")
    if len(names) < 2:
        return "".join(names)
    return f"{', '.join(names[:-1])} and {names[-1]}"


def check_decision(history: History, steering: Steering, decision: Decision) -> None:
    if decision.kind not in PERSONS_KINDS:
        raise InputError(f"{decision.kind!r} is no decision. Choose from {', '.join(PERSONS_KINDS)}.")
    if not 0 <= decision.candidate < len(history.candidates):
        raise InputError(f"This run has no candidate {decision.candidate}. Choose one from its pools.")
    needs_row, has_row = decision.kind in ("correct", "aside"), decision.row is not None
    if decision.change or needs_row != has_row:
        raise InputError("Only a decision to correct or set aside names a row, and it must. None names a change.")
    if not has_row and (objection := _objection(history, steering, decision)):
        agent = history.candidates[decision.candidate].agent
        raise InputError(f"The {decision.kind} for agent {agent!r} was not recorded: {objection}")


def check_row_decisions(splits: Splits, metric: str, steering: Steering, decisions: Iterable[Decision]) -> None:
    """For the decisions that correct rows or set them aside."""
    rows = {row.id: row for row in splits.train}
    aside = {row for row, answer in steering.answers.items() if answer is None}
    for decision in decisions:
        if decision.row not in rows:
            raise InputError("Only a training row can be corrected or set aside. Held-out rows stay as they are.")
        if decision.kind == "correct":
            _check_answer(splits, metric.strip().lower(), rows[decision.row], decision.text)
            continue
        aside.add(decision.row)
        if len(rows) - len(aside) < LEAST_TRAINING_ROWS:
            raise InputError(f"A search needs {LEAST_TRAINING_ROWS} training rows. Correct this one instead.")


def _check_answer(splits: Splits, metric: str, row: Row, text: str) -> None:
    try:
        answer = json.loads(text)
    except ValueError:
        raise InputError("A corrected answer is given as JSON. Make the decision with `corrected`.") from None
    if answer in (None, "", [], {}):
        raise InputError("The answer was not recorded: it is empty. Type the right one, or set the row aside.")
    if metric == "label":
        labels = {label.casefold(): label for each in splits.all for label in answers(each.target)}
        if unknown := [label for label in answers(answer) if label.casefold() not in labels]:
            known = ", ".join(sorted(labels.values())[:20])
            raise InputError(f"The answer was not recorded: no row has the label {unknown[0]!r}. Choose from {known}.")
    elif metric in ("number", "code"):
        make_metric(metric, [replace(row, target=answer)])


def _start(history: History, agent: str) -> int:
    if agent not in history.pipeline.names:
        raise InputError(f"This run has no agent {agent!r}. Choose from {', '.join(history.pipeline.names)}.")
    return history.start_of(agent)


def _name(history: History, decision: Decision) -> str:
    agent = history.candidates[decision.candidate].agent
    which = f"#{decision.candidate} ({agent})"
    words = (decision.change.new or decision.change.old) if decision.change else decision.text
    quoted = f"“{words[:QUOTED_CHARACTERS]}…”" if len(words) > QUOTED_CHARACTERS else f"“{words}”"
    names = {
        "accept": f"the acceptance of {which}",
        "write": f"the prompt that you wrote from {which}",
        "override": f"the override of {' → '.join(f'#{i}' for i in decision.cell)} ({agent})",
        "blame": f"the fault {quoted} ({agent})",
        "rule": f"the rule {quoted} ({agent})",
        "avoid": f"the inherited veto of {quoted} ({agent})",
        "correct": "the correction of a row's answer",
        "aside": "the setting aside of a row",
    }
    return names.get(decision.kind, f"the {decision.kind} of {which}")


def _objection(history: History, steering: Steering, decision: Decision) -> str | None:
    """Why a decision on a candidate cannot be recorded, as the end of a sentence."""
    kind, candidate = decision.kind, history.candidates[decision.candidate]
    if history.finished and kind not in ("accept", "veto", "ban"):
        return "the run has finished. Branch from a round to go on."
    if candidate.stopped:
        return f"a guard stopped this mutation, because {candidate.stopped}. Write a candidate of your own instead."
    if kind in ("accept", "edit", "veto") and candidate.edit is None:
        return "this prompt is no mutation. Pin it, ban it or write a new one."
    if kind == "edit" and candidate.is_move:
        return "a move to another model has no text. Accept it or veto it."
    pin = steering.pins(history).get(candidate.agent)
    if kind == "edit" and pin is not None and candidate.id in history.parts[pin]:
        return "it is part of a pinned prompt, which cannot change. Undo the pin first, or veto the mutation."
    is_start = history.roots[candidate.id] == _start(history, candidate.agent) and not history.parts[candidate.id]
    if kind == "ban" and is_start:
        return "the starting prompt is what every rollback returns to. Pin another candidate instead."
    if kind == "pin" and not steering.allows(history, candidate.id):
        return "the candidate is banned or holds a vetoed edit. Undo that first."
    if kind == "override":
        return _objection_to_override(history, decision)
    if kind in ("blame", "rule") and (objection := _objection_to_statement(history, steering, decision)):
        return objection
    return _objection_to_text(history, steering, decision) if kind in ("edit", "write", "rule") else None


def _objection_to_statement(history: History, steering: Steering, decision: Decision) -> str | None:
    agent = history.candidates[decision.candidate].agent
    if not decision.text.strip():
        return "it is empty. Say what the agent does wrong, or should do."
    if decision.other is not None and decision.other not in history.training:
        return "the mutator would see a held-out row. Tie the blame to a training rollout, or to none."
    if history.pipeline.agent(agent).locked:
        return "the agent is locked, so its prompt cannot change. Choose another agent."
    if agent in steering.pins(history):
        return "the agent is pinned, so its prompt cannot change. Undo the pin first."
    return None


def _objection_to_text(history: History, steering: Steering, decision: Decision) -> str | None:
    parent, written = parent_of(history, decision), candidate_for(history, decision, history.round)
    if objection := objection_to_person(history, parent.id, written.text):
        return f"{objection}. Change the text and try again."
    if written.text.strip() == parent.text.strip():
        return "the text is the same as the prompt it comes from. Change it, or veto the mutation."
    for refusal, earlier in steering.refusals(history):
        is_replaced = decision.kind == "edit" and earlier is steering.verdicts.get(decision.candidate)
        if written.edit and refusal.agent == written.agent and refusal.is_twin(written.edit) and not is_replaced:
            return f"it makes a change that was turned down. Undo {in_words(history, [earlier])} first."
    return None


def _objection_to_override(history: History, decision: Decision) -> str | None:
    if decision.value is None or not 0 <= decision.value <= 1:
        return "a reward is a number from 0 to 1."
    if decision.other is None:
        return None
    source = history.candidates[decision.candidate].agent
    target = history.candidates[decision.other].agent if 0 <= decision.other < len(history.candidates) else None
    return None if (source, target) in history.pipeline.handoffs else "no hand-off joins these two candidates."
