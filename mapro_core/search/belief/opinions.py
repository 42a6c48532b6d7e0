"""The judge's opinion of each mutation and whole prompt, drawn from its scores for candidates."""

import numpy as np

from mapro_core.search.belief.constants import JUDGEMENT_NOISE
from mapro_core.search.history import History
from mapro_core.search.records import Estimate, HandoffJudgement, PoolJudgement, Scores
from mapro_core.search.reward_tables import Array
from mapro_core.search.steps import Scored

UNJUDGED = Estimate(0.0, 1.0)
IMAGINED_OPINION = 0.05  # the square of one more opinion, so that the typical size is never zero
LEAST_SCORE, MOST_SCORE = 0.02, 0.98  # 0 and 1 have no log-odds.


def in_force(history: History, candidate: int) -> tuple[int, ...]:
    """The mutations that the candidate's text still shows: not one that was added and deleted again."""
    parts = history.parts[candidate]
    removes = any(edit.old for mutation in parts[1:] if (edit := history.candidates[mutation].edit))
    if not removes:
        return parts
    showing = history.versions(history.roots[candidate]).in_force(parts)
    return tuple(mutation for mutation in parts if mutation in showing or history.candidates[mutation].is_move)


def updated_opinions(history: History, step: Scored) -> dict[int, Estimate]:
    """A candidate's score is the sum over what it holds, so each judged pool is one Kalman update of those."""
    opinions: dict[int, Estimate] = {}
    for judgement in step.judgements:
        scores = _overall(judgement, step.handoff_judgements)
        pool = [i for i, score in zip(judgement.pool, scores, strict=True) if not np.isnan(score)]
        if len(pool) < 2:
            continue
        parts = [{history.roots[i], *in_force(history, i)} for i in pool]
        edits = sorted(set.union(*parts) - set.intersection(*parts))
        holds = np.array([[edit in part for edit in edits] for part in parts], dtype=float)
        holds -= holds.mean(axis=0)
        prior = [history.opinions.get(edit, UNJUDGED) for edit in edits]
        mean, variance = np.array([p.mean for p in prior]), np.array([p.sd**2 for p in prior])
        gain = np.linalg.solve((holds * variance) @ holds.T + JUDGEMENT_NOISE * np.eye(len(pool)), holds * variance).T
        seen = scores[~np.isnan(scores)]
        mean += gain @ (seen - seen.mean() - holds @ mean)
        variance *= 1 - np.einsum("ij,ji->i", gain, holds)
        opinions.update(zip(edits, map(Estimate, mean.tolist(), np.sqrt(variance).tolist()), strict=True))
    return opinions


def typical_opinion(history: History) -> float:
    """The size of the judge's opinions, by which a timid judge and a bold one are made to count alike."""
    opinions = np.array([opinion.mean for opinion in history.opinions.values()])
    return float(np.sqrt((opinions @ opinions + IMAGINED_OPINION) / (opinions.size + 1)))


def log_odds(scores: Scores | tuple[Scores, ...]) -> Array:
    """Judges crowd their scores near the ends of the scale; log-odds spread them out. Unscored is NaN."""
    clipped = np.array(scores, dtype=float).clip(LEAST_SCORE, MOST_SCORE)
    return np.asarray(np.log(clipped / (1 - clipped)))


def centred(scores: Scores | tuple[Scores, ...]) -> Array:
    """Log-odds about their mean, with 0 for the unscored."""
    odds = log_odds(scores)
    scored = ~np.isnan(odds)
    return np.where(scored, odds - odds[scored].mean(), 0.0) if scored.any() else np.zeros(odds.shape)


def _overall(judgement: PoolJudgement, handoffs: tuple[HandoffJudgement, ...]) -> Array:
    """A candidate's own score, plus its mean on each of its hand-offs."""
    total, scored = centred(judgement.scores), ~np.isnan(log_odds(judgement.scores))
    for handoff in handoffs:
        if judgement.agent in (handoff.source, handoff.target):
            axis = 1 if judgement.agent == handoff.source else 0  # Each row is one of the sender's candidates.
            total += centred(handoff.scores).mean(axis=axis)
            scored |= ~np.isnan(log_odds(handoff.scores)).all(axis=axis)
    return np.where(scored, total, np.nan)
