"""Read a Markov or Bayesian network in the UAI competition's format, as rewards for `solve`."""

import math
import re
from itertools import islice
from pathlib import Path
from typing import NamedTuple

import numpy as np

from mapro_core.errors import InputError
from mapro_core.files import decode
from mapro_core.inference.passes import Array

SIZE_LIMIT = 20_000_000
"""The most bytes in a file. 200 agents with 20 candidates and 2,000 hand-offs take about 8 MB."""

VARIABLE_LIMIT = 10_000

VALUE_LIMIT = 2_000_000
"""The most values of all variables together. A variable with no factor costs memory and no bytes."""

_COMMENT = re.compile(r"#.*")


class Network(NamedTuple):
    """Variables are named by their number in the file, and `nodes` lists them in that order."""

    nodes: dict[int, Array]
    edges: dict[tuple[int, int], Array]


def read_uai(path: str | Path, encoding: str | None = None) -> Network:
    path = Path(path)
    try:
        with path.open("rb") as file:
            content = file.read(SIZE_LIMIT + 1)
        if len(content) > SIZE_LIMIT:
            raise InputError(f"{path} is larger than {SIZE_LIMIT // 10**6} MB. Solve it with toulbar2 directly.")
        return parse_uai(decode(content, str(path), encoding), str(path))
    except OSError as error:
        raise InputError(f"Cannot read {path}: {error.strerror}. Check the path.") from None


def parse_uai(text: str, source: str = "The network") -> Network:
    """Factors over the same variables are multiplied. A `#` starts a comment."""
    words = _Words(text, source)
    if words.next("the word MARKOV or BAYES").upper() not in ("MARKOV", "BAYES"):
        raise words.fault("the word MARKOV or BAYES")
    count = words.whole("the number of variables", 1, VARIABLE_LIMIT)
    sizes = [words.whole(f"the number of values of variable {i}", 1) for i in range(count)]
    if sum(sizes) > VALUE_LIMIT:
        raise InputError(f"{source} has more than {VALUE_LIMIT:,} values in all. Solve it with toulbar2 directly.")
    scopes = [_scope(words, factor, count) for factor in range(words.whole("the number of factors", 0))]
    network = Network({i: np.ones(size) for i, size in enumerate(sizes)}, {})
    for factor, scope in enumerate(scopes):
        shape = [sizes[variable] for variable in scope]
        cells = math.prod(shape)
        words.whole(f"the number of entries of factor {factor}", cells, cells)
        table = np.array([words.entry(factor) for _ in range(cells)]).reshape(shape)
        try:
            _multiply(network, scope, table)
        except FloatingPointError:
            raise InputError(
                f"{words.place()}: factor {factor} times the earlier ones on its variables is out of a float's "
                "range. Scale the tables toward 1."
            ) from None
    if words.position < len(words.all):
        words.next("")
        raise words.fault("the end of the file", "Check the number of factors.")
    return network


def _scope(words: "_Words", factor: int, count: int) -> tuple[int, ...]:
    arity = words.whole(f"the number of variables of factor {factor}", 0)
    if arity > 2:
        raise InputError(
            f"{words.place()}: factor {factor} joins {arity} variables. Only factors of one or two are supported: "
            "rewrite it with an extra variable, or solve the file with toulbar2 directly."
        )
    scope = tuple(words.whole(f"a variable of factor {factor}", 0, count - 1) for _ in range(arity))
    if len(set(scope)) < arity:
        raise words.fault(f"a second, different variable of factor {factor}")
    return scope


def _multiply(network: Network, scope: tuple[int, ...], table: Array) -> None:
    with np.errstate(over="raise", under="raise"):
        match scope:
            case (a, b) if (a, b) in network.edges:
                network.edges[a, b] *= table
            case (a, b):
                network.edges[a, b] = table
            case (variable,):
                network.nodes[variable] *= table
            case _:  # A constant has no variable, and scales the score through any.
                network.nodes[0] *= table


class _Words:
    """The file's words in order. Lines are counted only when there is a fault to report."""

    def __init__(self, text: str, source: str) -> None:
        self.text = _COMMENT.sub("", "\n".join(text.splitlines()))
        self.source = source
        self.all = self.text.split()
        self.position = 0

    def next(self, wanted: str) -> str:
        if self.position == len(self.all):
            raise InputError(f"{self.source} ends where {wanted} should be. Check that the file is complete.")
        self.position += 1
        return self.all[self.position - 1]

    def whole(self, wanted: str, least: int, most: int = VALUE_LIMIT) -> int:
        word = self.next(wanted)
        if not (word.isascii() and word.isdigit() and len(word) < 20 and least <= int(word) <= most):
            raise self.fault(f"{wanted} ({least})" if least == most else f"{wanted} ({least} to {most:,})")
        return int(word)

    def entry(self, factor: int) -> float:
        word = self.next(f"an entry of factor {factor}")
        try:
            value = float(word)
        except ValueError:
            value = math.nan
        is_too_small = value == 0 and word.lower().partition("e")[0].strip("+-.0")  # as 1e-400 is
        if not 0 <= value < math.inf or is_too_small or "_" in word:
            raise self.fault(f"an entry of factor {factor}", "Write 0 or a number from 1e-308 to 1e308, such as 0.25.")
        return value

    def place(self) -> str:
        word = next(islice(re.finditer(r"\S+", self.text), self.position - 1, None))
        line = self.text.count("\n", 0, word.start()) + 1
        return f"{self.source}, line {line}"

    def fault(self, wanted: str, remedy: str = "Correct it, or a count before it.") -> InputError:
        return InputError(f"{self.place()}: expected {wanted}, found {self.all[self.position - 1][:40]!r}. {remedy}")
