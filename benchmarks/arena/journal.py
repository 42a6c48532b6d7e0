"""Every answer that a model has given, in memory and optionally in a file that several processes share."""

import json
import threading
from dataclasses import asdict, replace
from pathlib import Path

from filelock import FileLock

from benchmarks.arena.calls import Answer, Call, body_from_call, call_from_body


class Journal:
    """The file has one JSON line a call. Where two processes answered the same call, the first line counts."""

    def __init__(self, path: Path | None = None) -> None:
        self._path = path
        self._answers: dict[Call, Answer] = {}
        self._bytes_read = 0
        self._reading = threading.Lock()
        if path:
            path.parent.mkdir(parents=True, exist_ok=True)
            path.touch()

    def get(self, call: Call) -> Answer | None:
        if self._path and call not in self._answers:
            self._read_new_lines(self._path)
        return self._answers.get(call)

    def add(self, call: Call, answer: Answer) -> Answer:
        """Returns the answer that counts."""
        if not self._path:
            return self._answers.setdefault(call, answer)
        line = json.dumps({"call": body_from_call(call), "answer": asdict(answer)})
        with FileLock(f"{self._path}.lock"), self._path.open("a", encoding="utf-8") as file:
            file.write(line + "\n")
        self._read_new_lines(self._path)
        return self._answers[call]

    def _read_new_lines(self, path: Path) -> None:
        with self._reading, path.open("rb") as file:
            file.seek(self._bytes_read)
            for line in file:
                if not line.endswith(b"\n"):
                    break  # Another process is still writing it.
                entry = json.loads(line)
                call = replace(call_from_body(entry["call"]), seed=entry["call"]["seed"])
                self._answers.setdefault(call, Answer(**entry["answer"]))
                self._bytes_read += len(line)
