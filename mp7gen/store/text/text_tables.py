"""The SQL queries on the catalog's text tables. The id of a block is twice its description's id, plus its kind."""

import json
import sqlite3
import zlib
from collections.abc import Collection, Iterable, Iterator, Sequence
from typing import TYPE_CHECKING

from mp7gen.store.database import CorruptCatalogError
from mp7gen.store.text.spelling import compute_spelling_keys

if TYPE_CHECKING:
    from mp7gen.store.text.text_block import PackedBlock

_LAST_CHARACTER = "\U0010ffff"
_IN_LIST = "IN (SELECT value FROM json_each(?))"


def _encode_list(values: Iterable[object]) -> str:
    return json.dumps(list(values), ensure_ascii=False)


def _verify_blobs(checksum: object, *blobs: bytes) -> None:
    if not all(isinstance(blob, bytes) for blob in blobs) or _compute_checksum(*blobs) != checksum:
        raise CorruptCatalogError("a block of the text index does not match its checksum")


def _compute_checksum(*blobs: bytes) -> int:
    checksum = 0
    for blob in blobs:
        checksum = zlib.crc32(blob, checksum)
    return checksum


class TextTables:
    """The vocabulary, the FTS5 index from words to blocks, and the blocks themselves."""

    def __init__(self, connection: sqlite3.Connection) -> None:
        self._connection = connection

    def insert_block(self, block_id: int, block: PackedBlock) -> None:
        import numpy as np

        from mp7gen.store.text.text_block import FLAG_BITS

        if not block.words:
            return
        execute, id_by_word = self._connection.execute, self.get_word_ids(block.words)
        key_rows = []
        for word in block.words:
            if word not in id_by_word:
                id_by_word[word] = execute("INSERT INTO words VALUES (NULL, ?)", (word,)).lastrowid or 0
                key_rows += [(key, id_by_word[word]) for key in compute_spelling_keys(word)]
        word_ids = [0, *(id_by_word[word] for word in block.words)]
        key_rows += [(key, word_ids[local_id]) for key, local_id in block.stem_keys]
        self._connection.executemany("INSERT OR IGNORE INTO word_keys VALUES (?, ?)", key_rows)
        for language in {key.partition(":")[0] for key, _ in block.stem_keys}:
            execute("INSERT OR IGNORE INTO stem_languages VALUES (?)", (language,))
        local_tokens = np.frombuffer(block.tokens, "<u4")
        shifted_ids = np.array(word_ids, "<u4")[local_tokens >> FLAG_BITS] << FLAG_BITS
        tokens = (shifted_ids | local_tokens & (1 << FLAG_BITS) - 1).astype("<u4").tobytes()
        texts = json.dumps(block.text_by_position).encode()
        for table, blobs in (("text_blocks", (tokens, block.units)), ("text_details", (block.times_ms, texts))):
            execute(f"INSERT INTO {table} VALUES (?, ?, ?, ?)", (block_id, _compute_checksum(*blobs), *blobs))
        execute("INSERT INTO block_words (rowid, words) VALUES (?, ?)", (block_id, " ".join(block.words)))

    def delete_block(self, block_id: int, retained_words: Collection[str] = ()) -> None:
        """Delete a block, and the words that no other block has, except `retained_words`, which are about to return."""
        execute = self._connection.execute
        for (words,) in execute("SELECT words FROM block_words WHERE rowid = ?", (block_id,)).fetchall():
            for table in ("block_words", "text_blocks", "text_details"):
                execute(f"DELETE FROM {table} WHERE rowid = ?", (block_id,))
            unused_rows = execute(
                f"DELETE FROM words WHERE word {_IN_LIST} AND NOT EXISTS"
                " (SELECT 1 FROM block_words WHERE block_words MATCH '\"' || word || '\"') RETURNING id",
                (_encode_list(set(words.split()).difference(retained_words)),),
            ).fetchall()
            self._connection.executemany("DELETE FROM word_keys WHERE word_id = ?", unused_rows)

    def get_word_ids(self, words: Iterable[str]) -> dict[str, int]:
        """Return the id of each of `words` that is in the vocabulary."""
        query = "SELECT word, words.id FROM json_each(?) CROSS JOIN words ON word = value"
        return dict(self._connection.execute(query, (_encode_list(words),)))

    def get_data_version(self) -> tuple[sqlite3.Connection, int]:
        """Return a value that differs for another connection, and after any other connection has written."""
        return self._connection, self._connection.execute("PRAGMA data_version").fetchone()[0]

    def get_max_word_id(self) -> int:
        return int(self._connection.execute("SELECT max(id) FROM words").fetchone()[0] or 0)

    def get_stem_languages(self) -> list[str]:
        return [language for (language,) in self._connection.execute("SELECT language FROM stem_languages")]

    def find_words_by_keys(self, keys: Iterable[str]) -> dict[str, int]:
        """Return the id of each word that has any of the spelling or stem `keys`."""
        query = f"SELECT word, id FROM word_keys CROSS JOIN words ON id = word_id WHERE key {_IN_LIST}"
        return dict(self._connection.execute(query, (_encode_list(keys),)))

    def find_ids_by_prefix(self, prefix: str) -> list[int]:
        rows = self._connection.execute(
            "SELECT id FROM words WHERE word BETWEEN ? AND ?", (prefix, prefix + _LAST_CHARACTER)
        )
        return [word_id for (word_id,) in rows]

    def find_ids_by_substring(self, text: str) -> list[int]:
        return [
            word_id for (word_id,) in self._connection.execute("SELECT id FROM words WHERE instr(word, ?)", (text,))
        ]

    def find_description_ids(self, expression: str, block_kinds: Sequence[int]) -> set[int]:
        """Return the descriptions that have a block of one of `block_kinds` that matches the FTS5 `expression`."""
        rows = self._connection.execute("SELECT rowid FROM block_words WHERE block_words MATCH ?", (expression,))
        return {block_id >> 1 for (block_id,) in rows if block_id & 1 in block_kinds}

    def iter_blocks(self, description_id: int, block_kinds: Sequence[int]) -> Iterator[tuple[int, bytes, bytes]]:
        """Yield (block id, tokens, units) for the blocks of `block_kinds` that the description has."""
        id_range = 2 * description_id + min(block_kinds), 2 * description_id + max(block_kinds)
        query = "SELECT id, checksum, tokens, units FROM text_blocks WHERE id BETWEEN ? AND ?"
        for block_id, checksum, tokens, units in self._connection.execute(query, id_range):
            _verify_blobs(checksum, tokens, units)
            yield block_id, tokens, units

    def get_block_details(self, block_id: int) -> tuple[bytes, bytes]:
        """Return a block's word times, and the JSON of its texts. Both are empty if the block has been deleted."""
        query = "SELECT checksum, times, texts FROM text_details WHERE id = ?"
        for checksum, times, texts in self._connection.execute(query, (block_id,)):
            _verify_blobs(checksum, times, texts)
            return times, texts
        return b"", b"{}"
