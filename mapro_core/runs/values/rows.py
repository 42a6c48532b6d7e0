"""A row, the three splits, and how each reads as text."""

from mapro_core.data.labels import Label
from mapro_core.data.rows import Row, Splits, make_row
from mapro_core.data.splits import split
from mapro_core.data.table import as_text
from mapro_core.pipeline.conversations import whole_text
from mapro_core.pipeline.requests import row_text

__all__ = ["Label", "Row", "Splits", "as_text", "make_row", "row_text", "split", "whole_text"]
