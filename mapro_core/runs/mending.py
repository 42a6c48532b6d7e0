"""Give a run that is not working another address, key variable or headers for its models."""

from collections.abc import Mapping
from dataclasses import replace

from mapro_core.errors import InputError
from mapro_core.runs.outlook import all_rows
from mapro_core.runs.run import Run
from mapro_core.runs.services import check_reachable, roster_for
from mapro_core.runs.setup import Model, Models


def mend(run: Run, models: Models) -> None:
    """Check the models free of charge, and store them. They must be the run's own, since its scores are theirs."""
    workspace = run.workspace
    if run.setup.recorded or run.simulated:
        raise InputError(f"Run {run.id} calls no server, so it has no address or key to change.")
    if models.mapped(_unplaced) != run.setup.models.mapped(_unplaced):
        raise InputError("Only a model's address, key and headers can change. For another model, start a new run.")
    with workspace.leases.hold(run.id):
        check_reachable(roster_for(models, run.pipeline, all_rows(run.splits), workspace.memory))
        workspace.store.replace_setup(run.id, replace(run.setup, models=models).to_json())
    run.reload_setup()


def moved(models: Models, base_url: str | None, api_key_env: str | None, headers: Mapping[str, str]) -> Models:
    """With what is given in place of the old, for the default model and every other at its endpoint."""
    default = models.default

    def move(model: Model) -> Model:
        if (model.provider, model.base_url) != (default.provider, default.base_url):
            return model
        return replace(
            model,
            base_url=base_url or model.base_url,
            api_key_env=api_key_env or model.api_key_env,
            headers=headers or model.headers,
        )

    return models.mapped(move)


def _unplaced(model: Model) -> Model:
    return replace(model, base_url=None, api_key_env=None, headers={})
