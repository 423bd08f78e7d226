"""Find a model's files in a directory or on Hugging Face, and cache them converted for their runtime."""

import hashlib
import json
import logging
import os
import shutil
import zlib
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from typing import Any

from mp7gen.common.extras import require_extra
from mp7gen.common.log_support import log_duration
from mp7gen.errors import ModelError, Mp7genError
from mp7gen.filesystem import locks
from mp7gen.filesystem.atomic_write import write_atomically
from mp7gen.filesystem.cache_directory import get_cache_directory
from mp7gen.filesystem.network_shares import is_allowed_path, record_named_share
from mp7gen.filesystem.paths import format_path, resolve_symlinks, translate_os_errors

logger = logging.getLogger(__name__)

_DUPLICATE_WEIGHTS_PATTERN = "*.fp32*"  # The largest Whisper model also publishes a float32 copy of its weights.
_MANIFEST_NAME = "manifest.txt"
_CHECKSUM_BLOCK_COUNT, _CHECKSUM_BLOCK_BYTES = 64, 1 << 16


def require_recognition_libraries() -> None:
    """Raise `ModelError` unless the `recognise` extra is installed."""
    require_extra("recognise", "recognition", ModelError)


@dataclass(frozen=True)
class ModelFiles:
    """The directory of a model's published files, with the name that the user gave for the model."""

    name: str
    directory: Path

    def read_json(self, file_name: str) -> dict[str, Any]:
        with translate_os_errors(self.directory / file_name):
            return dict(json.loads((self.directory / file_name).read_bytes()))

    @property
    def weight_files(self) -> list[Path]:
        paths = sorted(self.directory.glob("model*.safetensors")) or sorted(self.directory.glob("*.onnx"))
        return [path for path in paths if not path.match(_DUPLICATE_WEIGHTS_PATTERN)]

    def compute_digest(self) -> str:
        """Return 16 hex digits of a SHA-256 over the weight files. They identify the model regardless of its name."""
        combined_hash = hashlib.sha256()
        for path in self.weight_files:
            with translate_os_errors(path), path.open("rb") as file:
                combined_hash.update(hashlib.file_digest(file, "sha256").digest())
        return combined_hash.hexdigest()[:16]

    def make_tensor_reader(self) -> Callable[[str], Any]:
        """Return a function that reads one tensor, by its name, as a float32 array."""
        import ml_dtypes  # noqa: F401 (it registers the bfloat16 dtype with NumPy)
        import safetensors

        safe_open: Any = safetensors.safe_open
        path_by_name = {name: path for path in self.weight_files for name in safe_open(path, "np").keys()}  # noqa: SIM118
        # Reopen the file for each tensor. Otherwise the whole mapped file counts towards this process's memory.
        return lambda name: safe_open(path_by_name[name], "np").get_tensor(name).astype("f4", copy=False)


def resolve_model_files(name: str, required_patterns: tuple[str, ...], *, download: bool = True) -> ModelFiles:
    """Return the files in the directory `name`, or else those of the Hugging Face model `name`.

    Each glob in `required_patterns` must match a file, and only matching files are downloaded. A model that is already
    in the Hugging Face cache needs no network. With `download=False`, a model that is not cached raises `ModelError`.
    So does one on a network share that the user has not named, because such a `name` may come from a description.
    """
    if download:
        record_named_share(name)
    elif not is_allowed_path(name, None):
        raise ModelError(f"{format_path(name)}: this model is on a network share that you have not named")
    require_recognition_libraries()
    from huggingface_hub import snapshot_download

    def find_missing_patterns(directory: Path) -> list[str]:
        return [pattern for pattern in required_patterns if not any(directory.glob(pattern))]

    directory = Path(name)
    fetch = partial(
        snapshot_download, name, allow_patterns=list(required_patterns), ignore_patterns=[_DUPLICATE_WEIGHTS_PATTERN]
    )
    if not os.path.isdir(directory):  # noqa: PTH112 (it never raises `OSError`)
        if directory.is_absolute() or name.startswith("."):
            raise ModelError(f"{format_path(name)}: no such directory")
        with suppress(OSError, ValueError):
            directory = Path(fetch(local_files_only=True))
        if find_missing_patterns(directory):
            if not download:
                raise ModelError(f"{format_path(name)}: this model is not on this machine")
            try:
                with log_duration(logger, "%s: downloading the model", format_path(name)):
                    directory = Path(fetch())
            except Exception as error:  # huggingface_hub does not wrap its HTTP library's errors
                raise ModelError(
                    f"{format_path(name)}: no such directory, "
                    f"and it cannot be fetched from Hugging Face ({_format_cause(error)})"
                ) from error
    if missing_patterns := find_missing_patterns(directory):
        raise ModelError(f"{format_path(name)}: the model lacks {', '.join(missing_patterns)}")
    logger.debug("%s: the model is in %s", format_path(name), format_path(directory))
    return ModelFiles(name, directory)


def _format_cause(error: BaseException) -> str:
    """Return the first line of `error`'s message, cut to 200 characters, or its class name if it has no message."""
    return format_path((str(error).strip().splitlines() or [type(error).__name__])[0][:200])


@contextmanager
def translate_model_errors(name: str) -> Iterator[None]:
    """Convert any exception from loading the model `name` into a one-line `ModelError`.

    The libraries have no common exception class for a corrupt or unsuitable model.
    """
    try:
        with log_duration(logger, "%s: loading the model", format_path(name)):
            yield
    except Mp7genError:
        raise
    except Exception as error:
        cause = f"it lacks {error}" if isinstance(error, KeyError) else _format_cause(error)
        raise ModelError(f"{format_path(name)}: the model cannot be loaded ({cause})") from error


def get_converted_model_directory(model_files: ModelFiles, format_id: str, convert: Callable[[Path], None]) -> Path:
    """Return the cache directory that holds a conversion of `model_files`. See `get_cached_conversion`."""
    return get_cached_conversion(model_files.name, model_files.weight_files, format_id, convert)


def get_cached_conversion(name: str, source_paths: list[Path], format_id: str, convert: Callable[[Path], None]) -> Path:
    """Return the cache directory that holds a conversion of `source_paths`, calling `convert` to fill it if needed.

    `format_id` is part of the cache key, and must change whenever the output of `convert` does. A conversion
    that has since lost or changed a file is made again.
    """
    stat_signatures = [(resolve_symlinks(path), path.stat().st_size, path.stat().st_mtime_ns) for path in source_paths]
    cache_directory = get_cache_directory("models")
    directory = cache_directory / f"{format_id}-{hashlib.sha256(repr(stat_signatures).encode()).hexdigest()[:16]}"
    if not _is_intact(directory):
        lock = locks.create_file_lock(cache_directory / f"{directory.name}.lock")
        with locks.hold_lock(lock), translate_os_errors(cache_directory):
            if not _is_intact(directory):  # another process may have converted it while this one waited
                temporary_directory = cache_directory / f"{directory.name}.part"
                shutil.rmtree(temporary_directory, ignore_errors=True)
                temporary_directory.mkdir()
                with log_duration(logger, "%s: converting the model", format_path(name)):
                    convert(temporary_directory)
                write_atomically(temporary_directory / _MANIFEST_NAME, _build_manifest(temporary_directory))
                shutil.rmtree(directory, ignore_errors=True)
                temporary_directory.rename(directory)
    return directory


def _build_manifest(directory: Path) -> bytes:
    """Return the name, size and checksum of each file. Large files are sampled, to keep start-up quick."""
    lines = []
    for path in sorted(directory.iterdir()):
        if path.name != _MANIFEST_NAME:
            size, checksum = path.stat().st_size, 0
            with path.open("rb") as file:
                for offset in range(0, size, max(size // _CHECKSUM_BLOCK_COUNT, _CHECKSUM_BLOCK_BYTES)):
                    file.seek(offset)
                    checksum = zlib.crc32(file.read(_CHECKSUM_BLOCK_BYTES), checksum)
            lines.append(f"{path.name} {size} {checksum}\n")
    return "".join(lines).encode()


def _is_intact(directory: Path) -> bool:
    try:
        return (directory / _MANIFEST_NAME).read_bytes() == _build_manifest(directory)
    except OSError:
        return False
