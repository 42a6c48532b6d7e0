import random
from collections import Counter

import pytest
from hypothesis import given
from hypothesis import strategies as st

from mapro_core.data.rows import make_row
from mapro_core.data.splits import split
from mapro_core.errors import InputError


def labelled(**counts):
    return [make_row({"text": f"{label} {n}"}, label) for label, count in counts.items() for n in range(count)]


def parts(splits):
    return splits.train, splits.validation, splits.test


@given(st.lists(st.integers(4, 40), min_size=3, max_size=6), st.integers())
def test_splits_are_disjoint_balanced_and_blind_to_the_order_of_rows(counts, seed):
    rows = labelled(**{f"label{place}": count for place, count in enumerate(counts)})
    splits = split(rows)
    assert split(random.Random(seed).sample(rows, len(rows))) == splits
    assert sorted(row.id for part in parts(splits) for row in part) == sorted(row.id for row in rows)
    for part, share in zip(parts(splits), (0.5, 0.25, 0.25), strict=True):
        assert abs(len(part) - share * len(rows)) <= 1
        found = Counter(row.target for row in part)
        assert all(abs(found[f"label{place}"] - share * count) <= 1 for place, count in enumerate(counts))


def test_any_prefix_is_balanced():
    train = split(labelled(common=300, rare=100)).train
    for size in range(1, len(train)):
        assert abs(sum(row.target == "rare" for row in train[:size]) - size / 4) <= 1


def test_duplicates_stay_together_and_come_last():
    rows = labelled(yes=20, no=20)
    copies = [make_row({"text": f" {row.inputs['text'].upper()}"}, row.target) for row in rows]
    for part in parts(split(rows + copies)):
        texts = [row.inputs["text"].strip().lower() for row in part]
        assert set(Counter(texts).values()) == {2}
        assert len(set(texts[: len(texts) // 2])) == len(texts) // 2


def test_adding_rows_moves_few_test_rows_into_training():
    before, after = split(labelled(yes=100, no=100)), split(labelled(yes=110, no=110))
    assert not {row.id for row in before.test} & {row.id for row in after.train}


def test_a_test_file_is_kept_whole_and_out_of_training():
    rows = labelled(yes=20, no=20)
    splits = split(rows, test_rows=rows[:10])
    assert {row.id for row in splits.test} == {row.id for row in rows[:10]}
    assert (len(splits.train), len(splits.validation)) == (20, 10)


def test_the_test_share_may_be_zero():
    assert [len(part) for part in parts(split(labelled(yes=10, no=10), (75, 25, 0)))] == [15, 5, 0]


@pytest.mark.parametrize("shares", [(50, 50), (0, 50, 50), (50, 25, -1), (50, float("nan"), 25)])
def test_bad_shares_are_refused(shares):
    with pytest.raises(InputError, match="50,25,25"):
        split(labelled(yes=20), shares)


def test_too_few_rows_are_refused_with_a_number_that_would_do():
    with pytest.raises(InputError, match="at least 8"):
        split(labelled(yes=3) * 10)
    assert split(labelled(yes=8)).test
