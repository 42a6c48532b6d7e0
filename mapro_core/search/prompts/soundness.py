"""What no change may do to a prompt, whether one mutation makes it or several do together."""

from mapro_core.pipeline.template import placeholders, protected

SHORT_PROMPT = 600  # characters: a prompt of a few sentences may be recast whole
LEAST_KEPT = 0.5  # of a longer one


def breakage(before: str, after: str) -> str | None:
    """What would break the pipeline, whoever wrote it."""
    if not after.strip():
        return "it leaves the prompt empty"
    had, has = placeholders(before), placeholders(after)
    if had - has:
        return f"it drops the placeholder {{{min(had - has)}}}"
    if has - had:
        return f"it invents the placeholder {{{min(has - had)}}}"
    tags_moved = any(before.count(tag) != after.count(tag) for tag in ("<keep>", "</keep>"))
    if tags_moved or protected(before) != protected(after):
        return "it changes protected text"
    return None


def erosion(own: str, kept_before: int, kept_after: int) -> str | None:
    """A person must recognise their `own` prompt in the end. The counts are of its characters that still stand."""
    is_eroded = len(own) > SHORT_PROMPT and kept_after < min(kept_before, LEAST_KEPT * len(own))
    return "it rewrites most of the prompt" if is_eroded else None
