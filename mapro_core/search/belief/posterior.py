"""What the rollouts say about every term, about the size of effects, and about how far to trust the judge.

    score = level + scale * sum over the set's terms of (drift + trust * judged + effect) + row noise

Given a scale and a trust the model is Gaussian, so the posterior is an exact mixture over a small grid of both.
"""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple, ParamSpec, TypeVar, cast

import numpy as np
from scipy.linalg import cho_solve, cholesky, solve_triangular
from scipy.sparse import csr_array
from scipy.special import ndtr
from threadpoolctl import ThreadpoolController

from mapro_core.search.belief.design import Design
from mapro_core.search.history import History
from mapro_core.search.records import Estimate, Pools, PromptSet, Trial
from mapro_core.search.selection import Array
from mapro_core.search.task import Task

SCALES = np.array([0.012, 0.025, 0.055, 0.12])
SHARED_SCALE = 0.13  # the likeliest scale is this over the number of agents, since each has its share of the score
TRUSTS, TRUST_PRIOR = np.array([-0.2, 0.0, 0.2, 0.45, 0.8]), np.array([0.03, 0.1, 0.17, 0.35, 0.35])
BLIND = 1  # the index of no trust at all: the fit that is shown as "measured"
LEVEL_SD, WIDE = 0.3, 0.25
ROW_SHARE, LIKENESS = 0.2, 0.85  # two sets share this much of a row's noise at least, and lose the rest edit by edit
WINDOW, OLDEST = 480, 80  # the fit keeps the first and the latest rollouts, so a round costs the same all run long

_BLAS = ThreadpoolController()
Params = ParamSpec("Params")
Value = TypeVar("Value")


def _on_one_thread(work: Callable[Params, Value]) -> Callable[Params, Value]:
    """On matrices this small, BLAS's threads only wait on each other: up to ten times slower on a busy machine."""
    return cast(Callable[Params, Value], _BLAS.wrap(limits=1)(work))


class Result(NamedTuple):
    prompts: PromptSet
    row: str
    score: float


def results_of(trials: Sequence[Trial]) -> list[Result]:
    scored = ((t, t.rollout.score) for t in trials if t.split == "train")
    return [Result(trial.prompts, trial.rollout.row, score) for trial, score in scored if score is not None]


@dataclass(frozen=True)
class Gain:
    estimate: Estimate
    probability: float


class Belief:
    """The posterior, for the candidates of `pools`, and the sets of `results` and `asked`."""

    @_on_one_thread
    def __init__(
        self,
        task: Task,
        history: History,
        results: Sequence[Result],
        pools: Pools,
        asked: Sequence[PromptSet] = (),
    ) -> None:
        if len(results) > WINDOW:
            results = [*results[:OLDEST], *results[OLDEST - WINDOW :]]
        results = results or [Result(history.start, "", 0.5)]  # one result alone says nothing about any effect
        sets, scores = [r.prompts for r in results], np.array([r.score for r in results])
        self.design = design = Design(task, history, [*sets, *asked], pools)
        self.rollouts, self.scores = len(results), scores
        terms = design.of_sets(sets)
        self.features = terms @ design.loadings
        self.variance = float((np.var(scores) * len(scores) + 0.2 * 4) / (len(scores) + 4))
        self.signal, self.noise = self._covariances([r.row for r in results])
        self.factors = [
            cholesky(s * s * self.signal + self.noise + LEVEL_SD**2, lower=True, check_finite=False) for s in SCALES
        ]
        unexplained, drift, judged = scores - 0.5, terms @ design.drift, terms @ design.judged
        evidence, self.solved = [], []
        for scale, factor in zip(SCALES, self.factors, strict=True):
            residuals = unexplained[:, None] - scale * (drift[:, None] + judged[:, None] * TRUSTS)
            self.solved.append(cho_solve((factor, True), residuals, check_finite=False))
            evidence.append(-0.5 * (residuals * self.solved[-1]).sum(axis=0) - np.log(factor.diagonal()).sum())
        scale_prior = 0.1 + np.exp(-0.5 * np.log(SCALES * len(history.start) / SHARED_SCALE) ** 2)
        weights = np.exp(np.array(evidence) - np.max(evidence)) * np.outer(scale_prior, TRUST_PRIOR)
        self.weights: Array = weights / weights.sum()

    def _covariances(self, rows: list[str]) -> tuple[Array, Array]:
        """Of the rollouts' signal at scale 1, and of their noise: an earlier result on a row is a free baseline."""
        split = self.design.edit_columns
        nodes, pairs = self.features[:, :split].toarray(), self.features[:, split:]
        shared = nodes[:, 1:] @ nodes[:, 1:].T
        signal = shared + np.outer(nodes[:, 0], nodes[:, 0]) + (pairs @ pairs.T).toarray()
        number = np.unique(rows, return_inverse=True)[1]
        first, second = np.nonzero(number[:, None] == number)
        distance = np.abs(shared[first, first] + shared[second, second] - 2 * shared[first, second])
        noise = 0.05 * np.eye(len(rows))  # two sets never agree on a row for certain
        noise[first, second] += 0.95 * (
            ROW_SHARE + (1 - ROW_SHARE) * LIKENESS ** np.minimum(distance, 2.5 * np.sqrt(distance))
        )
        return signal, self.variance * noise

    @cached_property
    def means(self) -> Array:
        """Each term's expected effect, by scale and trust."""
        design = self.design
        prior = design.drift + TRUSTS[:, None] * design.judged
        learned = design.loadings @ (self.features.T @ np.hstack(self.solved))
        scales = SCALES[:, None, None]
        return np.asarray(scales * prior + scales**2 * learned.T.reshape(len(SCALES), len(TRUSTS), -1))

    def expected(self, measured: bool = False) -> Array:
        return np.asarray(np.tensordot(self._mixture(measured), self.means, 2))

    @_on_one_thread
    def draws(self, rng: np.random.Generator, count: int, measured: bool = False) -> Array:
        """Thompson draws of every term, a row each, by Matheron's rule: a prior draw, corrected by the data."""
        scale, trust = np.divmod(rng.choice(self.weights.size, count, p=self._mixture(measured).ravel()), len(TRUSTS))
        hidden = rng.standard_normal((self.features.shape[1], count))
        noise = self._noise_factor @ rng.standard_normal((self.rollouts, count)) + LEVEL_SD * rng.standard_normal(count)
        imagined = SCALES[scale] * (self.features @ hidden) + noise
        for at in set(scale.tolist()):
            imagined[:, scale == at] = cho_solve((self.factors[at], True), imagined[:, scale == at], check_finite=False)
        hidden -= SCALES[scale] * (self.features.T @ imagined)
        return np.asarray(self.means[scale, trust] + (SCALES[scale] * (self.design.loadings @ hidden)).T)

    def gains(self, pairs: Sequence[tuple[PromptSet, PromptSet]]) -> list[Gain]:
        """For each (before, after), the gain and the probability that it is positive."""
        before, after = zip(*pairs, strict=True)
        means, variances = self._moments(self.design.of_sets(after) - self.design.of_sets(before))
        above = np.tensordot(self.weights, ndtr(means / np.sqrt(variances + 1e-12)), 2)
        return list(map(Gain, self._summary(means, variances), above.tolist()))

    def predicted(self, prompts: PromptSet) -> Estimate:
        means, variances = self._moments(self.design.of_sets([prompts]), LEVEL_SD**2)
        estimate = self._summary(0.5 + means, variances)[0]
        return Estimate(min(1.0, max(0.0, estimate.mean)), estimate.sd)

    @property
    def trust(self) -> Estimate:
        """As the correlation between the judge's opinion of an edit and its effect."""
        correlations = (TRUSTS / np.sqrt(1 + TRUSTS**2))[None, :, None]
        return self._summary(np.broadcast_to(correlations, (*self.weights.shape, 1)), np.zeros(1))[0]

    @_on_one_thread
    def measured_edits(self) -> dict[int, Estimate]:
        """What the rollouts alone say of each edit that they bear on, with its own prior divided out.

        The prior on the other edits is wide. If they were shrunk, their gains would land on whatever came with them.
        """
        design, seen = self.design, self.features[:, : self.design.edit_columns].toarray()
        factor = cholesky(WIDE**2 * self.signal + self.noise + LEVEL_SD**2, lower=True)
        means = WIDE * seen.T @ cho_solve((factor, True), self.scores - 0.5)
        learned = ((WIDE * solve_triangular(factor, seen, lower=True)) ** 2).sum(axis=0)
        effects = {}
        for edit, column in design.column_of.items():
            if (share := float(learned[column])) > 1e-3 and design.history.candidates[edit].edit:
                size = WIDE * design.sizes[edit]
                effects[edit] = Estimate(float(size * means[column] / share), size * (1 / share - 1) ** 0.5)
        return effects

    @cached_property
    def _noise_factor(self) -> Array:
        return np.asarray(cholesky(self.noise, lower=True, check_finite=False))

    def _mixture(self, measured: bool) -> Array:
        weights = self.weights * (np.arange(len(TRUSTS)) == BLIND) if measured else self.weights
        return np.asarray(weights / weights.sum()) if weights.sum() > 0 else self.weights

    @_on_one_thread
    def _moments(self, queries: csr_array, level: float = 0.0) -> tuple[Array, Array]:
        """The mean and variance of sums of terms, by scale and trust; with `level`, the level's variance, added in."""
        loads = (queries @ self.design.loadings).toarray()
        overlap, own = self.features @ loads.T, (loads * loads).sum(axis=1)
        means = self.means @ queries.toarray().T + level * np.array(self.solved).sum(axis=1)[:, :, None]
        variances = [
            s * s * own + level - (solve_triangular(factor, s * s * overlap + level, lower=True) ** 2).sum(axis=0)
            for s, factor in zip(SCALES, self.factors, strict=True)
        ]
        return means, np.maximum(np.array(variances), 0)[:, None, :]

    def _summary(self, means: Array, variances: Array) -> list[Estimate]:
        mean = np.tensordot(self.weights, means, 2)
        sd = np.sqrt(np.tensordot(self.weights, (means - mean) ** 2 + variances, 2))
        return list(map(Estimate, mean.tolist(), sd.tolist()))
