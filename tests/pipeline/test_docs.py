import json
import re
import shlex
import subprocess
import sys
from pathlib import Path

from mapro_core.pipeline.checks import check_inputs
from mapro_core.pipeline.formats.read import parse_pipeline

PAGE = (Path(__file__).parents[2] / "docs" / "pipelines.md").read_text(encoding="utf-8")


def test_the_example_file_and_command_work(tmp_path):
    blocks = dict(reversed(re.findall(r"```(\w+)\n(.*?)```", PAGE, re.DOTALL)))
    (tmp_path / "essay.yaml").write_text(blocks["yaml"], encoding="utf-8")
    command = [sys.executable, "-c", "from mapro_core.cli.main import main; main()", *shlex.split(blocks["sh"])[1:]]
    shown = json.loads(subprocess.check_output([*command, "--json"], cwd=tmp_path))
    assert shown["edges"] == [["writer", "critic"], ["critic", "writer"]]


def test_every_example_file_can_run():
    pipelines = [
        parse_pipeline({"p.yaml": text}).pipeline for text in re.findall(r"```yaml\n(.*?)```", PAGE, re.DOTALL)
    ]
    for pipeline in pipelines:
        check_inputs(pipeline, ["input"])
    assert [len(pipeline.routes) for pipeline in pipelines] == [0, 3, 2]
