import ast
import re
from pathlib import Path

import pytest

import mapro_core
from mapro_core.figures.fields import in_app

CORE = Path(mapro_core.__file__).parent
# No page calls these, and the sandbox's flags are another program's.
NOT_FOR_PAGES = (
    "cli/",
    "execution/sandbox/",
    "runs/api.py",
    "runs/setting_up/arguments.py",
    "runs/comparing/compare.py",
    "figures/results/check_files.py",
)
COMMAND_LINE = re.compile(r"(?<![\w-])(?<!var\()--[a-z][a-z-]*(?![a-z-]*:)|`mapro |\w:NAME|50,25,25")


def messages():
    """Each text of the core that is no docstring, with a word in place of whatever an f-string fills in."""
    for path in CORE.rglob("*.py"):
        name = path.relative_to(CORE).as_posix()
        if name.startswith(NOT_FOR_PAGES) or name == "figures/fields.py":
            continue
        nodes = list(ast.walk(ast.parse(path.read_text(encoding="utf-8"))))
        skipped = {id(node.value) for node in nodes if isinstance(node, ast.Expr)}
        skipped |= {id(part) for node in nodes if isinstance(node, ast.JoinedStr) for part in node.values}
        for node in nodes:
            if isinstance(node, ast.JoinedStr):
                yield name, "".join(part.value if isinstance(part, ast.Constant) else "7" for part in node.values)
            elif isinstance(node, ast.Constant) and isinstance(node.value, str) and id(node) not in skipped:
                yield name, node.value


def test_no_message_of_the_core_reaches_a_page_with_a_flag_or_a_command():
    flagged = [(name, text) for name, text in messages() if COMMAND_LINE.search(text)]
    assert len(flagged) > 10
    assert not [(name, in_app(text)) for name, text in flagged if COMMAND_LINE.search(in_app(text))]


@pytest.mark.parametrize(
    ("message", "shown"),
    [
        ("Name one with --target.", "Name one with the field “Right answer”."),
        ("It takes more (--max-cost 0.45).", "It takes more (0.45 in the field “Cap in dollars”)."),
        ("Pass --base-url http://a/v1, or not.", "Pass http://a/v1 in the field “Base URL”, or not."),
        ("What would do is 59 (--max-calls 59).", "What would do is 59, in the field “Cap in calls”."),
        ("No. --price is missing.", "No. The field “Dollars per million tokens” is missing."),
        ("The cell holds '--target', and ls --all.", "The cell holds '--target', and ls --all."),
    ],
)
def test_a_flag_becomes_its_field_and_keeps_its_value(message, shown):
    assert in_app(message) == shown
