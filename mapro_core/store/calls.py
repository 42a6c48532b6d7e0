"""The reply cache, and the ledger of a run's calls."""

import json

from mapro_core.models.calls import Reply, Role, ToolCall
from mapro_core.models.ledger import Spend, attempt
from mapro_core.store.database import Database
from mapro_core.store.long_texts import packed, unpacked


class StoredCache:
    """A `Cache` shared by everything in the workspace."""

    def __init__(self, database: Database) -> None:
        self._database = database

    def get(self, key: str) -> Reply | None:
        found = self._database.query("SELECT body FROM replies WHERE key = ?", (key,))
        return _reply(found[0][0]) if found else None

    def put(self, key: str, reply: Reply) -> Reply:
        body = packed(json.dumps(reply, default=vars))
        if self._database.query("INSERT OR IGNORE INTO replies VALUES (?, ?) RETURNING key", (key, body)):
            return reply
        return self.get(key) or reply

    def drop(self, key: str) -> None:
        self._database.query("DELETE FROM replies WHERE key = ?", (key,))


def _reply(body: str | bytes) -> Reply:
    stored = json.loads(unpacked(body))
    tool_calls = tuple(ToolCall(**call) for call in stored.pop("tool_calls", ()))
    return Reply(**stored, tool_calls=tool_calls)


class StoredLedger:
    """The `Ledger` of one run."""

    def __init__(self, database: Database, run: str) -> None:
        self._database = database
        self._run = run

    def use(self, key: str) -> None:
        self._database.query("INSERT OR IGNORE INTO uses (run, key) VALUES (?, ?)", (self._run, key))

    def used(self) -> int:
        return int(self._database.query("SELECT count(*) FROM uses WHERE run = ?", (self._run,))[0][0])

    def first_used(self, count: int) -> set[str]:
        """The keys of the first so many distinct requests."""
        found = self._database.query("SELECT key FROM uses WHERE run = ? ORDER BY id LIMIT ?", (self._run, count))
        return {key for (key,) in found}

    def enter(self, role: Role, cost: float | None) -> int:
        [(entry,)] = self._database.query(
            "INSERT INTO ledger (run, role, cost) VALUES (?, ?, ?) RETURNING id", (self._run, role, cost)
        )
        return int(entry)

    def settle(self, entry: int, cost: float | None, reply: Reply | None) -> bool:
        spent = attempt(cost, reply)
        found = self._database.query(
            "UPDATE ledger SET cost = ?, answered = ?, input_tokens = ?, output_tokens = ? WHERE id = ? RETURNING id",
            (cost, spent.answered, spent.input_tokens, spent.output_tokens, entry),
        )
        return bool(found)

    def strike(self, entry: int) -> None:
        self._database.query("DELETE FROM ledger WHERE id = ?", (entry,))

    def by_role(self) -> dict[Role, Spend]:
        found = self._database.query(
            "SELECT role, count(*), sum(answered), sum(input_tokens), sum(output_tokens), total(cost), "
            "count(*) - count(cost) FROM ledger WHERE run = ? GROUP BY role",
            (self._run,),
        )
        return {role: Spend(*sums) for role, *sums in found}
