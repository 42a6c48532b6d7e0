"""What a workspace keeps: its database, the stores over it, and this process's memory. It knows nothing of `Run`."""

import os
from pathlib import Path

from platformdirs import user_data_path

from mapro_core.runs.services.live import Memory
from mapro_core.store.database import Database
from mapro_core.store.decisions import DecisionStore
from mapro_core.store.leases import Leases
from mapro_core.store.opened_rows import OpenedRows
from mapro_core.store.runs import RunRecord, RunStore


class Storage:
    """The part of a `Workspace` that a run, an evaluation and the knowledge base need."""

    def __init__(self, home: str | Path | None = None) -> None:
        self.home = Path(home or os.environ.get("MAPRO_HOME") or user_data_path("mapro", appauthor=False)).expanduser()
        self.database = Database(self.home / "workspace.db")
        self.store = RunStore(self.database)
        self.decisions = DecisionStore(self.database)
        self.leases = Leases(self.database)
        self.opened_rows = OpenedRows(self.database)
        self.memory = Memory()

    def status_of(self, record: RunRecord) -> str:
        """Only the lease says "working", so that a worker that is killed leaves its run paused."""
        if record.status == "finished":
            return record.status
        if self.leases.held(record.id):
            return "working"
        return self.store.record(record.id).status  # Its worker may have ended since the record was read.

    def size(self) -> int:
        """The bytes on disk."""
        return self.database.size()
