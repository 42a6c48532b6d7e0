"""Run a program in pydantic-monty, a portable interpreter for part of Python."""

import ast
import builtins
import collections
import re
import sys
import warnings

import pydantic_monty

from mapro_core.execution.sandbox.program import (
    MEMORY_BYTES,
    OUTPUT_BYTES,
    PACKAGES,
    WALL_TIME_FACTOR,
    Outcome,
    Program,
)

DEEP_RECURSION = 1_000_000  # For a program that raises the limit. It is 1,000 otherwise, as in full Python.

# Monty has no standard streams and no exit, so the usual ways to reach them are pointed at these.
_STREAMS = """
class _Stdin:
    def __init__(self, lines):
        self.lines = lines
        self.place = 0
    def readline(self):
        self.place += 1
        return self.lines[self.place - 1] if self.place <= len(self.lines) else self.lines[-1][:0]
    def readlines(self):
        rest = [line for line in self.lines[self.place:] if line]
        self.place = len(self.lines)
        return rest
    def read(self):
        return self.lines[-1][:0].join(self.readlines())
    def __iter__(self):
        return iter(self.readlines())
_stdin = _Stdin(_given.splitlines(True) + [""])
_stdin.buffer = _Stdin([line.encode() for line in _stdin.lines])
def input(prompt=""):
    print(prompt, end="")
    line = _stdin.readline()
    if not line:
        raise ValueError("EOF when reading a line")
    return line.removesuffix("\\n")
def exit(status=None):
    raise SystemExit(str(status or ""))
quit = exit
def _write(text):
    print(text, end="")
def _ignore(*arguments):
    pass
"""
_WRITES_FILES = re.compile(r"""["'][wax][bt+]*["']|\.write_(?:text|bytes)\b|\b(?:mkdir|makedirs|touch)\(""")
_SCRATCH = re.compile(r"'(?:/tmp)?/[^/]+'")  # Where bubblewrap would have let the program write.
_REPLACEMENTS = {
    r"\bsys\.stdin\b|\bopen\(0\)": "_stdin",
    r"\bsys\.stdout\.write\b": "_write",
    r"\bsys\.exit\b|\bos\._exit\b": "exit",
    r"\bsys\.(?:setrecursionlimit|stdout\.flush)\b": "_ignore",
}


def run(program: Program) -> Outcome:
    printed = pydantic_monty.CollectString(OUTPUT_BYTES)
    limits = pydantic_monty.ResourceLimits(max_feed_duration_secs=program.seconds, max_memory=MEMORY_BYTES)
    if any("setrecursionlimit" in part for part in program.parts):
        limits["max_recursion_depth"] = DEEP_RECURSION
    writes_files = any(map(_WRITES_FILES.search, program.parts))
    with (
        pydantic_monty.Monty(request_timeout=WALL_TIME_FACTOR * program.seconds) as pool,
        pool.checkout(limits=limits, os_policy={"sleep": "zero"}) as session,
    ):
        session.feed_run(_STREAMS, inputs={"_given": _encodable(program.stdin)})
        for part in program.parts:
            try:
                session.feed_run(f"{_redirected(part)}\nNone", print_callback=printed)
            except pydantic_monty.MontyCrashedError as crash:
                return Outcome("timeout" if crash.timed_out else "failed", printed.output, "a crash")
            except pydantic_monty.MontyError as error:
                return _outcome(error.exception(), part, printed.output, writes_files)
    return Outcome("finished", printed.output)


def _encodable(text: str) -> str:
    return text.encode("utf-8", "replace").decode("utf-8")


def _redirected(source: str) -> str:
    for pattern, replacement in _REPLACEMENTS.items():
        source = re.sub(pattern, replacement, source)
    return _encodable(source)


def _outcome(error: BaseException, source: str, printed: str, writes_files: bool) -> Outcome:
    if isinstance(error, TimeoutError):
        return Outcome("timeout", printed)
    if isinstance(error, SystemExit) and not str(error):
        return Outcome("exited", printed)
    message = f"{type(error).__name__}: {str(error)[:500]}"
    lacks_scratch_folder = writes_files and isinstance(error, PermissionError) and _SCRATCH.search(message)
    is_unsupported = lacks_scratch_folder or _is_shortcoming(error, source)
    return Outcome("unsupported" if is_unsupported else "failed", printed, message)


def _is_shortcoming(error: BaseException, source: str) -> bool:
    """Whether full Python would have got past this error."""
    message = str(error)
    names = re.findall(r"'([\w.]+)'", message) or [""]
    if "monty" in message.casefold():
        return True
    if isinstance(error, ImportError):
        module = names[-1].partition(".")[0]
        return module in sys.stdlib_module_names or module in PACKAGES
    if isinstance(error, NameError):
        return hasattr(builtins, names[0])
    if isinstance(error, AttributeError):
        return _has_attribute(owner_name=names[0], attribute=names[-1])
    if isinstance(error, TypeError):
        return message == "'list' object is not an iterator"  # Monty's generator expressions are lists.
    if isinstance(error, NotImplementedError):
        return "NotImplementedError" not in source
    return isinstance(error, SyntaxError) and _is_python(source)


def _has_attribute(owner_name: str, attribute: str) -> bool:
    """Whether full Python has it. A class of a module, such as re.Match, is taken to have any."""
    if "." in owner_name:
        module, _, _ = owner_name.rpartition(".")
        return module in sys.modules
    owner = vars(builtins).get(owner_name) or vars(collections).get(owner_name) or sys.modules.get(owner_name)
    return owner is not None and hasattr(owner, attribute)


def _is_python(source: str) -> bool:
    try:
        with warnings.catch_warnings(action="ignore"):
            ast.parse(source)
    except (SyntaxError, ValueError, RecursionError, MemoryError):
        return False
    return True
