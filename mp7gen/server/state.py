"""The state of a running server. The XML files remain the source of truth: cache entries are validated before use."""

import logging
import os
import time
from collections import OrderedDict
from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import replace
from pathlib import Path
from threading import Lock, Thread

from mp7gen.common.callbacks import ProgressCallback
from mp7gen.errors import MissingFileError, Mp7genError, StoreError
from mp7gen.filesystem.paths import StrPath, format_path, resolve_symlinks
from mp7gen.model import Description
from mp7gen.model.baseline import LOW_CONFIDENCE_THRESHOLD
from mp7gen.mpeg7.document import read_xml_bytes
from mp7gen.mpeg7.write.description_writer import DescriptionWriter
from mp7gen.oai.repository import Repository
from mp7gen.oai.repository_options import RepositoryOptions
from mp7gen.publication import PublicationPolicy, publish_description, publish_message, publish_name
from mp7gen.server.background_jobs import BackgroundJobRunner
from mp7gen.server.download_jobs import DownloadRegistry
from mp7gen.server.duplicate_scan import DuplicateScan, DuplicateScanner
from mp7gen.server.file_cache import FileCache
from mp7gen.server.jobs.job_queue import JobQueue
from mp7gen.server.jobs.source_directories import SourceDirectories
from mp7gen.server.proxy import ProxyService, ProxySource
from mp7gen.server.served_summary import ServedSummary, decode_video_key
from mp7gen.server.uploads import UploadRegistry
from mp7gen.server.video_verification import find_servable_video
from mp7gen.store import store_paths
from mp7gen.store.catalog import Catalog, run_with_catalog
from mp7gen.store.published_store import PublishedStore
from mp7gen.store.stored_xml import parse_description
from mp7gen.store.video_summary import read_revision

logger = logging.getLogger(__name__)

# A store with this many descriptions or shots (about ten hours) is searched in worker processes. A smaller one has few
# users, and its searches are too short to justify the workers' memory.
MIN_LARGE_STORE_DESCRIPTIONS, MIN_LARGE_STORE_SHOTS = 100, 8000
_MAX_CACHED_DESCRIPTIONS = 8
_MAX_CACHED_WRITERS = 4
_UNDO_CACHE_BYTES = 256 << 20
_VIDEO_RETRY_DELAY_SECONDS = 10  # How long the error for an unusable video is cached.


class NotFoundError(MissingFileError):
    """The requested video or file is not in the store, or cannot be served."""


def compute_revision(xml: bytes) -> str:
    """Return the revision of a description: the hexadecimal digest of its `xml` bytes."""
    return store_paths.compute_digest(xml).hex()


def _format_missing_video_message(display_name: str) -> str:
    return f"{format_path(display_name)}: no such video in the store"


class ServerState:
    """One served store, with the caches and services that all requests share.

    If it is read-only, `store` is a `PublishedStore`, `read_description` returns the publishable copy, and
    `format_user_message` removes directories. A route that uses only these cannot reveal anything private.
    """

    def __init__(
        self,
        store: Path,
        *,
        read_only: bool = False,
        publish_field: str | Iterable[str] = (),
        video_directories: Sequence[Path] = (),
        source_directories: Sequence[Path] = (),
        cache_bytes: float = 1e9,
        pictures_model: StrPath | None = None,
        oai_options: RepositoryOptions | None = None,
    ) -> None:
        store_paths.require_store(store)
        self.store, self.pictures_model = resolve_symlinks(store), pictures_model
        self.name = format_path(self.store.name or self.store)
        oai_options = oai_options or RepositoryOptions.from_options(publish_field=publish_field)
        self.oai_repository = Repository(self.store, oai_options)
        self.read_only = read_only or not os.access(self.store, os.W_OK)
        self.policy = PublicationPolicy.from_options(publish_field) if self.read_only else None
        if self.policy:
            self.store, self.name = PublishedStore(self.store, self.policy), "Archive"
        cache_directory = store_paths.get_user_cache_directory(self.store)
        # Use a sibling of the private catalog's directory, which is emptied when the catalog is rebuilt.
        cache_directory = cache_directory.with_name(f"{cache_directory.name}-served")
        self.proxy_service = ProxyService(FileCache(cache_directory / "copies", cache_bytes))
        self.undo_cache = FileCache(cache_directory / "versions", _UNDO_CACHE_BYTES)
        self.uploads, self.job_runner = UploadRegistry(), BackgroundJobRunner()
        self.downloads = DownloadRegistry()
        self.source_directories = SourceDirectories(source_directories)
        self.job_queue: JobQueue | None = None
        self.duplicate_scanner = DuplicateScanner(self.store, self.job_runner)
        self._trusted_directories = [self.store, *map(resolve_symlinks, video_directories)]
        self._summary_by_name: dict[str, ServedSummary] = {}
        self._name_by_display_name: dict[str, str] = {}
        # With the stat signature of the XML file, so that `get_summary` need not open the catalog.
        self._signed_summary_by_name: dict[str, tuple[str, ServedSummary]] = {}
        # By name: (cache key, time after which an error is retried, result of verifying the video).
        self._proxy_source_cache: dict[str, tuple[object, float, ProxySource | Mp7genError]] = {}
        self._description_by_revision: OrderedDict[str, Description] = OrderedDict()
        self._writer_by_name: OrderedDict[str, DescriptionWriter] = OrderedDict()
        self._catalog_revision, self._shot_count, self._lock = "", 0, Lock()

    @property
    def is_large_store(self) -> bool:
        return len(self._summary_by_name) >= MIN_LARGE_STORE_DESCRIPTIONS or self._shot_count >= MIN_LARGE_STORE_SHOTS

    def prepare_caches(self, progress: ProgressCallback | None = None) -> None:
        """Load all video summaries and start loading the image search model, to speed up the first request."""
        if self.policy:
            for problem in run_with_catalog(Path(self.store), lambda catalog: catalog.problems, progress=progress):
                logger.warning("not served: %s", problem.message)
        run_with_catalog(self.store, self.list_summaries, progress=progress)
        if self.has_track_kind("pictures"):
            from mp7gen.store.search.showing import prepare

            Thread(target=prepare, args=(self.store,), daemon=True).start()

    def start_job_queue(self, model_by_pass: Mapping[str, StrPath | None]) -> None:
        """Accept ingest jobs from `source_directories`, and resume the unfinished ones."""
        if self.read_only:
            raise StoreError(f"{format_path(self.store)}: the store is read-only, so --ingest-from cannot add to it")
        self.job_queue = JobQueue(
            self.store, self.source_directories, {"pictures": self.pictures_model, **model_by_pass}
        )

    def close(self) -> None:
        if self.job_queue:
            self.job_queue.close()
        self.oai_repository.close()
        self.job_runner.close()
        self.proxy_service.close()
        self.uploads.close()
        self.downloads.close()

    def run_with_catalog[Result](self, callback: Callable[[Catalog], Result]) -> Result:
        return run_with_catalog(self.store, callback)

    def find_summary(self, catalog: Catalog, name: str) -> ServedSummary | None:
        """Return the summary of the description called `name`, or None. Call it in a read transaction of `catalog`."""
        return self._find_summary_at_revision(catalog, name, read_revision(catalog, name))

    def _find_summary_at_revision(self, catalog: Catalog, name: str, revision: str | None) -> ServedSummary | None:
        cached_summary = self._summary_by_name.get(name)
        if cached_summary and cached_summary.revision == revision:
            return cached_summary
        for row in catalog.get_rows_by_name(name):
            summary = ServedSummary.from_catalog(catalog, row, low_confidence_threshold=LOW_CONFIDENCE_THRESHOLD)
            self._summary_by_name[name] = summary
            return summary
        return None

    def list_summaries(self, catalog: Catalog) -> list[ServedSummary]:
        """Return the summaries of all stored videos, sorted by name, and drop removed videos from the cache."""
        with catalog.read_transaction():
            self._catalog_revision = catalog.revision
            summaries = [
                self._find_summary_at_revision(catalog, *item) for item in sorted(catalog.get_file_digests().items())
            ]
        self._shot_count = sum(summary.shot_count for summary in summaries if summary)
        self._summary_by_name = {summary.row.name: summary for summary in summaries if summary}
        return [summary for summary in summaries if summary]

    def get_summary(self, key: str) -> ServedSummary:
        """Return the summary of the video that the API calls `key`, or raise `NotFoundError`.

        Only a name that the catalog lists is used to access a file, which prevents path traversal.
        """
        display_name = decode_video_key(key)
        if not self.policy:
            return self._get_summary_by_name(display_name, display_name)
        if display_name not in self._name_by_display_name:
            names = self.run_with_catalog(lambda catalog: catalog.get_file_names())
            self._name_by_display_name = {publish_name(name): name for name in names}
        return self._get_summary_by_name(self._name_by_display_name.get(display_name, ""), display_name)

    def _get_summary_by_name(self, name: str, display_name: str) -> ServedSummary:
        stat_signature = store_paths.read_stat_signature(self.store / name) if name in self._summary_by_name else ""
        cached_signature, cached_summary = self._signed_summary_by_name.get(name, ("", None))
        if cached_summary and stat_signature and stat_signature == cached_signature:
            return cached_summary

        def look_up_summary(catalog: Catalog) -> ServedSummary:
            with catalog.read_transaction():
                if summary := self.find_summary(catalog, name):
                    return summary
            error_messages = (problem.message for problem in catalog.problems if problem.path == self.store / name)
            raise NotFoundError(next(error_messages, _format_missing_video_message(display_name)))

        summary = self.run_with_catalog(look_up_summary)
        self._signed_summary_by_name[name] = stat_signature, summary
        return summary

    def get_summary_by_path(self, description_path: StrPath) -> ServedSummary:
        name = self.get_name_in_store(description_path)
        return self._get_summary_by_name(name, "the video" if self.policy else name)

    def get_summaries_by_path(self, catalog: Catalog, description_paths: Iterable[Path]) -> dict[Path, ServedSummary]:
        """Map `description_paths` to their summaries, omitting descriptions that have been removed from the store."""
        # Reload all summaries, so that `has_track_kind` reflects videos that were ingested since.
        if catalog.revision != self._catalog_revision:
            self.list_summaries(catalog)
        with catalog.read_transaction():
            revision_by_name = catalog.get_file_digests()
            name_by_path = {path: self.get_name_in_store(path) for path in dict.fromkeys(description_paths)}
            summary_by_path = {
                path: self._find_summary_at_revision(catalog, name, revision_by_name.get(name))
                for path, name in name_by_path.items()
            }
        return {path: summary for path, summary in summary_by_path.items() if summary}

    def poll_duplicates(self) -> DuplicateScan:
        """Return the latest scan, without the pairs of any video that was restricted or removed while it ran."""
        scan = self.duplicate_scanner.poll_scan(self.run_with_catalog(lambda catalog: catalog.revision))
        if not scan.pairs:
            return scan
        scanned_paths = [path for pair in scan.pairs for path in (pair.description, pair.other_description)]
        paths = self.run_with_catalog(lambda catalog: self.get_summaries_by_path(catalog, scanned_paths)).keys()
        return replace(scan, pairs=[pair for pair in scan.pairs if {pair.description, pair.other_description} <= paths])

    def has_track_kind(self, kind: str, *, refresh: bool = False) -> bool:
        """Return whether any video has a track of `kind`. With `refresh`, recheck the catalog if none has."""
        if any(track.kind == kind for summary in list(self._summary_by_name.values()) for track in summary.row.tracks):
            return True
        if refresh:
            self.run_with_catalog(lambda catalog: self.get_summaries_by_path(catalog, ()))
        return refresh and self.has_track_kind(kind)

    def format_user_message(self, message: str) -> str:
        """Format `message` as a sentence for a client, with description paths made relative to the store."""
        text = format_path(message)
        store_prefix = format_path(os.path.join(self.store, ""))  # noqa: PTH118
        if self.policy:
            for summary in list(self._summary_by_name.values()) if store_prefix in text else ():
                text = text.replace(format_path(summary.row.path), format_path(summary.row.display_name))
            text = publish_message(text.replace(f"{format_path(self.store)}: ", ""))
        text = text.replace(store_prefix, "")
        first_word = text.partition(" ")[0]
        # Capitalize the first word, unless it may be a file name.
        text = text[:1].upper() + text[1:] if first_word.isalpha() and first_word.islower() else text
        return text if text.endswith((".", "?")) else f"{text}."

    def format_user_messages(self, messages: Iterable[str]) -> list[str]:
        """Format each distinct one of `messages` with `format_user_message`."""
        return [self.format_user_message(message) for message in dict.fromkeys(messages)]

    def get_name_in_store(self, description_path: StrPath) -> str:
        return Path(description_path).relative_to(self.store).as_posix()

    def read_description(self, summary: ServedSummary) -> tuple[Description, str]:
        """Read the XML file of `summary`, and return its current description and revision."""
        if not self.policy:
            return self.read_stored_description(summary)
        try:
            description, revision = self.read_stored_description(summary)
            return publish_description(description, self.policy), revision
        except Mp7genError as error:  # It was restricted, corrupted or deleted since `summary` was read.
            raise NotFoundError(_format_missing_video_message(summary.row.display_name)) from error

    def read_stored_description(self, summary: ServedSummary) -> tuple[Description, str]:
        """Like `read_description`, but never the publishable copy. Do not send the result to a client."""
        xml = read_xml_bytes(summary.row.path)
        return self.parse_description(xml, summary), self.find_revision(xml)

    def format_video_error(self, summary: ServedSummary, error: Mp7genError | str) -> str:
        """Return the message for an `error` in opening the video of `summary`. It may name the video's directory."""
        if not self.policy:
            return str(error)
        logger.info("%s", error)
        return f"{summary.file_name} is not available"

    def parse_description(self, xml: bytes, summary: ServedSummary) -> Description:
        """Parse `xml`, using a least-recently-used cache keyed by revision."""
        revision = self.find_revision(xml)
        description = self._description_by_revision.get(revision) or parse_description(xml, summary.row.name)
        return self._cache_description(revision, description)

    def find_revision(self, xml: bytes) -> str:
        """Return `compute_revision(xml)`. Comparing `xml` with the cached documents is faster than hashing it."""
        with self._lock:
            cached_items = list(self._description_by_revision.items())
        revisions = (revision for revision, description in cached_items if description.originals[0].xml == xml)
        return next(revisions, None) or compute_revision(xml)

    def serialize_description(self, description: Description, summary: ServedSummary) -> bytes:
        """Return `to_xml(description)`, an edited version of `summary`, and prepare `parse_description` for it."""
        with self._lock:  # Remove the writer while it is in use, because it is not thread-safe.
            writer = self._writer_by_name.pop(summary.row.name, None) or DescriptionWriter()
        xml, parsed_description = writer.serialize_and_read(description)
        self._cache_description(compute_revision(xml), parsed_description)
        with self._lock:
            self._writer_by_name[summary.row.name] = writer
            while len(self._writer_by_name) > _MAX_CACHED_WRITERS:
                self._writer_by_name.popitem(last=False)
        return xml

    def _cache_description(self, revision: str, description: Description) -> Description:
        with self._lock:
            self._description_by_revision[revision] = description
            self._description_by_revision.move_to_end(revision)
            while len(self._description_by_revision) > _MAX_CACHED_DESCRIPTIONS:
                self._description_by_revision.popitem(last=False)
        return description

    def get_proxy_source(self, summary: ServedSummary) -> ProxySource:
        """Return the video of `summary`. Raise `NotFoundError` if it is offline or fails verification."""
        file_stat, row = summary.get_file_stat(), summary.row
        file_identity = None
        if file_stat:
            file_identity = file_stat.st_ino, file_stat.st_size, file_stat.st_mtime_ns, file_stat.st_ctime_ns
        cache_key = file_identity, row.media, row.span, summary.has_breaks
        cached_key, retry_time, source_or_error = self._proxy_source_cache.get(row.name, (None, 0, None))
        is_retry_due = isinstance(source_or_error, Exception) and time.monotonic() > retry_time
        if not source_or_error or cached_key != cache_key or is_retry_due:
            try:
                if not file_stat:
                    raise MissingFileError(f"{summary.file_name} is not where its description says")
                # Only the store's own catalog records which files `ingest` has verified.
                video_file = run_with_catalog(
                    Path(self.store), lambda catalog: find_servable_video(catalog, summary, self._trusted_directories)
                )
                source_or_error = ProxySource.from_video_file(video_file, row, file_identity)
            except Mp7genError as error:
                source_or_error = error
            retry_time = time.monotonic() + _VIDEO_RETRY_DELAY_SECONDS
            self._proxy_source_cache[row.name] = cache_key, retry_time, source_or_error
        if isinstance(source_or_error, Mp7genError):
            raise NotFoundError(self.format_video_error(summary, source_or_error))
        return source_or_error
