"""A model client that keeps its replies in a file, so that a long trial on a slow model can be resumed."""

import json
import threading
from dataclasses import astuple
from pathlib import Path

from mapro_core.models.calls import Provider, Reply, Request


class Journal:
    def __init__(self, provider: Provider, path: Path) -> None:
        self.provider, self.path, self.lock = provider, path, threading.Lock()
        lines = path.read_text(encoding="utf-8").splitlines() if path.exists() else []
        self.replies = {key: Reply(*reply) for key, reply in map(json.loads, lines)}

    def ask(self, request: Request) -> Reply:
        if (key := repr(request)) not in self.replies:
            reply = self.provider.send(request)
            with self.lock, self.path.open("a", encoding="utf-8") as journal:
                if self.replies.setdefault(key, reply) is reply:
                    journal.write(json.dumps([key, astuple(reply)]) + "\n")
        return self.replies[key]
