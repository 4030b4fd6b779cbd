"""The documents of the catalog's corpora."""

import gzip
import json

from ..errors import TokenloupeError
from ..text.messages import say
from . import downloads, entries


def is_here(corpus_id: str) -> bool:
    return downloads.find_cached(entries.corpora()[corpus_id].sha256) is not None


def fetch(corpus_id: str) -> bytes:
    corpus = entries.corpora()[corpus_id]
    return downloads.fetch_url(corpus.url, corpus.sha256, what=corpus.id).read_bytes()


def documents(corpus_id: str) -> list[str]:
    """The corpus, downloaded on first use and cut as the catalog says."""
    return cut(fetch(corpus_id), entries.corpora()[corpus_id].documents)


def cut(data: bytes, rule: str) -> list[str]:
    """Cut a file into documents by a rule: one for plain text, or "JSONL: " and fields, after any "gzip "."""
    from ..readers import paragraphs

    text = (gzip.decompress(data) if rule.startswith("gzip ") else data).decode()
    lines = text.removesuffix("\n").split("\n")
    match rule.removeprefix("gzip ").split(": "):
        case ["lines, blank ones kept"]:
            return lines
        case ["lines"]:
            return [line for line in lines if line.strip()]
        case ["paragraphs"]:
            return paragraphs(text)
        case ["one document"]:
            return [text]
        case ["JSONL", fields]:
            records = [json.loads(line) for line in lines if line.strip()]
            if fields.startswith("each item of "):
                return [item for record in records for item in record[fields.removeprefix("each item of ")]]
            names = fields.split(" + ")
            return ["".join("\n" if n == "newline" else record[n] for n in names) for record in records]
    raise TokenloupeError(say("The corpus catalog has the unknown rule {rule!r}.", rule=rule))
