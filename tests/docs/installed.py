"""Follow the tutorial with an installed copy, outside the checkout: python -m tests.docs.installed VENV"""

import json
import os
import shutil
import subprocess
import sys
import tempfile
from pathlib import Path

from playwright.sync_api import expect, sync_playwright

from tests.browser.driving import AppServer, launch, press, settle, watched_context
from tests.docs.pages import examples, filled


class Installed:
    def __init__(self, environment, folder):
        self.command = environment / "bin" / "mapro"
        self.folder = folder
        self.home = folder / "home"

    def __call__(self, *words):
        variables = os.environ | {"MAPRO_HOME": str(self.home)}
        done = subprocess.run([self.command, *words], cwd=self.folder, env=variables, capture_output=True, check=False)
        assert done.returncode == 0, f"mapro {' '.join(words)}\n{done.stderr.decode()}"
        return done.stdout


def follow_tutorial(environment, folder):
    mapro = Installed(environment, folder)
    [sample] = (each for each in json.loads(mapro("samples", "--json"))["samples"] if each["name"] == "review-verdict")
    assert Path(sample["data"]).is_relative_to(environment), "This is the checkout, and no installed copy."
    shutil.copy(sample["data"], folder / "reviews.csv")
    [pipeline] = examples("tutorial", "yaml")
    (folder / pipeline.file_name).write_text(pipeline.text, encoding="utf-8")

    run = None
    for words, _ in (command for example in examples("tutorial", "sh") for command in example.commands):
        mapro(*filled(words[1:], run))
        if "--review" in words:
            [run] = (each["run"] for each in json.loads(mapro("runs", "--json"))["runs"])
            accept_all_in_the_app(mapro, run)

    test = json.loads(mapro("report", run, "--json"))["test"]
    assert test["after"] > test["before"], test
    assert (folder / "best" / pipeline.file_name).read_text(encoding="utf-8") != pipeline.text


def accept_all_in_the_app(mapro, run):
    app = AppServer(mapro.home, (mapro.command, "--no-browser", "--port")).start()
    faults = []
    try:
        with sync_playwright() as playwright:
            page = watched_context(launch(playwright), faults).new_page()
            page.goto(app.url("review", run=run))
            settle(page)
            press(page, "Accept all")
            expect(page.get_by_role("button", name="Undo last").filter(visible=True)).to_be_enabled(timeout=30_000)
    finally:
        app.stop()
    assert not faults, faults


if __name__ == "__main__":
    os.environ.pop("PYTHONPATH", None)
    with tempfile.TemporaryDirectory() as scratch:
        follow_tutorial(Path(sys.argv[1]).resolve(), Path(scratch))
    print("The installed copy ran the tutorial.")
