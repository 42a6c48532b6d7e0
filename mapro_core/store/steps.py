"""Steps as they are stored, in the workspace and in saved runs."""

from typing import Annotated, Any

from pydantic import BeforeValidator, ConfigDict, Field, TypeAdapter

from mapro_core.search.steps import Step


def _upgraded(step: Any) -> Any:
    """A step of format 1 has no `worth`, calls the survey "evaluate", and names the sentence that an edit changes.

    Such an edit gets its replacements from the history, which knows the text before and after it.
    """
    if not isinstance(step, dict) or "worth" in step:
        return step
    candidates = step.get("candidates")
    for candidate in candidates if isinstance(candidates, list) else ():
        if isinstance(candidate, dict) and candidate.get("edit"):
            candidate["edit"] = {"kind": "sentence"}
    stage = "survey" if step.get("stage") == "evaluate" else step.get("stage")
    return {**step, "stage": stage, "worth": {"calls": step.get("calls", 0), "dollars": step.get("cost", 0.0)}}


StoredStep = Annotated[Step, Field(discriminator="stage"), BeforeValidator(_upgraded)]

# Without this config, NaN and infinity would be written as null.
STEP: TypeAdapter[Step] = TypeAdapter(StoredStep, config=ConfigDict(ser_json_inf_nan="constants", defer_build=True))
