"""When two rows are the same row, and when they are too close for one to be held out from the other."""

import re
import unicodedata
from collections import Counter, defaultdict
from collections.abc import Iterable, Sequence
from itertools import accumulate

from networkx.utils import UnionFind

from mapro_core.data.rows import Row, digest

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
    earlier = [folded(turn.text) for turn in row.earlier]
    return digest([*earlier, *sorted(map(folded, row.inputs.values()))])


def families(rows: Sequence[Row]) -> list[str]:
    """A key for each row, which it shares with its copies and with the rows cut from the same conversation."""
    identities = [identity(row) for row in rows]
    if not any(row.earlier or row.conversation for row in rows):
        return identities
    conversations: dict[str, set[str]] = defaultdict(set)
    for key, row, opening in zip(identities, rows, _openings(rows), strict=True):
        conversations[key].add(f"id {row.conversation}" if row.conversation else f"opening {opening}")
    related = UnionFind()
    for key, found in conversations.items():
        if len(found) <= MOST_BRANCHES:
            related.union(key, *found)
    return [related[key] for key in identities]


def unseen(rows: Iterable[Row], used: Iterable[Row]) -> list[Row]:
    """The rows that are held out from `used`, in their order and without repeats."""
    offered = list(rows)
    keys = families([*offered, *used])
    taken = set(keys[len(offered) :])
    found: dict[str, Row] = {}
    for row, key in zip(offered, keys, strict=False):
        if key not in taken:
            found.setdefault(identity(row), row)
    return list(found.values())


def _openings(rows: Sequence[Row]) -> list[str]:
    """For each row, a hash of its first turns: as few as tell its conversation from the others."""
    paths = [_path(row) for row in rows]
    continued = {step for path in paths for step in path[:-1]}
    whole = {path[-1]: path for path in paths if path[-1] not in continued}
    branches = Counter(step for path in whole.values() for step in path)
    return [next((step for step in path if branches[step] <= MOST_BRANCHES), path[-1]) for path in paths]


def _path(row: Row) -> list[str]:
    """A hash of the conversation so far, at each of the user's turns."""
    said = [*(turn.text for turn in row.earlier if turn.role == "user"), next(iter(row.inputs.values()), "")]
    return list(accumulate(said, lambda before, text: digest([before, folded(text)]), initial=""))[1:]
