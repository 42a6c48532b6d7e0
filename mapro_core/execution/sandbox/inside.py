"""The script that bubblewrap starts: it sets the limits, runs the parts, and reports how they ended.

It imports as little as it can, since it starts once for every test.
"""

import marshal
import os
import sys
from types import ModuleType

LONGEST_QUOTE = 500  # characters


def main(job_descriptor: int, report_descriptor: int) -> None:
    with os.fdopen(job_descriptor, "rb") as job:
        parts, folders, limits = marshal.load(job)
    if sys.platform == "linux":
        import resource

        for name, limit in limits.items():
            resource.setrlimit(getattr(resource, name), (limit, limit))
    sys.path += folders
    del sys.argv[1:]
    program = sys.modules["__main__"] = ModuleType("__main__")
    vars(program).update(exit=sys.exit, quit=sys.exit)
    report = os.fdopen(report_descriptor, "w", encoding="utf-8", errors="replace")
    try:
        for number, part in enumerate(parts):
            exec(compile(part, f"part {number}", "exec"), vars(program))
        sys.stdout.flush()
    except Exception as error:
        report.write(f"failed\n{failing_line(error, parts)}\n{type(error).__name__}: {str(error)[:LONGEST_QUOTE]}")
    else:
        report.write("finished")
    report.flush()


def failing_line(error: Exception, parts: list[str]) -> str:
    """The innermost line of the last part involved: for a failed test, its assertion."""
    places = []
    trace = error.__traceback__
    while trace:
        if (source := trace.tb_frame.f_code.co_filename).startswith("part "):
            places.append((int(source.removeprefix("part ")), trace.tb_lineno))
        trace = trace.tb_next
    if not places:
        return ""
    part, line = max(reversed(places), key=lambda place: place[0])
    return "".join(parts[part].split("\n")[line - 1 : line]).strip()[:LONGEST_QUOTE]


if __name__ == "__main__":
    main(int(sys.argv[1]), int(sys.argv[2]))
