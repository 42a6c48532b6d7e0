"""What the training rollouts say about every term, and about how far to trust the judge.

    score = level + sum over the set's terms of (effect on any row + effect on a row that it is aimed at) + row noise

Given a scale, a likeness of rollouts and a trust, the model is Gaussian, so the posterior is an exact mixture over a
small grid of the three. Trials crowd on the rows of faults, and the second effect keeps that from inflating the first.
"""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import cache, wraps
from importlib import import_module
from itertools import product
from typing import ParamSpec, TypeVar

import numpy as np
import scipy  # Its parts load on first use, which spares most commands a tenth of a second.
from threadpoolctl import ThreadpoolController

from mapro_core.search.belief import constants
from mapro_core.search.belief.constants import SCALES, TRUSTS
from mapro_core.search.belief.terms import Terms
from mapro_core.search.history import History
from mapro_core.search.records import Estimate, Pools, PromptSet, Trial
from mapro_core.search.reward_tables import Array
from mapro_core.search.task import Task

Params = ParamSpec("Params")
Value = TypeVar("Value")


def _on_one_thread(work: Callable[Params, Value]) -> Callable[Params, Value]:
    """On matrices this small, BLAS's threads only wait on each other: up to ten times slower on a busy machine."""

    @wraps(work)
    def limited(*args: Params.args, **kwargs: Params.kwargs) -> Value:
        with _blas().limit(limits=1):
            return work(*args, **kwargs)

    return limited


@cache
def _blas() -> ThreadpoolController:
    """It controls only the libraries that are loaded, and scipy brings a BLAS of its own."""
    import_module("scipy.linalg")
    return ThreadpoolController()


@dataclass(frozen=True)
class _Fit:
    """The model at one scale and likeness. `means` has a row for each trust: every term's effect, then the level."""

    spread: Array  # the prior's standard deviation of each hidden effect
    noise: Array
    factor: Array
    means: Array
    log_evidence: Array


@dataclass(frozen=True)
class View:
    """Each term's effect on the whole score, then the starting level: as `mean`, and as `draws` with a row each."""

    terms: Terms
    mean: Array
    draws: Array

    def gain(self, before: PromptSet, after: PromptSet) -> Estimate:
        return self._sum(self._weights(after) - self._weights(before), low=-1.0)

    def effect(self, mutation: int) -> Estimate:
        weights = np.zeros(len(self.mean))
        weights[self.terms.of_mutation(mutation)] = 1
        return self._sum(weights, low=-1.0)

    def predicted(self, prompts: PromptSet) -> Estimate:
        weights = self._weights(prompts)
        weights[-1] = 1
        return self._sum(weights, low=0.0)

    def _weights(self, prompts: PromptSet) -> Array:
        weights = np.zeros(len(self.mean))
        weights[self.terms.of_set(prompts)] = 1
        return weights

    def _sum(self, weights: Array, low: float) -> Estimate:
        return Estimate(float(np.clip(self.mean @ weights, low, 1.0)), min(1.0, float((self.draws @ weights).std())))


class Belief:
    """The posterior for the candidates of the pools and of the sets asked about, and for those that have been run."""

    @_on_one_thread
    def __init__(self, task: Task, history: History, pools: Pools, asked: Sequence[PromptSet] = ()) -> None:
        trials = _trials_to_fit(task, history)
        sets = dict.fromkeys([history.start, history.incumbent, *asked, *(trial.prompts for trial in trials)])
        self.terms = Terms(task, history, sets, pools)
        self.rollouts = len(trials)
        scores = np.array([trial.rollout.score for trial in trials], dtype=float)
        self.variance = _variance(scores)

        self._fits = self._fit_grid(trials, scores)
        self._log_weights = np.array([fit.log_evidence for fit in self._fits]) + np.log(constants.TRUST_PRIOR)

    def _fit_grid(self, trials: Sequence[Trial], scores: Array) -> list[_Fit]:
        """A fit for each likeness of rollouts and each scale."""
        terms = self.terms
        anywhere, aimed, self._reach = self._active(trials)
        self._share = np.array([term.share for term in terms.all])
        sizes = np.array([term.size for term in terms.all])
        # The hidden effects: each term's on any row, each term's on its aim, the mutator's, and the level.
        ones = np.ones((len(trials), 1))
        self._features = scipy.sparse.csr_array(
            scipy.sparse.hstack([anywhere, aimed, aimed.sum(axis=1)[:, None], ones])
        )
        count = len(terms.all)
        fixed_spread = np.array([*[constants.AIMED_SD] * count, constants.MUTATOR_SD, constants.LEVEL_SD])
        fixed_mean = np.array([*[0.0] * count, constants.AIMED_MEAN, constants.LEVEL_MEAN])
        leaning = np.array([[term.expected + trust * term.judged for term in terms.all] for trust in TRUSTS])

        general = _outer(anywhere @ scipy.sparse.diags_array(sizes) if count else anywhere)
        fixed = _outer(self._features[:, count:] @ scipy.sparse.diags_array(fixed_spread))
        fits = []
        for noise, scale in product(self._noises(trials, general), SCALES):
            spread = np.concatenate([scale * sizes, fixed_spread])
            priors = np.hstack([scale * leaning.reshape(len(TRUSTS), count), np.tile(fixed_mean, (len(TRUSTS), 1))])
            factor = scipy.linalg.cholesky(scale**2 * general + fixed + noise, lower=True, check_finite=False)
            residuals = scores[:, None] - self._features @ priors.T
            solved = scipy.linalg.cho_solve((factor, True), residuals, check_finite=False)
            evidence = -0.5 * (residuals * solved).sum(axis=0) - np.log(factor.diagonal()).sum()
            hidden = priors + spread**2 * (self._features.T @ solved).T
            fits.append(_Fit(spread, noise, factor, self._overall(hidden), evidence))
        return fits

    @_on_one_thread
    def view(self, rng: np.random.Generator, measured: bool = False, draws: int = constants.DRAWS) -> View:
        """With `measured`, the judge's opinions are left out. Draws are by Matheron's rule."""
        weights = self._weights(measured)
        mean = np.tensordot(weights, np.array([fit.means for fit in self._fits]), 2)
        fits, trusts = np.divmod(rng.choice(weights.size, draws, p=weights.ravel()), len(TRUSTS))
        drawn = np.zeros((draws, len(mean)))
        for at in sorted(set(fits.tolist())):
            fit, count = self._fits[at], int((fits == at).sum())
            hidden = fit.spread * rng.standard_normal((count, len(fit.spread)))
            noise_factor = scipy.linalg.cholesky(fit.noise, lower=True, check_finite=False)
            noise = noise_factor @ rng.standard_normal((self.rollouts, count))
            solved = scipy.linalg.cho_solve((fit.factor, True), self._features @ hidden.T + noise, check_finite=False)
            hidden -= fit.spread**2 * (self._features.T @ solved).T
            drawn[fits == at] = fit.means[trusts[fits == at]] + self._overall(hidden)
        return View(self.terms, mean, drawn)

    @property
    def trust(self) -> Estimate:
        """As the correlation between the judge's opinion of a term and its effect."""
        weights, correlations = self._weights().sum(axis=0), TRUSTS / np.sqrt(1 + TRUSTS**2)
        mean = float(weights @ correlations)
        return Estimate(mean, float(np.sqrt(weights @ (correlations - mean) ** 2)))

    @property
    def worth_of_opinion(self) -> float:
        """The effect that the judge's opinion of size 1 is expected to stand for."""
        return float(np.tile(SCALES, len(constants.ROW_LIKENESS)) @ self._weights() @ TRUSTS)

    def _weights(self, measured: bool = False) -> Array:
        logs = self._log_weights
        if measured:
            logs = np.where(np.arange(len(TRUSTS)) == constants.NO_TRUST, logs, -np.inf)
        weights = np.exp(logs - logs.max())
        return np.asarray(weights / weights.sum())

    def _overall(self, hidden: Array) -> Array:
        """From rows of hidden effects to each term's effect on the whole score, and the level."""
        count = len(self._share)
        aimed = hidden[:, count : 2 * count] + hidden[:, -2:-1]
        return np.hstack([self._reach * hidden[:, :count] + self._share * aimed, hidden[:, -1:]])

    def _active(self, trials: Sequence[Trial]) -> "tuple[scipy.sparse.csr_array, scipy.sparse.csr_array, Array]":
        """By rollout, the terms that acted and those aimed at its row. By term, the share of rows that reach it."""
        terms, everyone = self.terms, frozenset(self.terms.task.pipeline.names)
        of_set = {prompts: terms.of_set(prompts) for prompts in dict.fromkeys(trial.prompts for trial in trials)}
        ran = [frozenset(trial.rollout.nodes) or everyone for trial in trials]
        acted = [
            [n for n in of_set[t.prompts] if terms.all[n].agents <= agents]
            for t, agents in zip(trials, ran, strict=True)
        ]
        aimed = [[n for n in own if t.rollout.row in terms.all[n].aim] for t, own in zip(trials, acted, strict=True)]
        paths = dict(zip((trial.rollout.row for trial in trials), ran, strict=True)).values()
        groups = {term.agents for term in terms.all}
        reached = {agents: (1 + sum(agents <= path for path in paths)) / (1 + len(paths)) for agents in groups}
        return terms.matrix(acted), terms.matrix(aimed), np.array([reached[term.agents] for term in terms.all])

    def _noises(self, trials: Sequence[Trial], general: Array) -> list[Array]:
        """The covariance of the noise at each likeness: an earlier result on a row is a free baseline."""
        rows = np.array([trial.rollout.row for trial in trials])
        first, second = np.nonzero(rows[:, None] == rows)
        distance = np.sqrt(np.abs(general[first, first] + general[second, second] - 2 * general[first, second]))
        noises = []
        for same_prompts, after_change in constants.ROW_LIKENESS:
            noise = (1 - same_prompts) * np.eye(len(rows))
            noise[first, second] += same_prompts * after_change**distance
            noises.append(self.variance * noise)
        return noises


def _trials_to_fit(task: Task, history: History) -> list[Trial]:
    trials = [trial for trial in history.training.values() if trial.rollout.score is not None]
    first = constants.FIRST_KEPT_WITH_MODELS if task.models else constants.FIRST_KEPT
    return trials[:first] + trials[first:][-constants.LATEST_KEPT :]


def _outer(features: "scipy.sparse.csr_array") -> Array:
    return np.asarray((features @ features.T).toarray())


def _variance(scores: Array) -> float:
    squares = float(np.var(scores)) * len(scores) if len(scores) else 0.0
    imagined = constants.IMAGINED_ROLLOUTS
    return (squares + imagined * constants.IMAGINED_VARIANCE) / (len(scores) + imagined)
