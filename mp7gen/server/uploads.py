"""Store uploaded still images and clips in temporary files, until a limit is exceeded or the server stops."""

import secrets
import shutil
import tempfile
from collections import OrderedDict
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path
from threading import Lock

from mp7gen.errors import MissingFileError, Mp7genError
from mp7gen.filesystem.paths import format_path
from mp7gen.identify.results import Answer
from mp7gen.model import Waveform
from mp7gen.server.proxy import ProxySource
from mp7gen.server.public_url import build_public_path
from mp7gen.server.request_limits import MAX_UPLOAD_BYTES
from mp7gen.web.player_source import VideoProperties

MAX_UPLOAD_COUNT = 50
MAX_TOTAL_UPLOAD_BYTES = 2 * MAX_UPLOAD_BYTES


@dataclass
class Upload:
    """One uploaded query file. `video`, `source` and `cached_answer` are set when it is first matched."""

    id: str
    name: str  # The file name that the client gave.
    path: Path
    size_bytes: int = 0
    video: VideoProperties | None = None
    source: ProxySource | None = None
    waveform: Waveform | None = None  # Only of an audio file.
    cached_answer: tuple[str, Answer] | None = None  # (catalog revision, result of `match` at that revision).

    @property
    def api_url(self) -> str:
        return build_public_path(f"/api/uploads/{self.id}")


class UploadRegistry:
    """The current uploads by id. The oldest are deleted when their count or total size exceeds its limit."""

    def __init__(self) -> None:
        self._upload_by_id: OrderedDict[str, Upload] = OrderedDict()
        self._lock = Lock()

    @contextmanager
    def create_upload(self, name: str) -> Iterator[Upload]:
        """Yield an upload whose `path` the caller must write. It is registered, unless the block raises an exception.

        The file is alone in its directory and has no suffix, so it is read only as a video or image: never as a
        description that names another file, or as one frame of an image sequence.
        """
        directory = Path(tempfile.mkdtemp(prefix="mp7gen-upload-"))
        upload = Upload(secrets.token_hex(12), format_path(name)[-200:] or "the file", directory / "query")
        try:
            yield upload
            upload.size_bytes = upload.path.stat().st_size
        except BaseException as error:
            shutil.rmtree(directory, ignore_errors=True)
            if isinstance(error, Mp7genError):
                raise type(error)(str(error).replace(format_path(upload.path), upload.name)) from error
            raise
        with self._lock:
            self._upload_by_id[upload.id] = upload
            while self._is_over_limit():
                self._delete_oldest_upload()

    def _is_over_limit(self) -> bool:
        total_bytes = sum(upload.size_bytes for upload in self._upload_by_id.values())
        return len(self._upload_by_id) > MAX_UPLOAD_COUNT or total_bytes > MAX_TOTAL_UPLOAD_BYTES

    def _delete_oldest_upload(self) -> None:
        shutil.rmtree(self._upload_by_id.popitem(last=False)[1].path.parent, ignore_errors=True)

    def __getitem__(self, upload_id: str) -> Upload:
        if upload := self._upload_by_id.get(upload_id):
            return upload
        raise MissingFileError(f"upload {upload_id!r} is unknown or has expired; upload the file again")

    def close(self) -> None:
        with self._lock:
            while self._upload_by_id:
                self._delete_oldest_upload()
