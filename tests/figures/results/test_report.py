from html import escape

import pytest
from hypothesis import given
from hypothesis import strategies as st

from mapro_core.data.splits import split
from mapro_core.figures.costs import dollars
from mapro_core.figures.results.parts import lost_sentences
from mapro_core.figures.results.report import html_report
from mapro_core.models.ledger import Spend
from mapro_core.runs.results.report import report
from mapro_core.runs.samples import sample
from mapro_core.runs.setup import Model, Models, Setup
from mapro_core.runs.workspace import Workspace
from mapro_core.search.task import Options

CHAIN = sample("review-verdict")


def practice_run():
    setup = Setup(CHAIN.source, "label", Models(Model("practice")), Options(rounds=4), max_calls=700, concurrency=1)
    return Workspace().create(setup, split(CHAIN.rows), review="none")


def test_a_report_is_labelled_simulated_and_holds_rows_only_on_request():
    run = practice_run()
    run.work()
    found, plain, full = report(run), html_report(run), html_report(run, with_rows=True)
    assert "(simulated)</h1>" in plain
    assert escape(found.verdict) in plain
    assert not [row for row in CHAIN.rows if escape(row.inputs["input"]) in plain]
    assert found.faults
    assert all(f"<td>{f.number}. {escape(f.text)}</td><td>{f.agent}</td>" in full for f in found.faults)
    assert not any(escape(fault.text) in plain for fault in found.faults)
    assert found.fixed
    assert all(escape(change.row.inputs["input"]) in full for change in found.fixed)


def test_a_run_that_has_not_started_has_a_report_that_claims_nothing():
    assert "No gain is claimed" in html_report(practice_run())


@given(st.permutations(["Be brief.", "Cite the source.", "Be brief.", "Never guess!"]), st.integers(0, 4))
def test_lost_sentences_are_those_deleted_or_replaced_and_not_those_moved(order, kept):
    after = " ".join([*reversed(order[:kept]), "Something new."])
    assert sorted(lost_sentences("\n".join(order), after)) == sorted(order[kept:])


def test_a_renumbered_item_is_not_lost():
    assert lost_sentences("1. Be fair.\n2. Be brief.", "1. Be firm.\n2. Be fair.\n3. Be brief.") == []


@pytest.mark.parametrize(
    ("spend", "shown"),
    [
        (Spend(3, unpriced=3), "unpriced"),
        (Spend(3, cost=1.5, unpriced=1), "over $1.50"),
        (Spend(3, cost=0.004), "$0.0040"),
    ],
)
def test_an_unknown_price_is_never_shown_as_nothing_spent(spend, shown):
    assert dollars(spend) == shown
