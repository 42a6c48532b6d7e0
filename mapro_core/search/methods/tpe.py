"""Optuna's multivariate TPE over fixed pools, on minibatches, as MIPRO and MASS search."""

import warnings

from mapro_core.search.context import Search
from mapro_core.search.methods.measured_only import (
    baseline,
    drawn_rows,
    minibatch,
    run_sets,
    select_best,
    training_means,
)
from mapro_core.search.stages.paper.mutate import vary_incumbent
from mapro_core.search.steps import Step


def _try(search: Search) -> Step | None:
    """The study is rebuilt from the history, which is all that a resumed run has."""
    import optuna

    optuna.logging.set_verbosity(optuna.logging.WARNING)
    space = {name: optuna.distributions.CategoricalDistribution(pool) for name, pool in search.pools.items()}
    with warnings.catch_warnings(action="ignore"):
        sampler = optuna.samplers.TPESampler(seed=search.seed(), multivariate=True)
    study = optuna.create_study(direction="maximize", sampler=sampler)
    for prompts, mean in training_means(search).items():
        if all(i in pool for i, pool in zip(prompts, search.pools.values(), strict=True)):
            chosen = dict(zip(space, prompts, strict=True))
            study.add_trial(optuna.trial.create_trial(params=chosen, distributions=dict(space), value=mean))
    asked = study.ask(dict(space)).params
    return run_sets(search, [tuple(asked[name] for name in space)], drawn_rows(search))


def _fill_pools(search: Search) -> Step | None:
    return None if search.round else vary_incumbent(search, search.task.options.pool_size - 1)


TPE = baseline(
    "Optuna's TPE over pools that are filled once, as MIPRO and MASS search",
    {"try": _try, "select": lambda search: select_best(search, training_means(search)), "mutate": _fill_pools},
    round_cost=lambda budget: budget.rollout * minibatch(budget.task),
    cards=lambda task: 0,
)
