import json

from mapro_core.data.columns.to_rows import to_rows
from mapro_core.data.read import read_table


def rows_of(content, name="a.jsonl", **choice):
    """`content` is text, bytes, or a list of records to write one a line."""
    if isinstance(content, list):
        content = "\n".join(map(json.dumps, content))
    return to_rows(read_table(name, content.encode() if isinstance(content, str) else content), **choice)


def seen(content, name="a.jsonl", **choice):
    return [(dict(row.inputs), row.target) for row in rows_of(content, name, **choice)]


def chat(*texts, roles=("user", "assistant")):
    return [{"role": roles[number % 2], "content": text} for number, text in enumerate(texts)]
