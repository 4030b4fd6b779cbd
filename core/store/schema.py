"""The tables and views of a store. The shipped store and the user's have the same."""

from ..fidelity import LOSES_ABOVE
from ..vocab.scripts import SCRIPTS

FORMAT_VERSION = 1

_LENGTHS = ", ".join(
    f"{group}_count INTEGER, {group}_min INTEGER, {group}_median DOUBLE, {group}_max INTEGER"
    for group in ("digit", "whitespace", *map(str.lower, SCRIPTS))
)

SCHEMA = f"""
CREATE TABLE meta AS SELECT {FORMAT_VERSION} AS format_version;

CREATE TABLE tokenizer_files (
    tokenizer TEXT, name TEXT, maker TEXT, models TEXT[], format TEXT, algorithm TEXT, source TEXT,
    pinned BOOLEAN, revision TEXT, sha256 TEXT, fingerprint TEXT, vocab_size INTEGER, bos_eos INTEGER,
    note TEXT,
    blueprint TEXT  -- JSON that names the files of a user's own tokenizer
);
CREATE TABLE corpora (
    corpus TEXT, name TEXT, licence TEXT, rule TEXT, sha256 TEXT,
    documents BIGINT, bytes BIGINT, chars BIGINT, words BIGINT, block_bytes BIGINT[]
);
CREATE TABLE measurements (
    tokenizer TEXT, corpus TEXT, tokens BIGINT, exact_documents BIGINT, lost_share DOUBLE,
    fragments BIGINT, renyi_efficiency DOUBLE, block_tokens BIGINT[], versions TEXT
);
CREATE TABLE vocab_stats (
    tokenizer TEXT, vocab_size INTEGER, base_size INTEGER, partial_utf8 INTEGER, unreachable INTEGER,
    byte_tokens INTEGER, special_tokens INTEGER, added_tokens INTEGER, ordinary_tokens INTEGER, {_LENGTHS}
);
CREATE TABLE overlap (a TEXT, b TEXT, shared INTEGER);  -- both ways round

CREATE VIEW tokenizers AS
SELECT tokenizer, name, maker, models, tokenizer IN (SELECT tokenizer FROM measurements) AS measured,
    vocab_size, bos_eos, format, algorithm, source, pinned, revision, sha256, fingerprint, note
FROM tokenizer_files;

CREATE VIEW compression AS
SELECT tokenizer, corpus, documents, bytes, chars, tokens, bytes / nullif(tokens, 0) AS bytes_per_token,
    exact_documents, lost_share,
    CASE WHEN lost_share > {LOSES_ABOVE} THEN 'loses' WHEN exact_documents = documents THEN 'exact'
        ELSE 'rewrites' END AS fidelity,
    tokens / nullif(words, 0) AS fertility, fragments / nullif(tokens, 0) AS fragment_share,
    renyi_efficiency, block_tokens, t.sha256 AS tokenizer_sha256, c.sha256 AS corpus_sha256, versions
FROM measurements JOIN corpora c USING (corpus) JOIN tokenizer_files t USING (tokenizer);
"""
