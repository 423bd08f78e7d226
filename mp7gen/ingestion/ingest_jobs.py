"""The functions that ingest runs in worker processes. They only read files; the parent writes their results."""

from contextlib import suppress
from dataclasses import dataclass, replace
from pathlib import Path
from urllib.parse import urlsplit

from mp7gen.analysis.audio.results import AudioResults
from mp7gen.analysis.titles.scene_titles import refresh_titles
from mp7gen.common.callbacks import ProgressCallback
from mp7gen.editing.merge.manual_edits import IMPORTS_SETTING
from mp7gen.editing.restructuring import normalize_structure
from mp7gen.errors import DescriptionError, Mp7genError
from mp7gen.filesystem.paths import format_path
from mp7gen.filesystem.uris import build_media_uri, resolve_media_uri
from mp7gen.model import Description, Media, Span, Track
from mp7gen.model.audio_summary import list_audio_notices
from mp7gen.model.baseline import has_annotations, has_manual_edits
from mp7gen.model.caption_errors import list_caption_notices
from mp7gen.model.caption_results import CaptionResults
from mp7gen.model.subtitle_timing import list_timing_notices
from mp7gen.model.unread_streams import list_unread_notices
from mp7gen.mpeg7.document import NotWellFormedError, read_xml_bytes
from mp7gen.mpeg7.profile import is_mp7gen_tool
from mp7gen.mpeg7.read.document_splitter import DocumentPart, split_document
from mp7gen.mpeg7.write.description_writer import to_xml
from mp7gen.parallel.threads import count_usable_cores
from mp7gen.recognition.recognition_options import RecognitionOptions
from mp7gen.settings import Settings
from mp7gen.store import store_paths, stored_xml
from mp7gen.store.record_builder import CatalogRecord, build_record
from mp7gen.video.sources.media_source import MediaSource
from mp7gen.video.sources.source_resolution import strip_title_number


@dataclass(frozen=True, slots=True)
class PreparedDocument:
    """A description that is ready to be stored: its XML and its catalog record."""

    xml: bytes
    record: CatalogRecord
    span: Span
    lost: tuple[Span, ...]
    problems: tuple[str, ...]
    unread_stream_messages: tuple[str, ...]
    source_digest: str = ""  # The digest of the file that it was imported from.


# The result is None for a part that is skipped.
type PreparedPart = tuple[DocumentPart, PreparedDocument | Mp7genError | None]


def prepare_document(description: Description, xml: bytes | None = None) -> PreparedDocument:
    """Build the XML and the catalog record of `description`, with current titles. A given `xml` is not changed."""
    if not xml:
        description = refresh_titles(description)
        xml = to_xml(description)
    return PreparedDocument(
        xml,
        build_record(description, xml),
        description.span,
        tuple(description.lost),
        tuple(description.problems),
        (
            *list_unread_notices(description.settings, description.tracks),
            *list_caption_notices(description.tracks),
            *list_timing_notices(description),
            *list_audio_notices(description.media, description.settings),
        ),
    )


def hash_video(media_source: MediaSource, progress: ProgressCallback) -> str:
    return media_source.compute_sha256(progress)


def describe_video(
    media_source: MediaSource,
    uri: str,
    settings: Settings,
    recognition: RecognitionOptions,
    concurrent_job_count: int,
    progress: ProgressCallback,
) -> PreparedDocument:
    """Describe one of `concurrent_job_count` videos that are processed at once.

    Without recognition passes, it uses twice its fraction of the cores, so that it can use those that become idle.
    """
    from mp7gen.pipeline import describe

    thread_count = (
        _compute_threads_per_job(concurrent_job_count)
        if recognition.passes
        else min(count_usable_cores(), max(2, 2 * count_usable_cores() // concurrent_job_count))
    )
    return prepare_document(
        describe(
            media_source,
            settings=settings,
            recognise=recognition,
            thesaurus=None,  # The parent adds the subjects, from the store's thesaurus.
            uri=uri,
            progress=progress,
            threads=thread_count,
        )
    )


def _compute_threads_per_job(concurrent_job_count: int) -> int:
    """Divide the cores evenly. A model's threads run in lockstep, so more threads than cores only add waiting."""
    return max(count_usable_cores() // concurrent_job_count, 1)


def add_passes(
    media_source: MediaSource,
    recognition: RecognitionOptions,
    media: Media,
    span: Span,
    shot_starts: tuple[float, ...],
    include_audio_passes: bool,
    include_captions: bool,
    audio_selection: str | None,
    concurrent_job_count: int,
    progress: ProgressCallback,
) -> tuple[tuple[Track, ...], AudioResults, CaptionResults | None]:
    """Run passes on a video that is already described. See `run_additional_passes`."""
    from mp7gen.pipeline import run_additional_passes
    from mp7gen.pipeline_passes import PassRequest

    return run_additional_passes(
        PassRequest(media_source, recognition, progress, _compute_threads_per_job(concurrent_job_count)),
        media,
        span,
        list(shot_starts),
        include_audio_passes=include_audio_passes,
        include_captions=include_captions,
        audio_selection=audio_selection,
    )


def _rebase_media_uri(description: Description, path: str, store: str) -> str | None:
    """Return the relative `MediaUri` of the description at `path` rebased to `store`, or None if it must not change."""
    uri = description.media.uri
    cwd_relative_path = resolve_media_uri(uri or "")
    description_relative_path = resolve_media_uri(uri or "", description=path)
    if (
        cwd_relative_path is None
        or description_relative_path is None
        or cwd_relative_path.is_absolute()
        or urlsplit(uri).scheme
    ):
        return None
    # `describe > FILE` cannot know the output's location, so its URI may be relative to the current directory.
    candidate_paths = description_relative_path, cwd_relative_path
    video_path = next((candidate for candidate in candidate_paths if strip_title_number(candidate).is_file()), None)
    if video_path is None and not description.media.sha256:
        return None
    return build_media_uri(video_path or description_relative_path, description=Path(store) / "new.xml")


def record_import_digest(description: Description, digest: str) -> Description:
    """Return `description` with `digest` in its `imported` setting.

    The source file is then recognised as unchanged even if the catalog is deleted.
    """
    settings = dict(description.settings)
    settings[IMPORTS_SETTING] = " ".join(dict.fromkeys([*settings.get(IMPORTS_SETTING, "").split(), digest]))
    return replace(description, settings=tuple(settings.items()))


def import_description(path: str, store: str, progress: ProgressCallback) -> PreparedDocument | list[PreparedPart]:
    """Read the description at `path`, and prepare it for `store`, preserving its bytes where possible.

    Return a list if the file has several videos, or OAI-PMH records.
    """
    xml = read_xml_bytes(path)
    try:
        parts = split_document(xml, format_path(path))
    except NotWellFormedError:
        parts = None  # `parse_description` decides whether it is a corrupt description or another kind of file.
    if parts is None:
        return _prepare_import(xml, path, store)
    prepared_parts: list[PreparedPart] = []
    for part in parts:
        result: PreparedDocument | Mp7genError | None
        try:
            is_harvested = bool(part.identity.oai_identifier)
            result = _prepare_import(part.xml, path, store, is_harvested=is_harvested) if part.xml else None
        except Mp7genError as error:
            result = DescriptionError(str(error))
        prepared_parts.append((replace(part, xml=b""), result))
        progress(len(prepared_parts), len(parts))
    return prepared_parts


def _prepare_import(xml: bytes, path: str, store: str, *, is_harvested: bool = False) -> PreparedDocument:
    description, digest = stored_xml.parse_description(xml, path), store_paths.compute_digest(xml).hex()
    # A harvested URI is not relative to the directory in which the response was saved.
    old_uri, uri = description.media.uri, None if is_harvested else _rebase_media_uri(description, path, store)
    verbatim_xml: bytes | None = xml
    if uri and old_uri not in (None, uri):
        description, verbatim_xml = (
            stored_xml.replace_media_uri(description, uri),
            stored_xml.replace_media_uri_in_xml(xml, str(old_uri), uri),
        )
    if is_mp7gen_tool(description.tool) and (has_annotations(description) or has_manual_edits(description)):
        with suppress(DescriptionError):  # A manual edit may have made the structure unrepairable.
            return replace(
                prepare_document(normalize_structure(record_import_digest(description, digest))), source_digest=digest
            )
    return replace(prepare_document(description, verbatim_xml), source_digest=digest)
