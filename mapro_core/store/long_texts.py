"""Long texts in the store: compressed, and kept once however many of a run's rollouts hold them."""

import hashlib
import json
import zlib
from collections.abc import Callable, Mapping
from typing import Any

from mapro_core.execution.rollout import LONG_TEXT
from mapro_core.search.steps import Step
from mapro_core.store.steps import STEP

REFERENCE = "$text"  # In a step's JSON, {"$text": hash} stands for a long text.


def packed(text: str) -> str | bytes:
    """A short text stays as it is."""
    return zlib.compress(text.encode(), zlib.Z_BEST_SPEED) if len(text) >= LONG_TEXT else text


def unpacked(stored: str | bytes) -> str:
    return zlib.decompress(stored).decode() if isinstance(stored, bytes) else stored


def encode_step(step: Step) -> tuple[str, Mapping[str, str]]:
    """The step's JSON, and by hash the long texts that it refers to."""
    if not any(turn.is_long for trial in step.trials for turn in trial.rollout.turns):
        return STEP.dump_json(step).decode(), {}
    hashes: dict[str, str] = {}

    def with_references(value: Any) -> Any:
        if isinstance(value, dict):
            return {key: with_references(each) for key, each in value.items()}
        if isinstance(value, list):
            return [with_references(each) for each in value]
        if isinstance(value, str) and len(value) >= LONG_TEXT:
            if value not in hashes:
                hashes[value] = hashlib.sha256(value.encode()).hexdigest()
            return {REFERENCE: hashes[value]}
        return value

    body = json.dumps(with_references(STEP.dump_python(step, mode="json")))
    return body, {digest: text for text, digest in hashes.items()}


def decode_step(body: str, text_of: Callable[[str], str]) -> Step:
    if f'"{REFERENCE}"' not in body:
        return STEP.validate_json(body)

    def resolved(value: dict[str, Any]) -> Any:
        return text_of(value[REFERENCE]) if value.keys() == {REFERENCE} else value

    return STEP.validate_python(json.loads(body, object_hook=resolved))
