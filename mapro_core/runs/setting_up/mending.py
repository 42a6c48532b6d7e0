"""Change the models of a run that is not working: their address, key variable and headers, or who advises."""

from dataclasses import replace

from mapro_core.errors import InputError
from mapro_core.runs.run import Run
from mapro_core.runs.services.live import check_reachable, roster_for
from mapro_core.runs.setup import Model, Models


def mend(run: Run, models: Models) -> None:
    """Check the models free of charge, and store them. Those behind the run's scores must stay the same."""
    workspace = run.workspace
    models = replace(models, choices=models.choices or _following(run.setup.models, models))
    if run.setup.recorded or run.simulated or models.simulated:
        raise InputError("Only a run on real models can be given another address, key or model, and only a real one.")
    with workspace.leases.hold(run.id):
        run.reload_setup()
        has_scores = any(trial.rollout.score is not None for trial in run.history.trials)
        if has_scores and _scorers(run, models) != _scorers(run, run.setup.models):
            raise InputError(
                f"The scores of run {run.id} come from its agents' and its grader's models and efforts, so those "
                "cannot change. Change only the blamer, mutator, judge or critic, or start a new run."
            )
        roster = roster_for(models, run.pipeline, run.splits.all, workspace.memory)
        default_caps = roster.caps(cost=run.setup.max_cost)  # Refuses an unpriced model under a cap that the user set.
        check_reachable(roster)
        with workspace.database.transaction():
            workspace.store.replace_setup(run.id, replace(run.setup, models=models).to_json())
            if run.caps.cost is None:
                workspace.store.update(run.id, max_cost=default_caps.cost)
        run.reload_setup()


def _scorers(run: Run, models: Models) -> list[tuple[str, str | None]]:
    playing = [models.playing("grader"), *(models.playing("agent", name) for name in run.setup.pipeline.names)]
    return [(model.spec, model.effort) for model in (*playing, *models.choices)]


def _following(before: Models, after: Models) -> tuple[Model, ...]:
    """The models to try. Those that were at the main model's address follow it to its new one."""
    old, new = before.default, after.default

    def followed(model: Model) -> Model:
        if model.provider == old.provider == new.provider and model.base_url == old.base_url:
            return replace(model, base_url=new.base_url, api_key_env=new.api_key_env, headers=new.headers)
        return model

    return tuple(map(followed, before.choices))
