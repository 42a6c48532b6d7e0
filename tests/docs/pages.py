"""The one reader of the manual's pages: their prose, their examples, and the commands in those."""

import re
import runpy
import shlex
from pathlib import Path
from typing import NamedTuple

ROOT = Path(__file__).parents[2]
PAGES = {page.stem: page for page in (ROOT / "README.md", *sorted(ROOT.glob("docs/*.md")))}

_FENCED = re.compile(r"^ *```(\w*)\n(.*?)^ *```", re.DOTALL | re.MULTILINE)
_FILE_NAME = re.compile(r"# ([\w-]+\.\w+)\n")


class Command(NamedTuple):
    """`target` is the file that its output is redirected to."""

    words: list[str]
    target: str | None


class Example(NamedTuple):
    language: str
    text: str

    @property
    def file_name(self):
        """An example that the reader is to save opens with its file's name, as a comment."""
        named = _FILE_NAME.match(self.text)
        return named[1] if named else None

    @property
    def commands(self):
        lines = self.text.replace("\\\n", "").splitlines()
        return [command(line) for line in lines if line.strip()]


def command(line):
    words = shlex.split(line, comments=True)
    return Command(words[:-2], words[-1]) if words[-2:-1] == [">"] else Command(words, None)


def examples(name, language=None):
    found = (Example(*parts) for parts in _FENCED.findall(PAGES[name].read_text(encoding="utf-8")))
    return [example for example in found if language in (None, example.language)]


def prose(path):
    return _FENCED.sub("", path.read_text(encoding="utf-8"))


def filled(words, run, model=("practice",)):
    """With a run's id for RUN, and with the words of `model` in place of a hosted model's name."""
    for word in words:
        if word.startswith("anthropic:"):
            yield from model
        else:
            yield run if word == "RUN" else word


def run_module(words, monkeypatch):
    """Do `python -m` with these words, in this process."""
    monkeypatch.setattr("sys.argv", words)
    runpy.run_path(str(ROOT.joinpath(*words[0].split(".")).with_suffix(".py")), run_name="__main__")
