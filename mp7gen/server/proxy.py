"""Generate and cache JPEG frames and viewing copies (proxies that browsers can play) on demand."""

import math
from collections.abc import Callable, Sequence
from contextlib import ExitStack
from dataclasses import dataclass
from fractions import Fraction
from threading import Event, Lock, Thread
from time import monotonic
from typing import NamedTuple, Self
from weakref import WeakValueDictionary

import cv2

from mp7gen.common.frames import Bytes
from mp7gen.errors import OptionError, VideoError
from mp7gen.filesystem.paths import format_path
from mp7gen.model import Span
from mp7gen.parallel.threads import count_usable_cores
from mp7gen.server.file_cache import FileCache
from mp7gen.video.decoding.seeking import is_seek_accurate
from mp7gen.video.encoding import fragments
from mp7gen.video.file_probe import read_header_summary
from mp7gen.video.verified_video import VerifiedVideoFile
from mp7gen.web.player_source import DEFAULT_FRAME_RATE, HasMediaAndSpan

TARGET_FRAGMENT_SECONDS = 1
_MAX_CONCURRENT_FRAGMENTS = 4  # Per client; a browser opens at most six connections to a host.
_MAX_IDLE_ENCODERS = 12
_ENCODER_IDLE_TIMEOUT_SECONDS = 30  # Idle encoders are closed because Windows cannot move an open file.


@dataclass(frozen=True)
class ProxySource:
    """A video that may be served. `identity` is its cache key, which changes whenever its content may have changed."""

    video_file: VerifiedVideoFile
    span: Span
    frame_rate: Fraction
    identity: str
    is_seekable: bool  # If False, the video must be decoded from its start.
    is_audio_only: bool = False

    @classmethod
    def from_video_file(cls, video_file: VerifiedVideoFile, video: HasMediaAndSpan, file_identity: object) -> Self:
        frame_rate = video.media.frame_rate or Fraction(DEFAULT_FRAME_RATE)
        identity = str(video_file.path), file_identity, video.media.sha256, video_file.stream, video.span, frame_rate
        is_audio_only = video.media.is_audio_only
        is_seekable = video_file.can_seek and (is_audio_only or is_seek_accurate(video_file.stream_source))
        return cls(video_file, video.span, frame_rate, ascii((identity, video_file.sound)), is_seekable, is_audio_only)

    @property
    def fragment_seconds(self) -> Fraction:
        """`TARGET_FRAGMENT_SECONDS`, rounded to a whole number of frames."""
        return max(round(TARGET_FRAGMENT_SECONDS * self.frame_rate), 1) / self.frame_rate

    @property
    def fragment_count(self) -> int:
        """The number of fragments. A remainder of less than half a fragment is added to the last one."""
        return max(math.floor(self.span.duration / self.fragment_seconds + Fraction(1, 2)), 1)

    def get_fragment_span(self, fragment_index: int) -> Span:
        start = self.span.start + fragment_index * self.fragment_seconds
        is_last = fragment_index == self.fragment_count - 1
        return Span(start, self.span.end_exclusive if is_last else start + self.fragment_seconds)


@dataclass(frozen=True)
class AudioChoice:
    """An audio track. `id` is the value of the parameter `audio`, and is empty for the main mix."""

    id: str
    label: str


@dataclass(frozen=True)
class ViewingCopy:
    """How to play a video. The field names are JSON keys.

    There are `pieces` fragments, and fragment n starts at `start + n * piece_seconds`. A player may request `at_once`
    fragments concurrently.
    """

    type: str
    start: float
    end: float
    piece_seconds: float
    pieces: int
    at_once: int
    file: str | None = None  # URL of the original file, if browsers can play it. It plays only the main mix.
    audio_tracks: Sequence[AudioChoice] = ()


def encode_jpeg(rgb: Bytes) -> bytes:
    return cv2.imencode(".jpg", cv2.cvtColor(rgb, cv2.COLOR_RGB2BGR), [cv2.IMWRITE_JPEG_QUALITY, 82])[1].tobytes()


def _make_frame_cache_key(source: ProxySource, seconds: float, longest_side: int) -> object:
    return source.identity, f"{seconds:.4f}", longest_side


class _IdleEncoder(NamedTuple):
    """An open encoder that no request is using."""

    source_identity: str
    last_used_time: float  # On the `monotonic` clock.
    encoder: fragments.FragmentEncoder


class ProxyService:
    """Produce JPEG frames and viewing copy fragments through a cache, and reuse open encoders between requests."""

    def __init__(self, cache: FileCache) -> None:
        self._cache = cache
        self._lock = Lock()
        self._lock_by_cache_key: WeakValueDictionary[object, Lock] = WeakValueDictionary()
        self._idle_encoders: list[_IdleEncoder] = []  # Least recently used first.
        self._closed_event = Event()
        Thread(target=self._run_cleanup_loop, daemon=True).start()

    def close(self) -> None:
        self._closed_event.set()
        self._close_idle_encoders(math.inf)

    def _get_or_create(self, key: object, create_data: Callable[[], bytes]) -> bytes:
        """Return the cached bytes for `key`, or cache the result of `create_data`. Concurrent callers wait."""
        with self._lock:
            key_lock = self._lock_by_cache_key.setdefault(key, Lock())
        with key_lock:
            if (data := self._cache.get(key)) is None:
                self._cache.put(key, data := create_data())
            return data

    def get_cached_frame(self, source: ProxySource, seconds: float, longest_side: int) -> bytes | None:
        return self._cache.get(_make_frame_cache_key(source, seconds, longest_side))

    def get_frame(
        self, source: ProxySource, seconds: float, longest_side: int, prefetch_seconds: Sequence[float] = ()
    ) -> bytes:
        """Return the frame at `seconds` as JPEG. Also cache those at `prefetch_seconds`, in the same pass."""

        def decode_frames() -> bytes:
            times = [seconds, *prefetch_seconds]
            jpeg, *prefetched_jpegs = source.video_file.extract_stills(
                times, lambda _, rgb: encode_jpeg(rgb), longest_side=longest_side
            )
            if jpeg is None:
                raise VideoError(f"{format_path(source.video_file.path.name)}: the video has no frame at {seconds:g} s")
            for time, prefetched_jpeg in zip(prefetch_seconds, prefetched_jpegs, strict=True):
                if prefetched_jpeg:
                    self._cache.put(_make_frame_cache_key(source, time, longest_side), prefetched_jpeg)
            return jpeg

        return self._get_or_create(_make_frame_cache_key(source, seconds, longest_side), decode_frames)

    def describe_viewing_copy(self, source: ProxySource) -> ViewingCopy:
        media_type, codecs, can_encode_in_parallel = "audio", [fragments.AUDIO_CODEC], False
        if not source.is_audio_only:
            headers = read_header_summary(source.video_file)
            media_type, codecs = "video", [fragments.VIDEO_CODEC] + codecs * headers.has_decodable_audio
            # With inter-frame coding, a second decoder would only decode the same reference frames again.
            can_encode_in_parallel = source.is_seekable and headers.is_intra_only
        return ViewingCopy(
            type=f'{media_type}/mp4; codecs="{",".join(codecs)}"',
            start=float(source.span.start),
            end=float(source.span.end_exclusive),
            piece_seconds=float(source.fragment_seconds),
            pieces=source.fragment_count,
            at_once=min(count_usable_cores(), _MAX_CONCURRENT_FRAGMENTS) if can_encode_in_parallel else 1,
        )

    def get_fragment(self, source: ProxySource, fragment_index: int, cancel_event: Event) -> bytes:
        """Return one fragment of the viewing copy as MP4. Setting `cancel_event` aborts with `VideoError`."""
        last_index = source.fragment_count - 1
        if not 0 <= fragment_index <= last_index:
            raise OptionError(f"the fragment index must be from 0 to {last_index}, got {fragment_index}")
        span = source.get_fragment_span(fragment_index)

        def encode_span() -> bytes:
            with ExitStack() as failure_cleanup:
                encoder = failure_cleanup.enter_context(self._acquire_encoder(source, span.start))
                fragment = encoder.encode_fragment(span, cancel_event, is_last=fragment_index == last_index)
                failure_cleanup.pop_all()
            with self._lock:
                self._idle_encoders.append(_IdleEncoder(source.identity, monotonic(), encoder))
            self._close_idle_encoders(0)
            return fragment

        return self._get_or_create((source.identity, fragments.FRAGMENT_FORMAT_VERSION, fragment_index), encode_span)

    def _acquire_encoder(self, source: ProxySource, start: Fraction) -> fragments.FragmentEncoder:
        """Take the idle encoder of `source` whose position is the latest at or before `start`, or open a new one."""
        with self._lock:
            candidates = [
                entry
                for entry in self._idle_encoders
                if entry.source_identity == source.identity and entry.encoder.position_seconds <= start
            ]
            if candidates:
                nearest_entry = max(candidates, key=lambda entry: entry.encoder.position_seconds)
                self._idle_encoders.remove(nearest_entry)
                return nearest_entry.encoder
        return fragments.FragmentEncoder(source.video_file, None if source.is_audio_only else source.frame_rate)

    def _close_idle_encoders(self, cutoff_time: float) -> None:
        """Close encoders last used before `cutoff_time` (monotonic), and those beyond `_MAX_IDLE_ENCODERS`."""
        with self._lock:
            expired_count = max(
                len(self._idle_encoders) - _MAX_IDLE_ENCODERS,
                sum(entry.last_used_time < cutoff_time for entry in self._idle_encoders),
            )
            expired_entries = self._idle_encoders[:expired_count]
            del self._idle_encoders[:expired_count]
        for entry in expired_entries:
            entry.encoder.close()

    def _run_cleanup_loop(self) -> None:
        while not self._closed_event.wait(_ENCODER_IDLE_TIMEOUT_SECONDS / 2):
            self._close_idle_encoders(monotonic() - _ENCODER_IDLE_TIMEOUT_SECONDS)
