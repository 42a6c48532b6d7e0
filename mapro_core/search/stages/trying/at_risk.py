"""The passing rows that a group of mutations is most likely to break."""

from collections.abc import Sequence

from mapro_core.search.context import Search
from mapro_core.search.likeness import interleaved, most_like, texts_of
from mapro_core.search.stages.trying.subjects import Scores, Subject, reaching

PASSING_ROWS, MOST_PASSING_ROWS = 8, 12
ROWS_PER_MUTATION = 2
TIDY_ROWS = 16  # Tidying may lose any rule.


def rows_at_risk(search: Search, group: Sequence[Subject], before: Scores) -> dict[str, Subject]:
    """The rows to try, each with the mutation most likely to break it. The least proven mutations choose first."""
    best = _best_rows(search, group, before)
    by_promise = sorted(group, key=lambda subject: subject.gain)
    rankings = ([(row, subject) for row in _by_risk(search, subject, best)] for subject in by_promise)
    chosen: dict[str, Subject] = {}
    for row, subject in interleaved(rankings):
        chosen.setdefault(row, subject)
    count = TIDY_ROWS if group[0].is_tidy else min(MOST_PASSING_ROWS, max(PASSING_ROWS, ROWS_PER_MUTATION * len(group)))
    return dict(list(chosen.items())[:count])


def _best_rows(search: Search, group: Sequence[Subject], before: Scores) -> list[str]:
    """Those with a full score. Where they are few, those with the highest partial scores join them."""
    tried = {row for subject in group for row in subject.rows}
    mutations = (mutation for subject in group for mutation in subject.mutations)
    others = reaching(search, mutations, (row for row in before if row not in tried and before[row] > 0))
    others.sort(key=lambda row: -before[row])
    perfect = [row for row in others if before[row] == 1]
    return others[: max(len(perfect), PASSING_ROWS)]


def _by_risk(search: Search, subject: Subject, rows: Sequence[str]) -> list[str]:
    """What earlier mutations fixed with the text that it changes, then rows like its own that have another answer."""
    history, train = search.history, search.task.train_rows
    choices = {row: train[row] for row in rows}
    built_on = (m for own in subject.mutations for m in sorted(history.versions(history.roots[own]).needs[own]))
    fixed_earlier = interleaved(history.evidence[m].fixed for m in built_on if m in history.evidence)
    rivals = search.task.clusters.rivals
    answers = [train[row].target for row in subject.rows]
    alike = most_like([texts_of(train, subject.rows)], choices, len(choices))
    alike.sort(key=lambda row: train[row].target in answers)
    ranked = (*fixed_earlier, *interleaved(rivals[row] for row in subject.rows), *alike)
    return [row for row in dict.fromkeys(ranked) if row in choices]
