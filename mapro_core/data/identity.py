"""When two rows are the same task, and when they are too close for one to be held out from the other.

A row's `id` is only the key under which it is stored. Rows with different ids may have one `identity`.
"""

import re
import unicodedata
from collections import Counter, defaultdict
from collections.abc import Iterable, Sequence

from mapro_core.data.rows import ChatTurn, Row, digest

MOST_BRANCHES = 3
"""What more conversations than this have in common is a stock phrase, such as "Hello", and does not relate them."""

_INVISIBLE = re.compile(r"[\xad\u034f\u061c\u180e\u200b-\u200f\u202a-\u202e\u2060-\u206f\ufe00-\ufe0f\ufeff]")
_PLAIN_SIGNS = str.maketrans("\u2018\u2019\u201c\u201d\u201e\u2010\u2013\u2014", '\'\'"""---')
_OPENING, _CLOSING = "\"'¿¡", "\"'.!?,;:。、।؟"


def folded(text: str) -> str:
    """The text without what an editor may change unnoticed: case, spacing, invisible signs and the closing stop."""
    if not text.isascii():
        text = _INVISIBLE.sub("", unicodedata.normalize("NFKC", text)).translate(_PLAIN_SIGNS)
    letters = "".join(text.casefold().split())
    return letters.rstrip(_CLOSING).lstrip(_OPENING) or letters


def identity(row: Row) -> str:
    """A hash that rows share when their texts are equal once `folded`, whatever the columns' names."""
    return identity_of(row.earlier, row.inputs.values())


def identity_of(earlier: Iterable[ChatTurn], inputs: Iterable[str]) -> str:
    """The `identity` of the row that has these turns and inputs."""
    return digest([*(folded(turn.text) for turn in earlier), *sorted(map(folded, inputs))])


def families(rows: Sequence[Row]) -> list[str]:
    """A key for each row, which it shares with its copies and with the rows cut from the same conversation."""
    identities = [identity(row) for row in rows]
    if not any(row.earlier or row.conversation for row in rows):
        return identities
    from networkx.utils import UnionFind  # It is slow to import.

    conversations: dict[str, set[str]] = defaultdict(set)
    for key, row, opening in zip(identities, rows, _openings(rows), strict=True):
        conversations[key].add(f"id {row.conversation}" if row.conversation else f"opening {opening}")
    related = UnionFind()
    for key, found in conversations.items():
        if len(found) <= MOST_BRANCHES:
            related.union(key, *found)
    return [related[key] for key in identities]


def families_of_both(rows: Sequence[Row], others: Sequence[Row]) -> tuple[list[str], list[str]]:
    """The keys of each list of rows, where a family may have rows in both."""
    keys = families([*rows, *others])
    return keys[: len(rows)], keys[len(rows) :]


def unseen(rows: Iterable[Row], used: Iterable[Row]) -> list[Row]:
    """The rows that are held out from `used`, in their order and without repeats."""
    offered = list(rows)
    keys, used_keys = families_of_both(offered, list(used))
    taken = set(used_keys)
    found: dict[str, Row] = {}
    for row, key in zip(offered, keys, strict=True):
        if key not in taken:
            found.setdefault(identity(row), row)
    return list(found.values())


def _openings(rows: Sequence[Row]) -> list[str]:
    """For each row, a hash of its first turns: as few as tell its conversation from the others."""
    all_stages = [_stages(row) for row in rows]
    continued = {stage for stages in all_stages for stage in stages[:-1]}
    finished = {stages[-1]: stages for stages in all_stages if stages[-1] not in continued}
    branches = Counter(stage for stages in finished.values() for stage in stages)
    return [next((stage for stage in stages if branches[stage] <= MOST_BRANCHES), stages[-1]) for stages in all_stages]


def _stages(row: Row) -> list[str]:
    """A hash of the conversation so far, at each of the user's turns."""
    questions = [turn.text for turn in row.earlier if turn.role == "user"]
    questions.append(next(iter(row.inputs.values()), ""))
    stages, so_far = [], ""
    for question in questions:
        so_far = digest([so_far, folded(question)])
        stages.append(so_far)
    return stages
