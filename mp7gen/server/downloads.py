"""Write the hits that a user selected as one file: a table, a timeline, or a ZIP file of clips."""

import tempfile
import zipfile
from collections.abc import Sequence
from contextlib import suppress
from fractions import Fraction
from pathlib import Path
from typing import Literal

from pydantic import BaseModel, Field

from mp7gen.common.callbacks import ProgressCallback
from mp7gen.errors import LimitError, Mp7genError, OptionError, VideoError
from mp7gen.export.clips import write_clips
from mp7gen.export.results.hit_output import render_hits
from mp7gen.model import Span
from mp7gen.server.download_jobs import DownloadContents
from mp7gen.server.served_summary import ServedSummary
from mp7gen.server.state import NotFoundError, ServerState
from mp7gen.store.search.hit_lookup import HitReference, look_up_hits
from mp7gen.store.search.published_hits import publish_hit
from mp7gen.store.search.search_results import Hit
from mp7gen.video.verified_video import find_verified_video

MAX_SELECTED_HITS = 2000
MAX_TOTAL_CLIP_SECONDS = 3600
ERROR_LIST_FILE_NAME = "LEFT OUT.txt"


class SelectedHit(BaseModel):
    """A hit to download, with the values that a search returned for it. `label` names it if it is left out."""

    video: str
    segment: str = Field(max_length=200)
    start: float = Field(ge=0, le=1e8)
    end: float = Field(ge=0, le=1e8)
    summary: str | None = None
    label: str | None = None


class DownloadRequest(BaseModel):
    """The hits to download, and the format."""

    to: Literal["clips", "csv", "json", "edl", "otio"]
    hits: list[SelectedHit] = Field(min_length=1, max_length=MAX_SELECTED_HITS)


def find_summaries(server_state: ServerState, video_keys: Sequence[str]) -> dict[str, ServedSummary]:
    """Return the summaries of those of `video_keys` that are still in the store."""
    summary_by_key = {}
    for key in dict.fromkeys(video_keys):
        with suppress(NotFoundError):
            summary_by_key[key] = server_state.get_summary(key)
    return summary_by_key


def require_any_video(server_state: ServerState, request: DownloadRequest) -> None:
    """Raise `NotFoundError` if no video of `request` is still in the store."""
    if not any(find_summaries(server_state, [key]) for key in dict.fromkeys(hit.video for hit in request.hits)):
        raise NotFoundError(" ".join(_resolve_hits(server_state, request.hits[:3], {})[1]))


def write_download(
    server_state: ServerState, request: DownloadRequest, path: Path, progress: ProgressCallback | None = None
) -> DownloadContents:
    """Write the hits of `request` to `path`, omitting those that are unavailable. Raise an error if all of them are."""
    require_any_video(server_state, request)
    summary_by_key = find_summaries(server_state, [hit.video for hit in request.hits])
    hits, omissions = _resolve_hits(server_state, request.hits, summary_by_key)
    if not hits:
        raise OptionError(" ".join(omissions[:3]))
    summary_by_path = {summary.row.path: summary for summary in summary_by_key.values()}
    if request.to == "clips":
        omissions = _write_clip_archive(server_state, hits, summary_by_path, omissions, path, progress)
        return DownloadContents("clips.zip", tuple(summary_by_key), tuple(omissions))
    if server_state.policy:  # The hits of a read-only server have no directories.
        hits = [publish_hit(hit, Path(summary_by_path[hit.description].key)) for hit in hits]
    path.write_bytes(b"".join(render_hits(hits, request.to, name="Chosen")))
    return DownloadContents(f"chosen.{request.to}", tuple(summary_by_key), tuple(omissions))


def _resolve_hits(
    server_state: ServerState, selected_hits: Sequence[SelectedHit], summary_by_key: dict[str, ServedSummary]
) -> tuple[list[Hit], list[str]]:
    """Return the hits, and a message for each that is omitted. A hit keeps its times even if its segment was edited."""
    references, omissions = [], []
    for hit in selected_hits:
        name = hit.label or f"{hit.video} at {hit.start:g} s"
        span = Span(*(Fraction(time).limit_denominator(10**6) for time in (hit.start, hit.end)))
        if (summary := summary_by_key.get(hit.video)) is None:
            omissions.append(f"{name}: its video is no longer in the archive")
        elif span.duration < 0 or span.compute_overlap(summary.row.span) < 0:
            omissions.append(f"{name}: {hit.start:g} s to {hit.end:g} s is not a time range in {summary.title}")
        else:
            references.append(HitReference(summary.row, hit.segment, span, hit.summary))
    hits = server_state.run_with_catalog(lambda catalog: look_up_hits(catalog, references))
    return hits, server_state.format_user_messages(omissions)


def _write_clip_archive(
    server_state: ServerState,
    hits: Sequence[Hit],
    summary_by_path: dict[Path, ServedSummary],
    earlier_omissions: list[str],
    path: Path,
    progress: ProgressCallback | None,
) -> list[str]:
    """Write a ZIP file of clips to `path`, and return all omissions. It lists them too, in `ERROR_LIST_FILE_NAME`."""
    if (seconds := sum(hit.span.duration for hit in hits)) > MAX_TOTAL_CLIP_SECONDS:
        raise LimitError(
            f"the clips must last at most {MAX_TOTAL_CLIP_SECONDS // 60} minutes, got {float(seconds) / 60:.0f}; "
            "choose fewer"
        )
    error_by_description = {key: _check_clip_source(server_state, summary) for key, summary in summary_by_path.items()}
    available_hits = [hit for hit in hits if not error_by_description[hit.description]]
    with tempfile.TemporaryDirectory(prefix="mp7gen-clips-", ignore_cleanup_errors=True) as clip_directory:
        clips = write_clips(available_hits, clip_directory, progress=progress)
        clip_errors = (
            server_state.format_video_error(summary_by_path[clip.description], clip.problem)
            for clip in clips
            if clip.problem and clip.description
        )
        source_errors = filter(None, error_by_description.values())
        omissions = server_state.format_user_messages([*earlier_omissions, *source_errors, *clip_errors])
        if not any(clip.path for clip in clips):
            raise VideoError(f"no clip could be cut. {' '.join(omissions)}")
        with zipfile.ZipFile(path, "w") as zip_file:
            for clip_path in filter(None, (clip.path for clip in clips)):
                zip_file.write(clip_path, clip_path.name)
            if omissions:
                zip_file.writestr(ERROR_LIST_FILE_NAME, "".join(f"{message}\n" for message in omissions))
    return omissions


def _check_clip_source(server_state: ServerState, summary: ServedSummary) -> str | None:
    """Return an error message if the video cannot be served, or if `write_clips` would find another file for it.

    `write_clips` locates videos by itself, without the server's verification.
    """
    try:
        servable_video = server_state.get_proxy_source(summary).video_file
        if (
            find_verified_video(server_state.read_stored_description(summary)[0], summary.row.path).path
            != servable_video.path
        ):
            return f"{summary.file_name}: two files may be this video"
    except Mp7genError as error:
        return server_state.format_video_error(summary, error)
    return None
