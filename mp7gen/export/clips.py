"""Cut shots, scenes and search hits from their videos into MP4 files with descriptive names."""

import math
import os
import re
from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass, replace
from fractions import Fraction
from itertools import count
from pathlib import Path
from threading import Event, Lock
from typing import TYPE_CHECKING, NamedTuple

from mp7gen.common.callbacks import ProgressCallback
from mp7gen.errors import Mp7genError, OptionError
from mp7gen.export.export_items import DEFAULT_FRAME_RATE, build_export_items, parse_export_level, sanitize_line
from mp7gen.export.output_directory import create_output_directory
from mp7gen.filesystem import output_guard
from mp7gen.filesystem.paths import StrPath, format_path
from mp7gen.filesystem.suffixes import AUDIO_SUFFIXES, VIDEO_SUFFIXES
from mp7gen.model import Description, Span
from mp7gen.model.audio_selection import AudioStreamsOption, normalize_audio_streams
from mp7gen.model.segments import iter_segments
from mp7gen.mpeg7.read.description_reader import read
from mp7gen.parallel.threads import count_usable_cores
from mp7gen.publication import strip_directory_suffix
from mp7gen.timecode import SMPTE_RATES, format_clock_time, format_source_timecode
from mp7gen.video.encoding.audio_clips import AUDIO_CLIP_FILE_TYPE, write_audio_excerpts
from mp7gen.video.encoding.mp4 import CLIP_FILE_TYPE, EncoderSettings, Excerpt, write_excerpts
from mp7gen.video.playback_mix import list_playback_notices
from mp7gen.video.verified_video import VerifiedVideoFile, find_verified_video

if TYPE_CHECKING:
    from mp7gen.store.search.search_results import Hit

_X264_PRESETS = "ultrafast", "superfast", "veryfast", "faster", "fast", "medium", "slow", "slower", "veryslow"
_JOBS_PER_CORE = 6  # Short jobs limit how long the other cores are idle during the last one.
_AUDIO_TIME_RESOLUTION = Fraction(1000)  # Per second. It takes the place of a frame rate.
_MAX_NAME_PART_BYTES = 80  # File systems allow 255 bytes for the whole name.


@dataclass(frozen=True, slots=True)
class SavedClip:
    """The result for one clip: its `path`, or the `problem` that prevented writing it."""

    description: Path | None
    segment: str
    span: Span  # including the handles
    path: Path | None  # None if the clip could not be written
    problem: str | None = None
    notices: tuple[str, ...] = ()  # about the video's audio that the clip lacks


class _ClipRequest(NamedTuple):
    """A segment to cut, before handles are added."""

    segment_id: str
    span: Span


class _EncodeJob(NamedTuple):
    """Excerpts of one video that one worker thread encodes."""

    video_file: VerifiedVideoFile
    frame_rate: Fraction | None  # None for an audio recording
    excerpts: list[Excerpt]

    @property
    def duration_seconds(self) -> float:
        return sum(float(excerpt.span.duration) for excerpt in self.excerpts)


def write_clips(
    source: "StrPath | Description | Iterable[Hit]",  # noqa: UP037 (`inspect.signature` cannot resolve `Hit`)
    folder: StrPath,
    *,
    level: str = "shot",
    segments: Sequence[str] = (),
    handles: float = 0,
    video: StrPath | None = None,
    audio_streams: AudioStreamsOption | None = None,
    crf: int = EncoderSettings().crf,
    preset: str = EncoderSettings().preset,
    longest_side: int | None = None,
    overwrite: bool = False,
    progress: ProgressCallback | None = None,
) -> list[SavedClip]:
    """Cut the shots or scenes of a description, or the hits of a search, into MP4 files with audio.

    The clips of an audio recording are M4A files.

    folder: the output directory.
    segments: the ids of the segments to cut, instead of all segments at `level`.
    handles: extra seconds at each end, limited to the video's duration.
    video: the video or a viewing copy, if it is not at the description's media URI.
    audio_streams: the audio streams or channels to mix, as in `Settings`, instead of the description's main mix.
    crf, preset: x264's constant rate factor (lower is higher quality) and speed preset.
    overwrite: also replace files that mp7gen did not write, or that were changed.

    A hit whose video is offline or unreadable does not raise: its clip has a `problem` and no `path`.
    """
    _validate_clip_options(handles, crf, preset, longest_side)
    plan = _ClipPlan(Path(folder), Fraction(str(handles)), normalize_audio_streams(audio_streams), overwrite=overwrite)
    if isinstance(source, Description | str | os.PathLike):
        description, xml_path = (source, None) if isinstance(source, Description) else (read(source), Path(source))
        plan.add_requests(description, xml_path, _build_clip_requests(description, level, segments), video)
    else:
        requests_by_path: dict[Path, dict[_ClipRequest, None]] = defaultdict(dict)
        for hit in source:
            requests_by_path[hit.description][_ClipRequest(hit.segment, hit.span)] = None
        for xml_path, requests in requests_by_path.items():
            try:
                plan.add_requests(read(xml_path), xml_path, list(requests), None, is_stored=True)
            except OptionError:
                raise
            except Mp7genError as error:
                plan.clips += [SavedClip(xml_path, *request, None, str(error)) for request in requests]
    error_by_path = _run_encode_jobs(plan.build_jobs(), EncoderSettings(crf, preset, longest_side), progress)
    return [
        replace(clip, path=None, problem=error_by_path[clip.path]) if clip.path in error_by_path else clip
        for clip in plan.clips
    ]


def _validate_clip_options(handles: float, crf: int, preset: str, longest_side: int | None) -> None:
    if not 0 <= handles < math.inf:
        raise OptionError(f"handles must be a finite number of seconds, at least 0, got {handles}")
    if not 0 <= crf <= 51:
        raise OptionError(f"crf must be from 0 to 51, got {crf}")
    if preset not in _X264_PRESETS:
        raise OptionError(f"preset must be one of {', '.join(_X264_PRESETS)}, got {preset!r}")
    if longest_side is not None and longest_side < 2:
        raise OptionError(f"longest_side must be at least 2, got {longest_side}")


def _build_clip_requests(description: Description, level: str, segment_ids: Sequence[str]) -> list[_ClipRequest]:
    if not segment_ids:
        return [_ClipRequest(item.id, item.span) for item in build_export_items(description, parse_export_level(level))]
    span_by_id = {segment.id: segment.span for segment in iter_segments(description)}
    for segment_id in segment_ids:
        if segment_id not in span_by_id:
            raise OptionError(f"the description has no segment {segment_id!r}; `mp7gen show` lists the ids")
    return [_ClipRequest(segment_id, span_by_id[segment_id]) for segment_id in dict.fromkeys(segment_ids)]


def _sanitize_name_part(text: str) -> str:
    """Return `text` in a form that is valid in file names on all systems and cannot be parsed as a command option."""
    sanitized = re.sub(r'[\s<>:;"/\\|?*%]+', "-", sanitize_line(text))
    return sanitized.encode(errors="replace")[:_MAX_NAME_PART_BYTES].decode(errors="ignore").strip("-.")


class _ClipPlan:
    """Assigns spans, output paths and tags to the requested clips, and partitions them into encoding jobs."""

    def __init__(
        self, output_directory: Path, handle_seconds: Fraction, audio_selection: str | None, *, overwrite: bool
    ) -> None:
        self._overwrite, self._audio_selection = overwrite, audio_selection
        self.clips: list[SavedClip] = []
        self._output_directory, self._handle_seconds = output_directory, handle_seconds
        self._video_jobs: list[_EncodeJob] = []
        self._used_names: set[str] = set()

    def add_requests(
        self,
        description: Description,
        xml_path: Path | None,
        requests: list[_ClipRequest],
        video: StrPath | None,
        *,
        is_stored: bool = False,
    ) -> None:
        """Plan a clip for each of `requests` in the video of `description`, and create the output directory."""
        video_file = replace(find_verified_video(description, xml_path, video), audio_streams=self._audio_selection)
        notices = list_playback_notices(video_file)
        is_audio_only = description.media.is_audio_only
        rate = _AUDIO_TIME_RESOLUTION if is_audio_only else description.media.frame_rate or DEFAULT_FRAME_RATE
        file_type = AUDIO_CLIP_FILE_TYPE if is_audio_only else CLIP_FILE_TYPE
        create_output_directory(self._output_directory)
        stem = Path((xml_path or video_file.path).stem)
        if is_stored:  # A name in a store may include the video's directory.
            stem = Path(strip_directory_suffix(stem.name))
        stem = Path(stem.stem) if stem.suffix.lower() in VIDEO_SUFFIXES + AUDIO_SUFFIXES else stem
        title_by_id = {segment.id: getattr(segment, "title", None) for segment in iter_segments(description)}
        digit_count = max(3, len(str(len(description.shots))))
        video_span = description.span
        handle_seconds = round(self._handle_seconds * rate) / rate
        excerpts = []
        for segment_id, span in requests:
            end = max(span.end_exclusive, span.start + 1 / rate) + handle_seconds
            span = Span(
                max(span.start - handle_seconds, video_span.start),
                min(end, video_span.end_exclusive) if video_span.duration else end,
            )
            if span.duration <= 0:
                self.clips.append(SavedClip(xml_path, segment_id, span, None, f"{segment_id} lies outside the video"))
                continue
            timecode = format_source_timecode(description.media, span.start, video_span.start)
            title = title_by_id.get(segment_id)
            padded_id = re.sub(r"(?<=-)\d+\Z", lambda number_match: number_match[0].zfill(digit_count), segment_id)
            name_parts = stem.name, padded_id, title or "", timecode or format_clock_time(span.start)
            path = self._allocate_path(name_parts, file_type.allowed_suffixes[0])
            output_guard.check_output(path, file_type, overwrite=self._overwrite)
            metadata = description.metadata
            tags = {
                "title": ": ".join(filter(None, (metadata.title or stem.name, title or segment_id))),
                "comment": metadata.identifier,
                "copyright": metadata.rights,
                "timecode": timecode if rate in SMPTE_RATES else None,
            }
            excerpts.append(
                Excerpt(span, path, {name: sanitize_line(text) for name, text in tags.items() if text}, self._overwrite)
            )
            self.clips.append(SavedClip(xml_path, segment_id, span, path, notices=notices))
        self._video_jobs.append(_EncodeJob(video_file, None if is_audio_only else rate, excerpts))

    def _allocate_path(self, name_parts: Sequence[str], suffix: str) -> Path:
        """Return an output path built from `name_parts` that no other clip of this plan uses, ignoring case."""
        base_name = "_".join(filter(None, map(_sanitize_name_part, name_parts)))
        candidate_names = (f"{base_name}{f'_{number}' * (number > 1)}{suffix}" for number in count(1))
        name = next(name for name in candidate_names if name.casefold() not in self._used_names)
        self._used_names.add(name.casefold())
        return self._output_directory / name

    def build_jobs(self) -> list[_EncodeJob]:
        """Return the encoding jobs, longest first. A video that does not support seeking stays one job."""
        total_seconds = sum(video_job.duration_seconds for video_job in self._video_jobs)
        target_seconds = total_seconds / count_usable_cores() / _JOBS_PER_CORE
        jobs = (
            job
            for video_job in self._video_jobs
            for job in _split_job(video_job, target_seconds if video_job.video_file.can_seek else math.inf)
        )
        return sorted(jobs, key=lambda job: -job.duration_seconds)


def _split_job(job: _EncodeJob, target_seconds: float) -> Iterator[_EncodeJob]:
    """Yield jobs of consecutive excerpts, ending each job when its duration reaches `target_seconds`."""
    excerpts, seconds = [], 0.0
    for excerpt_number, excerpt in enumerate(sorted(job.excerpts, key=lambda excerpt: excerpt.span), 1):
        excerpts.append(excerpt)
        seconds += excerpt.span.duration
        if seconds >= target_seconds or excerpt_number == len(job.excerpts):
            yield job._replace(excerpts=excerpts)
            excerpts, seconds = [], 0.0


def _run_encode_jobs(
    jobs: list[_EncodeJob], encoder_settings: EncoderSettings, progress: ProgressCallback | None
) -> dict[Path | None, str]:
    """Run `jobs` in a thread pool, and return an error message for each output path that was not written."""
    total_seconds = sum(job.duration_seconds for job in jobs)
    encoded_seconds = 0.0
    lock, stop_event = Lock(), Event()

    def report_progress(seconds: float) -> None:
        nonlocal encoded_seconds
        if stop_event.is_set():
            raise KeyboardInterrupt
        with lock:
            encoded_seconds += seconds
            if progress:
                progress(encoded_seconds, total_seconds)

    def encode_job(job: _EncodeJob) -> dict[Path | None, str]:
        # One encoder thread per clip is most efficient, unless the job is so long that other cores would be idle.
        thread_count = 1 if job.duration_seconds < total_seconds / count_usable_cores() else 0
        written_paths = set()
        error_message = f"{format_path(job.video_file.path)}: the video ends before the clip starts"
        try:
            if job.frame_rate is None:
                paths = write_audio_excerpts(job.video_file, job.excerpts, report_progress)
            else:
                paths = write_excerpts(
                    job.video_file,
                    job.excerpts,
                    job.frame_rate,
                    encoder_settings,
                    thread_count=thread_count,
                    on_progress=report_progress,
                )
            for path in paths:
                written_paths.add(path)
        except Mp7genError as error:
            error_message = str(error)
        return {excerpt.path: error_message for excerpt in job.excerpts if excerpt.path not in written_paths}

    with ThreadPoolExecutor(count_usable_cores()) as pool:
        try:
            return {
                path: error_message
                for error_by_path in pool.map(encode_job, jobs)
                for path, error_message in error_by_path.items()
            }
        finally:
            stop_event.set()
