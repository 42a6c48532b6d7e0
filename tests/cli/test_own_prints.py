import json
from pathlib import Path

from typer.testing import CliRunner

from mapro_core.cli.main import app

METRIC = """
print("loading")


def grade(output, target):
    print("grading")
    return 1
"""


def test_what_own_code_prints_stays_out_of_the_result(moods):
    Path("noisy.py").write_text(METRIC, encoding="utf-8")
    result = CliRunner().invoke(app, ["evaluate", *moods, "--metric", "noisy.py:grade", "--rows", "2", "--json"])
    assert json.loads(result.stdout)["score"] == 1
    assert "loading" in result.stderr and "grading" in result.stderr
