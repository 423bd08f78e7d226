"""The records of withdrawn videos, which are files in a store's `withdrawn` directory.

Each video has a JSON record and its unchanged description. The suffix `.xml.old` excludes that from the catalog.
"""

import json
import os
import stat
from collections import defaultdict
from dataclasses import dataclass
from datetime import UTC, datetime
from pathlib import Path, PurePosixPath, PureWindowsPath

from mp7gen.errors import Mp7genError, StoreError
from mp7gen.filesystem.atomic_write import replace_file, write_atomically
from mp7gen.filesystem.paths import decode_text, format_path, read_bytes_with_limit, translate_os_errors
from mp7gen.filesystem.uris import resolve_media_uri
from mp7gen.store import store_paths
from mp7gen.store.catalog import FileProblem

WITHDRAWN_DIRECTORY_NAME = "withdrawn"
RECORD_SUFFIX = ".withdrawal.json"
_MAX_RECORD_BYTES = 1 << 20


@dataclass(frozen=True, slots=True)
class Withdrawal:
    """The record of one withdrawn description."""

    store: Path
    record_name: str  # The record's file name in the `withdrawn` directory.
    name: str  # The description's former path, relative to the store.
    time: datetime
    identifier: str | None
    uri: str | None  # The `MediaUri`, relative to `name`.
    file_size: int | None
    # The SHA-256 of the video and of any changed copy that ingest found, and the digests of its imported descriptions.
    checksums: tuple[str, ...]

    @property
    def record_path(self) -> Path:
        return self.store / WITHDRAWN_DIRECTORY_NAME / self.record_name

    @property
    def description_path(self) -> Path:
        """The path of the withdrawn XML file."""
        return self.record_path.with_name(f"{self.record_name.removesuffix(RECORD_SUFFIX)}.xml.old")

    @property
    def real_video_path(self) -> str | None:
        """The video's last known path without symbolic links, or None if it was not a local file."""
        is_valid = self.uri and "%00" not in self.uri
        path = resolve_media_uri(self.uri or "", description=self.store / self.name) if is_valid else None
        return os.path.realpath(path) if path else None

    def write_record(self) -> None:
        content = {
            "name": self.name,
            "time": self.time.isoformat(),
            "identifier": self.identifier,
            "uri": self.uri,
            "file_size": self.file_size,
            "checksums": self.checksums,
        }
        with translate_os_errors(self.record_path.parent):
            self.record_path.parent.mkdir(exist_ok=True)
        write_atomically(self.record_path, f"{json.dumps(content, indent=2)}\n".encode())

    def move_description(self) -> None:
        """Move the description from the store to `description_path`. Call `write_record` first."""
        path = self.store / self.name
        with translate_os_errors(path):
            self.record_path.chmod(path.stat().st_mode | stat.S_IWUSR)
            replace_file(path, self.description_path)

    def restore_description(self) -> None:
        """Move the description back, unless it was deleted, and delete this record."""
        path = self.store / self.name
        with translate_os_errors(path):
            if os.path.lexists(self.description_path):
                if os.path.lexists(path):
                    raise StoreError(f"{format_path(path)}: a file has this name again; move it away, and undo again")
                path.parent.mkdir(parents=True, exist_ok=True)
                replace_file(self.description_path, path)
            self.record_path.unlink()


def create_withdrawal(store: Path, name: str, identifier: str | None) -> Withdrawal:
    """Return an unwritten withdrawal of the description `name`, with no values by which to recognise its video."""
    record_name = f"{store_paths.build_backup_stem(name)}.{os.urandom(4).hex()}{RECORD_SUFFIX}"
    time = datetime.now(UTC).replace(microsecond=0)
    return Withdrawal(store, record_name, name, time, identifier, uri=None, file_size=None, checksums=())


def _read_record(store: Path, path: Path) -> Withdrawal:
    """Parse the record at `path`. Raise `ValueError` if it is invalid."""
    match json.loads(decode_text(read_bytes_with_limit(path, _MAX_RECORD_BYTES, "withdrawal record"))):
        case {
            "name": str(name),
            "time": str(time),
            "identifier": str() | None as identifier,
            "uri": str() | None as uri,
            "file_size": int() | None as file_size,
            "checksums": list(checksums),
        }:
            # Undoing writes to `name`, so it must be inside the store.
            name_path = PureWindowsPath(name) if os.name == "nt" else PurePosixPath(name)
            if name_path.anchor or ".." in name_path.parts or not name_path.name or "\0" in name:
                raise ValueError(f"name must be a path inside the store, got {name!r}")
            checksum_texts = tuple(map(str, checksums))
            return Withdrawal(
                store, path.name, name, datetime.fromisoformat(time), identifier, uri, file_size, checksum_texts
            )
    raise ValueError("a key is missing or has the wrong type")


class WithdrawalIndex:
    """The withdrawals of `store`, by checksum, video path and size. Call `refresh` to load them."""

    def __init__(self, store: Path) -> None:
        self.withdrawals: list[Withdrawal] = []
        self.problems: list[FileProblem] = []  # Records that cannot be read.
        self._store, self._stat_signature = store, ""
        self._withdrawals_by_key: dict[tuple[str, object], list[Withdrawal]] = {}

    def refresh(self) -> WithdrawalIndex:
        """Read the records, unless their directory is unchanged since the last call. Return this index."""
        directory = self._store / WITHDRAWN_DIRECTORY_NAME
        with translate_os_errors(directory):
            try:
                stat_signature = store_paths.compute_stat_signature(directory.stat())
                if stat_signature and stat_signature == self._stat_signature:
                    return self
                paths = sorted(directory.iterdir())
            except FileNotFoundError, NotADirectoryError:
                stat_signature, paths = "", []
        self.withdrawals, self.problems, self._stat_signature = [], [], stat_signature
        for path in paths:
            if path.name.endswith(RECORD_SUFFIX) and not path.name.startswith("."):
                self._load_record(path)
        self._withdrawals_by_key = defaultdict(list)
        for withdrawal in self.withdrawals:
            checksum_keys = (("checksum", checksum) for checksum in withdrawal.checksums)
            for key in (*checksum_keys, ("path", withdrawal.real_video_path), ("size", withdrawal.file_size)):
                self._withdrawals_by_key[key].append(withdrawal)
        return self

    def _load_record(self, path: Path) -> None:
        try:
            self.withdrawals.append(_read_record(self._store, path))
        except Mp7genError as error:
            self.problems.append(FileProblem(path, str(error)))
        except (ValueError, RecursionError) as error:
            self.problems.append(FileProblem(path, f"{format_path(path)}: not a valid withdrawal record: {error}"))

    def find_by_checksum(self, checksum: str | None) -> list[Withdrawal]:
        return self._find_by_key("checksum", checksum)

    def find_by_video_path(self, real_path: str | None) -> list[Withdrawal]:
        return self._find_by_key("path", real_path)

    def find_by_size(self, size_bytes: int | None) -> list[Withdrawal]:
        return self._find_by_key("size", size_bytes)

    def _find_by_key(self, key_type: str, value: object) -> list[Withdrawal]:
        return [] if value is None else self._withdrawals_by_key.get((key_type, value), [])
