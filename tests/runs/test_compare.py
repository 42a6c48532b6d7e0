"""Methods are ranked on the same rows."""

import mapro_core


def test_runs_that_could_pay_for_different_test_rows_are_scored_on_those_that_all_have(tmp_path):
    sample = mapro_core.sample("review-verdict")
    settings = {"methods": ["mapro", "paper"], "seeds": 1, "max_calls": 660, "home": tmp_path}
    found = mapro_core.compare(sample.source, sample.rows, "label", "practice", **settings)
    tested = {history.test.rows for history in found.histories.values()}
    assert len(tested) == 2 and len({standing.before for standing in found.standings}) == 1
    assert f"Scores are on the {min(tested)} test rows that every run could pay for." in found.notes
