"""The SQL schema of the catalog. `segment_keys` defines the keys, and `record_builder` the blobs."""

# Increment it when a table, an array or the way that one is derived changes. Other versions are rebuilt from the XML.
CATALOG_VERSION = 18

FINGERPRINT_BLOB_NAME = "fingerprint"
AUDIO_FINGERPRINT_BLOB_NAME = "audio fingerprint"
AUDIO_CLASS_BLOB_PREFIX = "audio cues "  # Followed by an `AudioClass`. The blob has the indices of its cues.
EMBEDDINGS_BLOB_PREFIX = "vectors "  # Followed by the digest of the model's weights.

CATALOG_SCHEMA_SQL = """
-- One row. The revision is replaced whenever the set of description ids changes.
CREATE TABLE state (revision TEXT NOT NULL);
INSERT INTO state VALUES (hex(randomblob(16)));

-- Every XML file in the store. `id` is NULL if the file is not a readable description.
CREATE TABLE files (
    name BLOB PRIMARY KEY, stat_signature TEXT, digest BLOB, error_suffix TEXT, id INTEGER
) WITHOUT ROWID;
CREATE INDEX by_digest ON files (digest);

-- `sha256` and `size` are the video's. `checksum` is the CRC-32 of `summary_json`.
CREATE TABLE descriptions (
    id INTEGER PRIMARY KEY AUTOINCREMENT,
    name BLOB, media_path BLOB, sha256 TEXT, size INTEGER, summary_json TEXT, checksum INTEGER
);
CREATE INDEX by_media_path ON descriptions (media_path);
CREATE INDEX by_sha256 ON descriptions (sha256);
CREATE INDEX by_name ON descriptions (name);
CREATE INDEX by_size ON descriptions (size);

-- The named arrays of each description. `checksum` is the CRC-32 of `data`.
CREATE TABLE blobs (id INTEGER, name TEXT, checksum INTEGER, data BLOB, UNIQUE (id, name));

-- `times` is the numerator and denominator of the start and of the end. Only keyframes have `descriptors`.
CREATE TABLE segments (key INTEGER PRIMARY KEY, xml_id TEXT, times TEXT, summary TEXT, descriptors BLOB);

-- The vocabulary of normalised words, their stem and spelling keys, and the languages of those stems.
CREATE TABLE words (id INTEGER PRIMARY KEY, word TEXT UNIQUE);
CREATE TABLE word_keys (key TEXT, word_id INTEGER, PRIMARY KEY (key, word_id)) WITHOUT ROWID;
CREATE INDEX by_word_id ON word_keys (word_id);
CREATE TABLE stem_languages (language TEXT PRIMARY KEY) WITHOUT ROWID;

-- One row of each for a `TextBlock`: its distinct words, the arrays that a query scans, and those that a hit needs.
CREATE VIRTUAL TABLE block_words USING fts5(words, tokenize = ascii, detail = none, columnsize = 0);
CREATE TABLE text_blocks (id INTEGER PRIMARY KEY, checksum INTEGER, tokens BLOB, units BLOB);
CREATE TABLE text_details (id INTEGER PRIMARY KEY, checksum INTEGER, times BLOB, texts BLOB);

-- The names of a video's metadata fields. `key` is the video's key plus an index.
CREATE TABLE fields (key INTEGER PRIMARY KEY, name TEXT);

-- The date range of a video, or of a recording on a tape, as inclusive date ordinals.
CREATE TABLE dates (key INTEGER PRIMARY KEY, earliest INTEGER, latest INTEGER);

-- The `SourceRecord` of each file that was ingested.
CREATE TABLE source_files (
    path BLOB PRIMARY KEY, stat_signature TEXT, video_sha256 TEXT, is_not_video INTEGER,
    stored_name BLOB, source_digest TEXT, stored_digest TEXT
) WITHOUT ROWID;
"""
