"""Letter the choices of a multiple-choice question whose right answer is a letter or a position."""

import re
from collections.abc import Sequence
from dataclasses import replace
from string import ascii_uppercase
from typing import Any

from mapro_core.data.column_names import CHOICE_NAMES, column_key, listed
from mapro_core.data.table import Table, as_list, as_text, structured
from mapro_core.errors import InputError

Choices = dict[str, str]
"""Each choice's text, by its letter."""

_LETTER = re.compile(r"\(?([A-Za-z])[).]?")
_POSITION = re.compile(r"[0-9]{1,2}")
_CHOICE_COLUMN = re.compile(r"(?:option|choice)?(?P<letter>[a-z])|(?:option|choice)(?P<digit>\d)")
_COLUMN_SERIES = ("abcdefghij", "0123456789", "123456789")
_QUESTION_NAMES = frozenset({"question", "input", "prompt", "problem"})


def with_choices_column(table: Table) -> Table:
    """Gather columns such as A, B and C, or option 1 and option 2, into one named choices."""
    keys = {column_key(column) for column in table.columns}
    series = choice_columns(table.columns)
    if not series or keys & CHOICE_NAMES or not keys & _QUESTION_NAMES:
        return table
    records = []
    for record in table.records:
        cells = [as_text(record.get(column)) for column in series]
        while cells and not cells[-1]:
            cells.pop()
        records.append({**record, "choices": cells})
    return replace(table, columns=(*table.columns, "choices"), records=records)


def choice_columns(columns: Sequence[str]) -> list[str]:
    by_label = {}
    for column in columns:
        if found := _CHOICE_COLUMN.fullmatch(column_key(column)):
            by_label[found["letter"] or found["digit"]] = column
    labels = "".join(sorted(by_label))
    if len(labels) < 2 or not any(series.startswith(labels) for series in _COLUMN_SERIES):
        return []
    return [by_label[label] for label in labels]


def without_answer_key(name: str, cell: Any) -> Any:
    """Choices with only their texts and letters. Any other field of theirs may say which one is right."""
    value = structured(cell)
    if isinstance(value, dict) and any(isinstance(item, list) for item in value.values()):
        texts, labels = _text_of(name, value), value.get("label")
        return {"text": texts, "label": labels} if _are_letters(labels) else texts
    if isinstance(value, dict) and any(isinstance(item, dict) for item in value.values()):
        return {key: _text_of(name, item) for key, item in value.items()}
    if isinstance(value, dict) and value and all(item in (0, 1) for item in value.values()):
        return cell if _are_letters(list(value)) else list(value)
    if isinstance(value, list) and any(isinstance(item, dict) for item in value):
        texts = [_text_of(name, item) for item in value]
        labels = [item.get("label") if isinstance(item, dict) else None for item in value]
        if _are_letters(labels):
            return [{"text": text, "label": label} for text, label in zip(texts, labels, strict=True)]
        return texts
    return cell


def _text_of(name: str, choice: Any) -> Any:
    if not isinstance(choice, dict):
        return choice
    for field in ("text", "content", "option", "choice", "choices", "answer", "value", "name", "label"):
        if not isinstance(choice.get(field), (bool, type(None))):
            return choice[field]
    raise InputError(f"{name}: a choice has the fields {listed(list(choice))}. Put its wording in one named text.")


def _are_letters(labels: Any) -> bool:
    """Letters or numbers from 1 that name the choices, and not flags such as 0, 1, 0."""
    if not isinstance(labels, list) or not labels:
        return False
    names = "".join(map(as_text, labels)).upper()
    return len(names) == len(labels) and (ascii_uppercase.startswith(names) or "123456789".startswith(names))


def lettered(name: str, cells: Sequence[Any], targets: Sequence[Any]) -> tuple[list[str], list[Any]] | None:
    """Each row's choices as lettered lines, and its target. None where the targets are the choices' own texts."""
    rows = [_choices(cell) for cell in cells]
    if not all(rows):
        return None
    answers = [[as_text(answer) for answer in as_list(target)] for target in targets]
    pairs = [(choices, answer) for choices, own in zip(rows, answers, strict=True) for answer in own]
    if all(answer in choices.values() for choices, answer in pairs):
        return None
    lines = ["\n".join(f"{letter}. {text}" for letter, text in choices.items()) for choices in rows]
    if all(_LETTER.fullmatch(answer) or answer in choices for choices, answer in pairs):
        return lines, list(targets)
    if not all(_POSITION.fullmatch(answer) and int(answer) <= len(choices) for choices, answer in pairs):
        return None
    first = _first_position(name, pairs)
    letter_targets: list[Any] = []
    for choices, own in zip(rows, answers, strict=True):
        letters = [list(choices)[int(answer) - first] for answer in own]
        letter_targets.append(letters[0] if len(letters) == 1 else letters)
    return lines, letter_targets


def _first_position(name: str, pairs: Sequence[tuple[Choices, str]]) -> int:
    from_zero = any(int(answer) == 0 for _, answer in pairs)
    from_one = any(int(answer) == len(choices) for choices, answer in pairs)
    if from_zero == from_one:
        raise InputError(
            f"{name}: the right answers are positions among the choices, and it is not clear whether the first is "
            "0 or 1. Write them as letters, or as the choices' own text."
        )
    return 0 if from_zero else 1


def _choices(cell: Any) -> Choices:
    value = structured(cell)
    if isinstance(value, dict) and isinstance(value.get("label"), list) and isinstance(value.get("text"), list):
        return {as_text(label): as_text(text) for label, text in zip(value["label"], value["text"], strict=False)}
    if isinstance(value, dict):
        return {key: as_text(text) for key, text in value.items() if text is not None and _LETTER.fullmatch(key)}
    if not isinstance(value, list) or len(value) > len(ascii_uppercase):
        return {}
    if all(isinstance(item, dict) and {"label", "text"} <= item.keys() for item in value):
        return {as_text(item["label"]): as_text(item["text"]) for item in value}
    choices = dict(zip(ascii_uppercase, map(as_text, value), strict=False))
    unlettered = {letter: re.sub(rf"(?i)^\(?{letter}\s?[).:]\s*", "", text) for letter, text in choices.items()}
    were_lettered = all(unlettered[letter] != text for letter, text in choices.items())
    return unlettered if were_lettered else choices
