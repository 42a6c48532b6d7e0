"""Time reading and splitting 100,000 rows in each format, and refusing files past the limits.

Usage: python benchmarks/data_loading.py
"""

import csv
import gzip
import io
import json
import time

import openpyxl
import pyarrow as pa
import pyarrow.parquet as pq

from mapro_core.data.columns import to_rows
from mapro_core.data.read import read_table
from mapro_core.data.splits import split
from mapro_core.data.table import MAX_BYTES, MAX_ROWS
from mapro_core.errors import InputError


def files(count: int) -> dict[str, bytes]:
    header = ("id", "text", "label")
    lines = [
        (n, f"Order {n} came late, and the box was open. Please send another one.", f"team {n % 7}")
        for n in range(count)
    ]
    records = [dict(zip(header, line, strict=True)) for line in lines]
    text, sheet, book = io.StringIO(), io.BytesIO(), openpyxl.Workbook(write_only=True)
    csv.writer(text).writerows([header, *lines])
    page = book.create_sheet()
    for line in (header, *lines):
        page.append(line)
    book.save(sheet)
    jsonl = "\n".join(map(json.dumps, records)).encode()
    parquet = io.BytesIO()
    pq.write_table(pa.Table.from_pylist(records), parquet)
    chats = (
        {"messages": [{"role": "user", "content": text}, {"role": "assistant", "content": label}]}
        for _, text, label in lines
    )
    return {
        "rows.parquet": parquet.getvalue(),
        "rows.yaml": "".join(f"- text: {text}\n  label: {label}\n" for _, text, label in lines).encode(),
        "chats.jsonl": "\n".join(map(json.dumps, chats)).encode(),
        "rows.csv": text.getvalue().encode(),
        "rows.json": json.dumps(records).encode(),
        "rows.jsonl": jsonl,
        "rows.jsonl.gz": gzip.compress(jsonl),
        "rows.xlsx": sheet.getvalue(),
    }


def main() -> None:
    for name, content in files(MAX_ROWS).items():
        start = time.perf_counter()
        rows = to_rows(read_table(name, content))
        print(f"{name}: {len(rows):,} rows in {time.perf_counter() - start:.2f} s")
    start = time.perf_counter()
    split(rows)
    print(f"split in {time.perf_counter() - start:.2f} s")
    del rows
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
    main()
