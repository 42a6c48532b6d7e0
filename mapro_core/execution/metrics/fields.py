"""The metric `json`: the output is an object, scored field by field against the target's."""

import json
from collections import Counter
from collections.abc import Iterator, Sequence
from contextlib import suppress
from decimal import Decimal, InvalidOperation
from typing import Any

from mapro_core.data.rows import Row
from mapro_core.data.table import as_text, structured
from mapro_core.execution.metrics.answer import json_in
from mapro_core.execution.metrics.verdict import (
    MOST_LISTED,
    RIGHT,
    Metric,
    Verdict,
    against_target,
    check_targets,
    quoted,
)
from mapro_core.execution.metrics.words import plain

MISSING: Any = object()


def json_metric(rows: Sequence[Row]) -> Metric:
    check_targets("json", rows, is_object, "a JSON object as each target", 'Write it like {"team": "billing"}.')
    return against_target("json", _compare)


def is_object(target: Any) -> bool:
    return isinstance(value := structured(target), dict) and bool(value)


def _compare(output: str, target: Any) -> Verdict:
    """The share of the target's fields that are right. Those that only the output has, such as a reason, are free."""
    said = json_in(output)
    parts, faults = {}, []
    for path, wanted in _leaves(structured(target)):
        name, value = ".".join(path), value_at(said, path)
        is_right = value is not MISSING and _same(value, wanted)
        parts[name] = 1.0 if is_right else 0.0
        if value is MISSING:
            faults.append(f"{name} is missing, and should be {_shown(wanted)}")
        elif not is_right:
            faults.append(f"{name} should be {_shown(wanted)}, but is {_shown(value)}")
    if not isinstance(said, dict):
        return Verdict(0.0, f"The output holds no JSON object. It needs the fields {', '.join(parts)}.", "", parts)
    feedback = f"The field {'; '.join(faults[:MOST_LISTED])}." if faults else RIGHT.feedback
    return Verdict(sum(parts.values()) / len(parts), feedback, as_text(said), parts)


def value_at(value: Any, path: tuple[str, ...]) -> Any:
    """MISSING if there is nothing there, which a null is not."""
    for key in path:
        if isinstance(value, list):
            value = {str(place): item for place, item in enumerate(value)}
        if not isinstance(value, dict):
            return MISSING
        in_any_case = (held for name, held in value.items() if str(name).casefold() == key.casefold())
        value = value[key] if key in value else next(in_any_case, MISSING)
    return value


def _leaves(value: Any, path: tuple[str, ...] = ()) -> Iterator[tuple[tuple[str, ...], Any]]:
    if isinstance(value, dict) and value:
        for key, held in value.items():
            yield from _leaves(held, (*path, str(key)))
    else:
        yield path, value


def _same(said: Any, wanted: Any) -> bool:
    if isinstance(wanted, dict) and wanted:
        return all(_same(value_at(said, (str(key),)), held) for key, held in wanted.items())
    if isinstance(wanted, list):
        return isinstance(said, list) and len(said) == len(wanted) and _same_in_any_order(said, wanted)
    if isinstance(said, str) and isinstance(wanted, str):
        return plain(said) == plain(wanted)
    # A number may be written as text, where the other side is a number: "007" is 7, but is not "7".
    for text, number in ((said, wanted), (wanted, said)):
        if isinstance(text, str) and isinstance(number, int | float) and not isinstance(number, bool):
            with suppress(InvalidOperation):
                return Decimal(text) == Decimal(str(number))
    return bool(said == wanted) and isinstance(said, bool) == isinstance(wanted, bool)


def _same_in_any_order(said: list[Any], wanted: list[Any]) -> bool:
    """Identical items pair up first. That is quick, and a looser match cannot take another item's only partner."""
    unpaired = _without(said, wanted)
    for item in _without(wanted, said):
        place = next((place for place, other in enumerate(unpaired) if _same(other, item)), None)
        if place is None:
            return False
        del unpaired[place]
    return True


def _without(items: list[Any], others: list[Any]) -> list[Any]:
    left = Counter(map(json.dumps, items)) - Counter(map(json.dumps, others))
    return [json.loads(item) for item in left.elements()]


def _shown(value: Any) -> str:
    if isinstance(value, str):
        return quoted(value)
    return "null" if value is None else as_text(value)[:80]
