"""Sample documents, written to files by other people's libraries and read back by ours."""

import csv
import gzip
import io
import json
import zipfile
from xml.sax.saxutils import escape

import openpyxl
import pyarrow as pa
import pyarrow.parquet as pq
import zstandard

from core.readers import ReadOptions, plan_source, read

LOOKALIKES = ["NA", "007", "null", "None", "yes", "1.50", "1e3"]
DUTCH = [
    "Het café aan de gracht is één dag per week gesloten.",
    'Zoë zei: "Drie ideeën, twee reünies; dat kost € 12,50."',
    "  De officiële coördinator was geïnteresseerd in de financiële situatie. ",
    "Hij kocht crème fraîche en een paté voor ’s avonds.",
    *LOOKALIKES,
]
CHINESE = [
    "今天下午我们去图书馆借了三本关于历史的书。",
    "她说：“这家饭馆的面条很好吃，价格也不贵。”",
    "火车晚点了二十分钟，所以会议推迟到明天上午。",
    "这个字𠮷不在常用的字符集里面。",
    *LOOKALIKES,
]
COMPRESSORS = {"": bytes, ".gz": gzip.compress, ".zst": zstandard.compress}
TEXT_FORMATS = ["txt", "jsonl", "json", "csv", "tsv"]
FORMATS = [*TEXT_FORMATS, "xlsx", "parquet"]


def table(texts, column="text"):
    return [["id", column, "year"], *([str(index), text, "2020"] for index, text in enumerate(texts))]


def delimited(rows, delimiter=","):
    out = io.StringIO()
    csv.writer(out, delimiter=delimiter, lineterminator="\n").writerows(rows)
    return out.getvalue()


def workbook(**sheets):
    book, out = openpyxl.Workbook(), io.BytesIO()
    book.remove(book.active)
    for name, rows in sheets.items():
        sheet = book.create_sheet(name)
        for row in rows:
            sheet.append(row)
    book.save(out)
    return out.getvalue()


def parquet(columns, **options):
    out = io.BytesIO()
    pq.write_table(pa.table(columns), out, **options)
    return out.getvalue()


def arrow_stream(columns):
    out, whole = io.BytesIO(), pa.table(columns)
    with pa.ipc.new_stream(out, whole.schema) as writer:
        writer.write_table(whole, max_chunksize=2)
    return out.getvalue()


def zipped(files):
    out = io.BytesIO()
    with zipfile.ZipFile(out, "w", zipfile.ZIP_DEFLATED) as archive:
        for name, content in files.items():
            archive.writestr(name, content)
    return out.getvalue()


def tmx(units):
    segments = (
        "".join(f'<tuv xml:lang="{code}"><seg>{escape(text)}</seg></tuv>' for code, text in unit.items())
        for unit in units
    )
    body = "".join(f"<tu>{each}</tu>\n" for each in segments)
    return (
        f'<?xml version="1.0" encoding="UTF-8"?>\n<tmx version="1.4"><header/><body>\n{body}</body></tmx>\n'
    )


def saved(kind, rows):
    """The bytes of a file that holds a table, or for "txt" its second column."""
    header, *body = rows
    if kind == "xlsx":
        return workbook(data=rows)
    if kind in ("csv", "tsv"):
        return delimited(rows, "," if kind == "csv" else "\t").encode()
    if kind == "txt":
        return "".join(f"{row[1]}\n" for row in body).encode()
    if kind == "parquet":
        return parquet({name: [row[index] for row in body] for index, name in enumerate(header)})
    records = [dict(zip(header, row, strict=True)) for row in body]
    if kind == "json":
        return json.dumps(records, ensure_ascii=False, indent=1).encode()
    return "".join(json.dumps(record, ensure_ascii=False) + "\n" for record in records).encode()


def batches(path, part_bytes=32 << 20, **options):
    source = plan_source(str(path), ReadOptions(**options), part_bytes=part_bytes)
    found = [batch for part in source.parts for batch in read(part)]
    assert sum(batch.consumed for batch in found) == sum(part.size for part in source.parts)
    return found


def documents(path, **options):
    return [text for batch in batches(path, **options) for text in batch.documents.to_pylist()]


def skipped(path, **options):
    return sum(batch.skipped for batch in batches(path, **options))


def notes(path, **options):
    return " ".join(plan_source(str(path), ReadOptions(**options)).notes)
