import contextlib
import math

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from mapro_core.errors import InputError
from mapro_core.inference import uai
from mapro_core.inference.solve import solve
from mapro_core.inference.uai import parse_uai, read_uai
from tests.inference.networks import best_product, networks

SAMPLE = "MARKOV\n2\n2 3\n2\n1 0\n2 1 0\n\n2\n0.5 0.25\n\n6\n1 2\n3 8\n5 0\n"


def as_uai(nodes, edges):
    number = {name: i for i, name in enumerate(nodes)}
    scopes = [f"1 {number[name]}" for name in nodes] + [f"2 {number[a]} {number[b]}" for a, b in edges]
    tables = [f"{t.size} {' '.join(map(repr, t.ravel().tolist()))}" for t in (*nodes.values(), *edges.values())]
    return "\n".join(map(str, ["MARKOV", len(nodes), *map(len, nodes.values()), len(scopes), *scopes, *tables]))


@given(networks())
def test_a_written_network_is_read_back_with_the_same_best_score(network):
    assert math.exp(solve(*parse_uai(as_uai(*network))).log_score) == pytest.approx(
        best_product(*network), abs=0, rel=1e-9
    )


@pytest.mark.parametrize(
    "text",
    [
        SAMPLE,
        "\ufeff" + SAMPLE.replace("\n", "\r\n"),
        "# A comment\r" + SAMPLE.replace("\n", " # another\r"),
        SAMPLE.replace("\n", "\t").lower(),
        SAMPLE.replace("MARKOV", "BAYES").replace("0.25", "2.5E-1").replace("5 0\n", "5 0.0e+00"),
    ],
)
def test_the_last_variable_of_a_scope_runs_fastest_however_the_file_was_saved(tmp_path, text):
    (path := tmp_path / "network.uai").write_bytes(text.encode("utf-8"))
    found = solve(*read_uai(path))
    assert found.assignment == {0: 0, 1: 2}
    assert found.log_score == pytest.approx(math.log(0.5 * 5))


def test_repeated_and_constant_factors_multiply():
    nodes, edges = parse_uai("MARKOV 2 1 2  5  0  1 1  1 1  2 0 1  2 0 1   1 3  2 1 2  2 5 7  2 2 3  2 4 5")
    assert [table.tolist() for table in (*nodes.values(), *edges.values())] == [[3], [5, 14], [[8, 15]]]


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("", "ends where the word MARKOV"),
        ("2\n2 3", "line 1: expected the word MARKOV"),
        (SAMPLE[:-4], "ends where an entry of factor 1"),
        (SAMPLE + "7", "line 15: expected the end of the file"),
        (SAMPLE.replace("2 3", "2 0"), "line 3: expected the number of values of variable 1"),
        (SAMPLE.replace("2 1 0", "2 1 2"), r"line 6: expected a variable of factor 1 \(0 to 1\)"),
        (SAMPLE.replace("2 1 0", "2 1 1"), "different variable"),
        (SAMPLE.replace("2 1 0", "3 1 0 1"), "factor 1 joins 3 variables"),
        (SAMPLE.replace("\n6\n", "\n5\n"), r"line 11: expected the number of entries of factor 1 \(6\)"),
        *(
            (SAMPLE.replace("0.25", bad), f"line 9: .* found '{bad}'")
            for bad in ("-1", "nan", "0,25", "1e999", "1e-999")
        ),
        ("MARKOV 1 1 2 1 0 1 0 1 1e-200 1 1e-200", "out of a float's range"),
        ("MARKOV 3 2000000 2000000 2000000 0", "more than 2,000,000 values"),
        ("MARKOV " + "9" * 5000, "expected the number of variables"),
    ],
)
def test_a_fault_is_named_with_its_place(text, message):
    with pytest.raises(InputError, match=message):
        parse_uai(text)


def test_a_missing_packed_or_oversized_file_is_refused(tmp_path, monkeypatch):
    path = tmp_path / "network.uai"
    with pytest.raises(InputError, match="Cannot read"):
        read_uai(path)
    path.write_bytes(b"\x1f\x8b\x08\x00")
    with pytest.raises(InputError, match="not UTF-8"):
        read_uai(path)
    monkeypatch.setattr(uai, "SIZE_LIMIT", 3)
    with pytest.raises(InputError, match="larger than"):
        read_uai(path)


@settings(max_examples=200)
@given(st.dictionaries(st.integers(0, 19), st.text("0123.-e #\n", max_size=3) | st.text(max_size=3), max_size=2))
def test_a_damaged_file_is_refused_or_solved_and_never_crashes(damage):
    text = " ".join(damage.get(i, word) for i, word in enumerate(SAMPLE.split()))
    network = None
    with contextlib.suppress(InputError):
        network = parse_uai(text)
    assert network is None or math.exp(solve(*network).log_score) == pytest.approx(best_product(*network))
