"""What the Pipeline page can do to a drawing: edit the graph, read typed settings, protect text and place agents."""

from mapro_core.pipeline import edits, typed
from mapro_core.pipeline.edits import EMPTY
from mapro_core.pipeline.layout import COLUMN, Point, arrange, free_spot
from mapro_core.pipeline.template import OWN_PROMPT, passages, placeholder_name, protected, protecting

__all__ = [
    "COLUMN",
    "EMPTY",
    "OWN_PROMPT",
    "Point",
    "arrange",
    "edits",
    "free_spot",
    "passages",
    "placeholder_name",
    "protected",
    "protecting",
    "typed",
]
