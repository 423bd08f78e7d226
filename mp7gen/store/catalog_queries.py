"""The queries that read the catalog. Those on its text index are in `text/`."""

import json
import os
import struct
import zlib
from collections.abc import Sequence
from fractions import Fraction
from functools import lru_cache
from typing import TYPE_CHECKING, Any

from mp7gen.filesystem.paths import format_path
from mp7gen.model import Span, TrackKind
from mp7gen.model.segments import SegmentLevel
from mp7gen.store.catalog_row import CatalogRow, deserialize_row
from mp7gen.store.catalog_schema import (
    AUDIO_FINGERPRINT_BLOB_NAME,
    EMBEDDINGS_BLOB_PREFIX,
    FINGERPRINT_BLOB_NAME,
)
from mp7gen.store.database import CacheDatabase, CorruptCatalogError
from mp7gen.store.segment_keys import DESCRIPTION_ID_SHIFT, INDEX_BITS, encode_segment_key
from mp7gen.store.text.text_tables import TextTables

if TYPE_CHECKING:
    from numpy.typing import NDArray


@lru_cache(4)
def _get_rows_by_query(revision: str) -> dict[tuple[str, ...], list[Any]]:
    """Return the cache of `_fetch_cached_rows` for a catalog's `revision`, which no other catalog has."""
    return {}


class CatalogQueries(CacheDatabase):
    """The part of `Catalog` that only reads."""

    def _fetch_cached_rows(self, query: str, *parameters: str) -> list[Any]:
        """Return the rows of a `query` that reads every description, and whose result only a new revision changes.

        Each search needs several such lists, and SQLite releases the GIL for every row.
        """
        with self.read_transaction():
            rows_by_query = _get_rows_by_query(self.revision)
            if (query, *parameters) not in rows_by_query:
                rows_by_query[query, *parameters] = self.connection.execute(query, parameters).fetchall()
        return rows_by_query[query, *parameters]

    @property
    def text(self) -> TextTables:
        return TextTables(self.connection)

    @property
    def revision(self) -> str:
        """A random token that is replaced whenever the set of description ids changes."""
        return str(self.connection.execute("SELECT revision FROM state").fetchone()[0])

    def get_description_ids(self) -> list[int]:
        """Return the ids of all descriptions, sorted by file name."""
        return [row[0] for row in self._fetch_cached_rows("SELECT id FROM files WHERE id IS NOT NULL ORDER BY name")]

    def get_file_names(self) -> list[str]:
        """Return the names of all XML files in the store, including those that are not descriptions."""
        return [os.fsdecode(name) for (name,) in self.connection.execute("SELECT name FROM files")]

    def _select_rows(self, where_clause: str, *parameters: object) -> list[CatalogRow]:
        columns = "id, name, CAST(summary_json AS BLOB), checksum"
        query = f"SELECT {columns} FROM descriptions WHERE {where_clause} ORDER BY name"
        rows = []
        for description_id, name, json_bytes, checksum in self.connection.execute(query, parameters).fetchall():
            summary_json = self._verify_checksum(json_bytes, checksum).decode()
            rows.append(deserialize_row(description_id, self.store, os.fsdecode(name), summary_json))
        return rows

    def _select_rows_by_values(self, column: str, values: Sequence[object]) -> list[CatalogRow]:
        return self._select_rows(f"{column} IN ({', '.join('?' * len(values))})", *values)

    def get_rows(self) -> list[CatalogRow]:
        """Return the rows of all descriptions."""
        return self._select_rows("1")

    def get_row(self, description_id: int) -> CatalogRow | None:
        """Return the row of `description_id`, or None if another process has removed it since the id was read."""
        return next(iter(self._select_rows("id = ?", description_id)), None)

    def get_rows_by_name(self, *names: str) -> list[CatalogRow]:
        return self._select_rows_by_values("name", [os.fsencode(name) for name in names])

    def get_rows_by_media_path(self, *media_paths: bytes | None) -> list[CatalogRow]:
        """Return the descriptions whose video is at one of `media_paths`, as `encode_media_path` encodes them."""
        return self._select_rows_by_values("media_path", media_paths)

    def get_rows_by_video_hash(self, sha256: str) -> list[CatalogRow]:
        return self._select_rows("sha256 = ?", sha256)

    def get_rows_by_file_digest(self, digest: bytes) -> list[CatalogRow]:
        """Return the descriptions whose XML file has `digest`."""
        return self._select_rows("id IN (SELECT id FROM files WHERE digest = ?)", digest)

    def has_video_of_size(self, size_bytes: int) -> bool:
        query = "SELECT 1 FROM descriptions WHERE size = ?"
        return self.connection.execute(query, (size_bytes,)).fetchone() is not None

    def get_file_digest(self, name: str) -> bytes | None:
        """Return the digest that the XML file `name` had when the catalog read it, or None if it is unknown."""
        row = self.connection.execute("SELECT digest FROM files WHERE name = ?", (os.fsencode(name),)).fetchone()
        return row[0] if row else None

    def get_file_digests(self) -> dict[str, str]:
        """Return the hexadecimal `get_file_digest` of every XML file, by name."""
        return self._read_file_column("lower(hex(digest))")

    def _read_file_column(self, expression: str) -> dict[str, str]:
        """Return the text `expression` of each row of `files` by name, in one step that releases the GIL only once."""
        query = f"SELECT json_group_object(hex(name), CAST({expression} AS TEXT)) FROM files"
        value_by_hex_name = json.loads(self.connection.execute(query).fetchone()[0])
        return {os.fsdecode(bytes.fromhex(hex_name)): value for hex_name, value in value_by_hex_name.items()}

    def find_description_id(self, name: str, digest: bytes) -> int | None:
        """Return the id of the description in the XML file `name`, or None unless the file's digest is `digest`."""
        query = "SELECT id FROM files WHERE name = ? AND digest = ?"
        row = self.connection.execute(query, (os.fsencode(name), digest)).fetchone()
        return row[0] if row else None

    def get_field_names(self) -> list[str]:
        return [name for (name,) in self._fetch_cached_rows("SELECT DISTINCT name FROM fields ORDER BY name")]

    def find_date_ranges(self, first_day: int, last_day: int) -> list[tuple[int, int, int]]:
        """Return (key, earliest, latest) of the videos and tape recordings whose date range overlaps the given one.

        They are sorted by key. All days are inclusive date ordinals.
        """
        query = "SELECT key, earliest, latest FROM dates WHERE latest >= ? AND earliest <= ? ORDER BY key"
        return self.connection.execute(query, (first_day, last_day)).fetchall()

    def count_undated_descriptions(self) -> int:
        query = f"SELECT count(*) FROM descriptions WHERE id NOT IN (SELECT key >> {DESCRIPTION_ID_SHIFT} FROM dates)"
        return int(self._fetch_cached_rows(query)[0][0])

    def get_keys_by_segment_id(self, description_id: int) -> dict[str, int]:
        """Return the key of each segment of one description, by the segment's XML id."""
        first_key = description_id << DESCRIPTION_ID_SHIFT
        query = "SELECT xml_id, key FROM segments WHERE key >= ? AND key < ?"
        # The range excludes moves, which reuse the ids of micro-segments.
        return dict(self.connection.execute(query, (first_key, encode_segment_key(description_id, SegmentLevel.MOVE))))

    def find_move_keys(self, description_id: int, segment_id: str) -> list[int]:
        """Return the keys of the camera moves that start with the micro-segment `segment_id`."""
        first_key = encode_segment_key(description_id, SegmentLevel.MOVE)
        query = "SELECT key FROM segments WHERE key >= ? AND key < ? AND xml_id = ?"
        rows = self.connection.execute(query, (first_key, first_key + (1 << INDEX_BITS), segment_id))
        return [key for (key,) in rows]

    def get_segment(self, key: int) -> tuple[str, Span, str]:
        """Return the XML id, time span and one-line summary of the segment with `key`."""
        row = self.connection.execute("SELECT xml_id, times, summary FROM segments WHERE key = ?", (key,)).fetchone()
        try:
            segment_id, times, summary = row
            start_numerator, start_denominator, end_numerator, end_denominator = map(int, times.split())
            span = Span(Fraction(start_numerator, start_denominator), Fraction(end_numerator, end_denominator))
        except (ValueError, TypeError, AttributeError, ZeroDivisionError) as error:
            raise CorruptCatalogError(f"segment {key} is missing or corrupt in the catalog") from error
        return segment_id, span, summary

    def get_keyframe_descriptor_blobs(self, keys: list[int]) -> list[Any]:
        """Return the stored descriptor bytes of the keyframes with `keys`, in the same order and unvalidated."""
        query = "SELECT descriptors FROM json_each(?) AS requested LEFT JOIN segments ON segments.key = requested.value"
        return [blob for (blob,) in self.connection.execute(query + " ORDER BY requested.key", (str(keys),))]

    def has_fingerprint(self, description_id: int) -> bool:
        return self._has_blob(description_id, FINGERPRINT_BLOB_NAME)

    def has_embeddings(self, description_id: int, weights_digest: str | None) -> bool:
        return self._has_blob(description_id, f"{EMBEDDINGS_BLOB_PREFIX}{weights_digest}")

    def lacks_audio_fingerprint(self, description_id: int) -> bool:
        """Return whether the recording has audio, and its audio fingerprint is missing or unreadable."""
        query = "SELECT 1 FROM blobs WHERE id = ? AND name = ? AND length(data) = 0"
        return self.connection.execute(query, (description_id, AUDIO_FINGERPRINT_BLOB_NAME)).fetchone() is not None

    def _has_blob(self, description_id: int, name: str) -> bool:
        query = "SELECT 1 FROM blobs WHERE id = ? AND name = ?"
        return self.connection.execute(query, (description_id, name)).fetchone() is not None

    def get_blob(self, description_id: int, name: str) -> bytes | None:
        """Return the blob `name` of a description after verifying its checksum, or None if it has none."""
        row = self.connection.execute(
            "SELECT data, checksum FROM blobs WHERE id = ? AND name = ?", (description_id, name)
        ).fetchone()
        return self._verify_checksum(*row) if row else None

    def _verify_checksum(self, data: object, checksum: int) -> bytes:
        """Return `data`, or raise `CorruptCatalogError` if its CRC-32 is not `checksum`."""
        # SQLite detects corruption of its own structure, but not of a value's content.
        if not isinstance(data, bytes) or zlib.crc32(data) != checksum:
            raise CorruptCatalogError(f"{format_path(self._database_path)}: a stored value does not match its checksum")
        return data

    def get_ids_by_embedding_model(self) -> dict[str, set[int]]:
        """Return the ids of the descriptions that have image embeddings, by the digest of the model's weights."""
        query = "SELECT blobs.name, id FROM descriptions CROSS JOIN blobs USING (id) WHERE blobs.name BETWEEN ? AND ?"
        ids_by_weights_digest: dict[str, set[int]] = {}
        name_range = EMBEDDINGS_BLOB_PREFIX, EMBEDDINGS_BLOB_PREFIX.replace(" ", "!")  # "!" sorts right after " ".
        for blob_name, description_id in self._fetch_cached_rows(query, *name_range):
            ids_by_weights_digest.setdefault(blob_name.removeprefix(EMBEDDINGS_BLOB_PREFIX), set()).add(description_id)
        return ids_by_weights_digest

    def get_embeddings_blob(self, description_id: int, weights_digest: str) -> bytes | None:
        return self.get_blob(description_id, f"{EMBEDDINGS_BLOB_PREFIX}{weights_digest}")

    def count_descriptions_without_tracks(self, kinds: Sequence[TrackKind]) -> int:
        """Count the descriptions that have no track of any of `kinds`."""
        track_subquery = (
            f"SELECT 1 FROM blobs WHERE blobs.id = descriptions.id AND blobs.name IN ({', '.join('?' * len(kinds))})"
        )
        query = f"SELECT count(*) FROM descriptions WHERE NOT EXISTS ({track_subquery})"
        return int(self._fetch_cached_rows(query, *(f"{kind} track" for kind in kinds))[0][0])

    def get_shot_start_seconds(self, description_id: int) -> tuple[float, ...]:
        spans_blob = self.get_blob(description_id, f"{SegmentLevel.SHOT} spans") or b""
        return tuple(start for start, _ in struct.iter_unpack("<2d", spans_blob))

    def get_fingerprint_blob(self, description_id: int) -> bytes | None:
        return self.get_blob(description_id, FINGERPRINT_BLOB_NAME)

    def get_keyframe_histograms(self, description_id: int) -> NDArray[Any]:
        """Return the keyframes that have YUV histograms, in time order, as a `KEYFRAME_HISTOGRAM_DTYPE` array."""
        import numpy as np

        from mp7gen.store.record_builder import KEYFRAME_HISTOGRAM_DTYPE

        return np.frombuffer(self.get_blob(description_id, "histograms") or b"", KEYFRAME_HISTOGRAM_DTYPE)
