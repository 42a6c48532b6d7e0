"""The metric `set`: the output lists the target's items, in any order."""

import re
from collections.abc import Iterable, Sequence
from typing import Any

from mapro_core.data.rows import Row
from mapro_core.data.table import structured
from mapro_core.execution.metrics.answer import committed, json_in
from mapro_core.execution.metrics.prose import bare, is_negated
from mapro_core.execution.metrics.verdict import Metric, Verdict, against_target, answers, check_targets, quoted, right
from mapro_core.execution.metrics.words import plain

NOTHING = ("none", "n/a", "null", "nothing")
LONGEST_QUOTE = 200  # characters

_BULLET = re.compile(r"^[ \t]*(?:[-*•]|\d+[.)])[ \t]+(.+)", re.MULTILINE)
_BULLETS = re.compile(rf"(?:{_BULLET.pattern}\n*)+", re.MULTILINE)
_LEAD_IN = re.compile(r"[^,;|\n:]{1,60}?(?::| (?:are|is|include)\b:?)\s*")  # as in "The tags are:"
_AND = re.compile(r"(?:^| )(?:and|&) ")
_START_OF_REMARK = re.compile(r":|\s[-\u2013\u2014(]")
_SEPARATOR = re.compile(r"[;|\n、\uff0c\uff1b]|,(?!\d{3}\b)")


def set_metric(rows: Sequence[Row]) -> Metric:
    """An empty cell among full ones is an empty set, unless it is a logged output that nobody has approved."""
    has_targets = any(row.target is not None for row in rows)
    check_targets("set", [row for row in rows if row.is_logged or not has_targets])
    return against_target("set", _Sets(row.target for row in rows))


class _Sets:
    """Scores the F1 of the items. It knows the items of all targets, so as not to split "black and white"."""

    def __init__(self, targets: Iterable[Any]) -> None:
        self._known = {item for target in targets for item in _target_items(target)}

    def __call__(self, output: str, target: Any) -> Verdict:
        said, wanted = self._read(output), _target_items(target)
        shown = ", ".join(said.values())
        missing = [item for key, item in wanted.items() if key not in said]
        extra = [item for key, item in said.items() if key not in wanted]
        if not missing and not extra:
            return right(shown)
        faults = [f"lacks {quoted(', '.join(missing), LONGEST_QUOTE)}"] if missing else []
        if extra:
            faults.append(f"should not hold {quoted(', '.join(extra), LONGEST_QUOTE)}")
        score = 2 * (len(wanted) - len(missing)) / (len(said) + len(wanted))
        return Verdict(score, f"The answer {' and '.join(faults)}.", shown)

    def _read(self, output: str) -> dict[str, str]:
        """The items of a JSON list, else of a bulleted list, else of a line of prose."""
        answer = committed(output)
        text = answer.text
        lines_below = answer.after.partition("\n\n")[0].splitlines()
        if all(map(self._is_known, lines_below)):  # The list goes on below the marked line.
            text = f"{text}\n{answer.after}".strip()
        for value in (json_in(text), structured(text), *answer.field_values):
            if isinstance(value, list):
                return _keyed(answers(value))
        if bullets := _BULLETS.search(text):
            return _keyed(map(self._in_bullet, _BULLET.findall(bullets[0])))
        return self._in_prose(text)

    def _in_bullet(self, bullet: str) -> str:
        """The item without the remark that follows it, and nothing if that remark is "no"."""
        item = bullet if self._is_known(bullet) else _START_OF_REMARK.split(bullet)[0]
        return "" if is_negated(bullet, 0, len(item)) else item

    def _in_prose(self, text: str) -> dict[str, str]:
        if self._is_known(text):
            return _keyed([text])
        lead_in = _LEAD_IN.match(text)
        if lead_in and not self._is_known(_SEPARATOR.split(text, maxsplit=1)[0]):
            text = text[lead_in.end() :]
        paragraph = bare(text).partition("\n\n")[0]
        items = []
        for piece in _SEPARATOR.split(bare(paragraph).strip("[]{}")):
            items += [piece] if self._is_known(piece) else _AND.split(piece)
        return {key: item for key, item in _keyed(items).items() if key in self._known or key not in NOTHING}

    def _is_known(self, item: str) -> bool:
        return _key(item) in self._known


def _target_items(target: Any) -> dict[str, str]:
    listed = structured(target)
    return _keyed(answers(listed) if isinstance(listed, list | tuple) else _SEPARATOR.split(answers(listed)[0]))


def _keyed(items: Iterable[str]) -> dict[str, str]:
    return {_key(item): bare(item) for item in items if bare(item)}


def _key(item: str) -> str:
    return plain(item).replace("_", " ")
