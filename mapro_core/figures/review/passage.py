"""The part of a long prompt that a person edits on a card: the lines that the mutation changes."""

from dataclasses import dataclass

from mapro_core.figures.diff import shared_start


@dataclass(frozen=True)
class Passage:
    """The prompt is `above`, `text` and `below`, joined."""

    above: str
    text: str
    below: str

    def replaced(self, typed: str) -> str:
        """The whole prompt, with what was typed in place of the text."""
        return self.above + with_line_ends_of(self.above + self.text + self.below, typed) + self.below


def passage(parent: str, proposed: str, version: str) -> Passage:
    """Of a person's `version` of a proposed prompt. It is all of it, if that differs outside the proposed lines."""
    old, new = parent.splitlines(keepends=True), proposed.splitlines(keepends=True)
    first = min(shared_start(old, new), max(0, len(new) - 1))
    shared_end = shared_start(old[first:][::-1], new[first + 1 :][::-1])
    above, changed = "".join(new[:first]), "".join(new[first : len(new) - shared_end])
    below = proposed[len(above) + len(changed.rstrip("\r\n")) :]
    if not (version.startswith(above) and version[len(above) :].endswith(below)):
        return Passage("", version, "")
    return Passage(above, version[len(above) : len(version) - len(below)], below)


def with_line_ends_of(prompt: str, typed: str) -> str:
    """A browser's field ends its lines with a line feed alone, which would change every line of a Windows file."""
    return typed.replace("\n", "\r\n") if "\r\n" in prompt else typed
