"""Time reading and splitting 100,000 rows in each format, and refusing files past the limits.

Usage: python -m benchmarks.data_loading
"""

import csv
import gzip
import io
import json
import time

import openpyxl
import pyarrow as pa
import pyarrow.parquet as pq

from benchmarks.measuring import timed
from mapro_core.data.columns.to_rows import to_rows
from mapro_core.data.read import read_table
from mapro_core.data.splits import split
from mapro_core.data.table import MAX_BYTES, MAX_ROWS
from mapro_core.errors import InputError

HEADER = ("id", "text", "label")


def as_csv(lines: list[tuple]) -> bytes:
    text = io.StringIO()
    csv.writer(text).writerows([HEADER, *lines])
    return text.getvalue().encode()


def as_xlsx(lines: list[tuple]) -> bytes:
    book, file = openpyxl.Workbook(write_only=True), io.BytesIO()
    sheet = book.create_sheet()
    for line in (HEADER, *lines):
        sheet.append(line)
    book.save(file)
    return file.getvalue()


def as_parquet(records: list[dict]) -> bytes:
    file = io.BytesIO()
    pq.write_table(pa.Table.from_pylist(records), file)
    return file.getvalue()


def files(count: int) -> dict[str, bytes]:
    lines = [
        (n, f"Order {n} came late, and the box was open. Please send another one.", f"team {n % 7}")
        for n in range(count)
    ]
    records = [dict(zip(HEADER, line, strict=True)) for line in lines]
    jsonl = "\n".join(map(json.dumps, records)).encode()
    chats = (
        {"messages": [{"role": "user", "content": text}, {"role": "assistant", "content": label}]}
        for _, text, label in lines
    )
    return {
        "rows.parquet": as_parquet(records),
        "rows.yaml": "".join(f"- text: {text}\n  label: {label}\n" for _, text, label in lines).encode(),
        "chats.jsonl": "\n".join(map(json.dumps, chats)).encode(),
        "rows.csv": as_csv(lines),
        "rows.json": json.dumps(records).encode(),
        "rows.jsonl": jsonl,
        "rows.jsonl.gz": gzip.compress(jsonl),
        "rows.xlsx": as_xlsx(lines),
    }


def time_reading(count: int) -> None:
    for name, content in files(count).items():
        with timed(f"{name}, {count:,} rows"):
            rows = to_rows(read_table(name, content))
        if len(rows) != count:
            raise SystemExit(f"{name} gave {len(rows):,} rows")
    with timed("Split"):
        split(rows)


def time_refusals() -> None:
    too_much = files(MAX_ROWS + 1) | {
        "many.json": b"[" + b'{"input": "a", "target": "b"},' * 3_000_000 + b"{}]",
        "many-inside.json": b'{"examples": [' + b'{"input": "a", "target": "b"},' * 3_000_000 + b"{}]}",
        "columns.json": b'{"input": ["a"], "target": [' + b'"b", ' * 19_000_000 + b'"b"]}',
        "large.csv": bytes(MAX_BYTES + 1),
        "large.csv.gz": gzip.compress(bytes(2**20)) * 1000,
        "deep.json": b"[" * 10**6,
    }
    for name, content in too_much.items():
        start = time.perf_counter()
        try:
            read_table(name, content)
        except InputError as error:
            print(f"refused in {time.perf_counter() - start:.2f} s: {error}")
        else:
            raise SystemExit(f"{name} was not refused")


if __name__ == "__main__":
    time_reading(MAX_ROWS)
    time_refusals()
