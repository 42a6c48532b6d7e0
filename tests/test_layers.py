"""The two rules on imports that `lint-imports` cannot state."""

import ast
from graphlib import TopologicalSorter
from pathlib import Path

ROOT = Path(__file__).parent.parent
OPEN_TO_PAGES = ("mapro_core.runs.", "mapro_core.figures.", "mapro_core.errors.")


def imported(path):
    """Each import by its full name, wherever it stands. `from a import b` gives both `a` and `a.b`."""
    names = set()
    for node in ast.walk(ast.parse(path.read_text(encoding="utf-8"))):
        if isinstance(node, ast.Import):
            names.update(alias.name for alias in node.names)
        elif isinstance(node, ast.ImportFrom):
            names.update([node.module, *(f"{node.module}.{alias.name}" for alias in node.names)])
    return names


def test_the_router_reaches_the_backend_through_runs_and_figures():
    backend = [name for name in imported(ROOT / "app.py") if name.startswith("mapro_core.")]
    assert [name for name in backend if not f"{name}.".startswith(OPEN_TO_PAGES)] == []


def test_no_modules_of_runs_import_each_other_in_a_circle():
    files = (ROOT / "mapro_core" / "runs").rglob("*.py")
    imports = {".".join(path.relative_to(ROOT).with_suffix("").parts): imported(path) for path in files}
    order = list(TopologicalSorter(imports).static_order())  # A CycleError names the circle.
    assert order.index("mapro_core.runs.run") < order.index("mapro_core.runs.workspace")
