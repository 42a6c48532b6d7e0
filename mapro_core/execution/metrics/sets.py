"""The metric `set`: the output lists the target's items, in any order."""

import re
from collections.abc import Iterable
from typing import Any

from mapro_core.data.table import structured
from mapro_core.execution.metrics.answer import committed, json_in, other_fields
from mapro_core.execution.metrics.prose import bare, is_negated
from mapro_core.execution.metrics.verdict import Verdict, answers, quoted, right
from mapro_core.execution.metrics.words import plain

NOTHING = ("none", "n/a", "null", "nothing")

_BULLET = re.compile(r"^[ \t]*(?:[-*•]|\d+[.)])[ \t]+(.+)", re.MULTILINE)
_BULLETS = re.compile(rf"(?:{_BULLET.pattern}\n*)+", re.MULTILINE)
_LEAD_IN = re.compile(r"[^,;|\n:]{1,60}?(?::| (?:are|is|include)\b:?)\s*")
_SEPARATOR = re.compile(r"[;|\n、\uff0c\uff1b]|,(?!\d{3}\b)")


class Sets:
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
        faults = [f"lacks {quoted(', '.join(missing), 200)}"] if missing else []
        if extra:
            faults.append(f"should not hold {quoted(', '.join(extra), 200)}")
        score = 2 * (len(wanted) - len(missing)) / (len(said) + len(wanted))
        return Verdict(score, f"The answer {' and '.join(faults)}.", shown)

    def _read(self, output: str) -> dict[str, str]:
        answer = committed(output)
        text = answer.text
        if all(_key(line) in self._known for line in answer.after.partition("\n\n")[0].splitlines()):
            text = f"{text}\n{answer.after}".strip()  # The list goes on below the marked line.
        lists = [held for held in (json_in(text), structured(text), *other_fields(output)) if isinstance(held, list)]
        if lists:
            return _keyed(answers(lists[0]))
        if bullets := _BULLETS.search(text):
            return _keyed(filter(None, map(self._item_in, _BULLET.findall(bullets[0]))))
        if _key(text) in self._known:
            return _keyed([text])
        lead_in = _LEAD_IN.match(text)
        if lead_in and _key(_SEPARATOR.split(text)[0]) not in self._known:
            text = text[lead_in.end() :]
        pieces = _SEPARATOR.split(bare(bare(text).partition("\n\n")[0]).strip("[]{}"))
        items = (
            item
            for piece in pieces
            for item in ([piece] if _key(piece) in self._known else re.split(r"(?:^| )(?:and|&) ", piece))
        )
        return {key: item for key, item in _keyed(items).items() if key in self._known or key not in NOTHING}

    def _item_in(self, bullet: str) -> str:
        """Without the remark that follows it, and nothing if that remark is "no"."""
        item = bullet if _key(bullet) in self._known else re.split(r":|\s[-\u2013\u2014(]", bullet)[0]
        return "" if is_negated(bullet, 0, len(item)) else item


def _target_items(target: Any) -> dict[str, str]:
    listed = structured(target)
    return _keyed(answers(listed) if isinstance(listed, list | tuple) else _SEPARATOR.split(answers(listed)[0]))


def _keyed(items: Iterable[str]) -> dict[str, str]:
    return {_key(item): bare(item) for item in items if bare(item)}


def _key(item: str) -> str:
    return plain(item).replace("_", " ")
