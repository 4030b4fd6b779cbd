-- A user's store in format 1, as text.
CREATE TABLE meta AS SELECT 1 AS format_version;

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
    byte_tokens INTEGER, special_tokens INTEGER, added_tokens INTEGER, ordinary_tokens INTEGER, digit_count INTEGER, digit_min INTEGER, digit_median DOUBLE, digit_max INTEGER, whitespace_count INTEGER, whitespace_min INTEGER, whitespace_median DOUBLE, whitespace_max INTEGER, latin_count INTEGER, latin_min INTEGER, latin_median DOUBLE, latin_max INTEGER, han_count INTEGER, han_min INTEGER, han_median DOUBLE, han_max INTEGER, kana_count INTEGER, kana_min INTEGER, kana_median DOUBLE, kana_max INTEGER, hangul_count INTEGER, hangul_min INTEGER, hangul_median DOUBLE, hangul_max INTEGER, cyrillic_count INTEGER, cyrillic_min INTEGER, cyrillic_median DOUBLE, cyrillic_max INTEGER, arabic_count INTEGER, arabic_min INTEGER, arabic_median DOUBLE, arabic_max INTEGER, hebrew_count INTEGER, hebrew_min INTEGER, hebrew_median DOUBLE, hebrew_max INTEGER, greek_count INTEGER, greek_min INTEGER, greek_median DOUBLE, greek_max INTEGER, devanagari_count INTEGER, devanagari_min INTEGER, devanagari_median DOUBLE, devanagari_max INTEGER, thai_count INTEGER, thai_min INTEGER, thai_median DOUBLE, thai_max INTEGER, bengali_count INTEGER, bengali_min INTEGER, bengali_median DOUBLE, bengali_max INTEGER, tamil_count INTEGER, tamil_min INTEGER, tamil_median DOUBLE, tamil_max INTEGER, telugu_count INTEGER, telugu_min INTEGER, telugu_median DOUBLE, telugu_max INTEGER, kannada_count INTEGER, kannada_min INTEGER, kannada_median DOUBLE, kannada_max INTEGER, malayalam_count INTEGER, malayalam_min INTEGER, malayalam_median DOUBLE, malayalam_max INTEGER, gujarati_count INTEGER, gujarati_min INTEGER, gujarati_median DOUBLE, gujarati_max INTEGER, gurmukhi_count INTEGER, gurmukhi_min INTEGER, gurmukhi_median DOUBLE, gurmukhi_max INTEGER, oriya_count INTEGER, oriya_min INTEGER, oriya_median DOUBLE, oriya_max INTEGER, sinhala_count INTEGER, sinhala_min INTEGER, sinhala_median DOUBLE, sinhala_max INTEGER, myanmar_count INTEGER, myanmar_min INTEGER, myanmar_median DOUBLE, myanmar_max INTEGER, khmer_count INTEGER, khmer_min INTEGER, khmer_median DOUBLE, khmer_max INTEGER, lao_count INTEGER, lao_min INTEGER, lao_median DOUBLE, lao_max INTEGER, tibetan_count INTEGER, tibetan_min INTEGER, tibetan_median DOUBLE, tibetan_max INTEGER, georgian_count INTEGER, georgian_min INTEGER, georgian_median DOUBLE, georgian_max INTEGER, armenian_count INTEGER, armenian_min INTEGER, armenian_median DOUBLE, armenian_max INTEGER, ethiopic_count INTEGER, ethiopic_min INTEGER, ethiopic_median DOUBLE, ethiopic_max INTEGER
);
CREATE TABLE overlap (a TEXT, b TEXT, shared INTEGER);  -- both ways round

CREATE VIEW tokenizers AS
SELECT tokenizer, name, maker, models, tokenizer IN (SELECT tokenizer FROM measurements) AS measured,
    vocab_size, bos_eos, format, algorithm, source, pinned, revision, sha256, fingerprint, note
FROM tokenizer_files;

CREATE VIEW compression AS
SELECT tokenizer, corpus, documents, bytes, chars, tokens, bytes / nullif(tokens, 0) AS bytes_per_token,
    exact_documents, lost_share,
    CASE WHEN lost_share > 0.01 THEN 'loses' WHEN exact_documents = documents THEN 'exact'
        ELSE 'rewrites' END AS fidelity,
    tokens / nullif(words, 0) AS fertility, fragments / nullif(tokens, 0) AS fragment_share,
    renyi_efficiency, block_tokens, t.sha256 AS tokenizer_sha256, c.sha256 AS corpus_sha256, versions
FROM measurements JOIN corpora c USING (corpus) JOIN tokenizer_files t USING (tokenizer);

INSERT INTO tokenizer_files VALUES ('letters', 'letters', 'You', [], 'characters', 'characters', NULL, True, NULL, '502cfaf50706b50fa88d6da1945e641af8620f79c77b759e04125bd962d1130f', '899d847bd94f2ea7a8c8004b0b69fdb8268ea1212d9f8e57f505de60f8f84723', 5, 0, NULL, '{"format": "characters", "file": "letters.txt", "sha256": "502cfaf50706b50fa88d6da1945e641af8620f79c77b759e04125bd962d1130f", "companions": {}, "settings": {"pattern": null, "pre_tokenizer": null, "special_tokens": {}, "normalize": null, "lowercase": null, "whitespace_tokens": false, "bos": null, "eos": null, "end_of_text": null}}');
INSERT INTO tokenizer_files VALUES ('byt5', 'ByT5 (UTF-8 bytes)', 'Google', ['byt5_small'], 'bytes', 'bytes', NULL, True, NULL, '1deda1974f79ab8e53a1bc6e57cd5e32c05b0e3e7caa0ab2634c980e0986b200', 'ee89d1b3345d7f7b1db42e56210f35ea3e54741e7ba52594de701cdc4264010c', 259, 1, NULL, NULL);
INSERT INTO corpora VALUES ('notes', 'notes', NULL, NULL, 'af7c506dee17e6fa92c102fcfa5745cdcfb8b65e34d5b6ab44e1587850325711', 2, 8, 7, 3, [4, 4]);
INSERT INTO measurements VALUES ('letters', 'notes', 7, 1, 0.2857142857142857, 0, 0.8265064834225245, [4, 3], 'built in');
INSERT INTO measurements VALUES ('byt5', 'notes', 8, 2, 0.0, 2, 0.8327464636180582, [4, 4], 'built in');
INSERT INTO vocab_stats VALUES ('letters', 5, 5, 0, 0, 0, 2, 0, 3, 0, NULL, NULL, NULL, 1, 1, 1.0, 1, 2, 1, 1.0, 1, 0, NULL, NULL, NULL, 0, NULL, NULL, NULL, 0, NULL, NULL, NULL, 0, NULL, NULL, NULL, 0, NULL, NULL, NULL, 0, NULL, NULL, NULL, 0, NULL, NULL, NULL, 0, NULL, NULL, NULL, 0, NULL, NULL, NULL, 0, NULL, NULL, NULL, 0, NULL, NULL, NULL, 0, NULL, NULL, NULL, 0, NULL, NULL, NULL, 0, NULL, NULL, NULL, 0, NULL, NULL, NULL, 0, NULL, NULL, NULL, 0, NULL, NULL, NULL, 0, NULL, NULL, NULL, 0, NULL, NULL, NULL, 0, NULL, NULL, NULL, 0, NULL, NULL, NULL, 0, NULL, NULL, NULL, 0, NULL, NULL, NULL, 0, NULL, NULL, NULL, 0, NULL, NULL, NULL);
INSERT INTO overlap VALUES ('letters', 'letters', 3);
