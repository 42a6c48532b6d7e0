"""Run a program with this Python inside bubblewrap, on Linux."""

import marshal
import math
import shutil
import subprocess
import sys
import sysconfig
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager
from functools import cache
from importlib.util import find_spec
from pathlib import Path
from typing import IO

from mapro_core.execution.sandbox.program import (
    MEMORY_BYTES,
    OUTPUT_BYTES,
    PACKAGES,
    WALL_TIME_FACTOR,
    Outcome,
    Program,
)
from mapro_core.execution.sandbox.seccomp import call_filter

_ENVIRONMENT = {"PYTHONHASHSEED": "0", "PYTHONUTF8": "1", "OPENBLAS_NUM_THREADS": "1", "OMP_NUM_THREADS": "1"}
_KILLED = 128 + 9  # the exit status after SIGKILL, which the limit on processor time sends


@cache
def works() -> bool:
    """Being installed is not enough: many containers forbid the namespaces that it needs."""
    if sys.platform != "linux" or not shutil.which("bwrap") or not call_filter():
        return False
    return run(Program(("import math",))).status == "finished"


def run(program: Program) -> Outcome:
    limits = {
        "RLIMIT_CPU": math.ceil(program.seconds),
        "RLIMIT_AS": MEMORY_BYTES,
        "RLIMIT_FSIZE": OUTPUT_BYTES,
        "RLIMIT_NOFILE": 32,
        "RLIMIT_CORE": 0,
    }
    folders = sorted({str(folder.parent) for folder in _package_folders()})
    with (
        _file(marshal.dumps((list(program.parts), folders, limits))) as job,
        _file(call_filter() or b"") as calls,
        _file(program.stdin.encode("utf-8", "replace")) as stdin,
        _file() as stdout,
        _file() as report,
    ):
        sandbox = ["bwrap", *_isolation(), "--seccomp", str(calls.fileno())]
        python = [str(Path(sys.executable).resolve()), "-S", "-B", "-P", "/inside.py"]
        try:
            status = subprocess.run(
                [*sandbox, *python, str(job.fileno()), str(report.fileno())],
                stdin=stdin,
                stdout=stdout,
                stderr=subprocess.DEVNULL,
                pass_fds=(job.fileno(), calls.fileno(), report.fileno()),
                timeout=WALL_TIME_FACTOR * program.seconds,
                start_new_session=True,
            ).returncode
        except subprocess.TimeoutExpired:
            status = _KILLED
        return _outcome(status, _text(report), _text(stdout))


def _outcome(status: int, report: str, printed: str) -> Outcome:
    """`report` is what `inside.py` wrote: how the program ended, and for a failure its line and the error."""
    ending, _, details = report.partition("\n")
    line, _, error = details.partition("\n")
    if status == _KILLED:
        return Outcome("timeout", printed)
    if ending == "failed":
        return Outcome("failed", printed, error, line)
    if status:
        return Outcome("failed", printed, f"exit status {status}")
    return Outcome("finished" if ending == "finished" else "exited", printed)


@cache
def _isolation() -> list[str]:
    """Nothing is visible but Python, its libraries and an empty /tmp."""
    readable = [
        *("/usr/lib", "/usr/lib64", "/usr/local/lib", "/lib", "/lib64", "/etc/ld.so.cache", "/etc/alternatives"),
        Path(sys.base_prefix, "lib"),
        sysconfig.get_path("stdlib"),
        Path(sys.executable).resolve(),
        *_package_folders(),
    ]
    return [
        *("--unshare-all", "--die-with-parent", "--cap-drop", "ALL", "--clearenv"),
        *(word for name, value in _ENVIRONMENT.items() for word in ("--setenv", name, value)),
        *("--size", str(OUTPUT_BYTES), "--tmpfs", "/tmp", "--chdir", "/tmp"),
        *(word for path in readable for word in ("--ro-bind-try", str(path), str(path))),
        *("--ro-bind", str(Path(__file__).with_name("inside.py")), "/inside.py"),
        *("--dev", "/dev", "--remount-ro", "/dev", "--remount-ro", "/"),
    ]


@cache
def _package_folders() -> list[Path]:
    found = [Path(spec.origin).parent for name in PACKAGES if (spec := find_spec(name)) and spec.origin]
    return [*found, *(folder.with_suffix(".libs") for folder in found)]


@contextmanager
def _file(content: bytes = b"") -> Iterator[IO[bytes]]:
    """Files rather than pipes: the limit on file size then caps the output, and nothing can block."""
    with tempfile.TemporaryFile() as file:
        file.write(content)
        file.seek(0)
        yield file


def _text(file: IO[bytes]) -> str:
    file.seek(0)
    return file.read(OUTPUT_BYTES).decode("utf-8", "replace")
