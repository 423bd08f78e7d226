"""Save and undo manual edits, with optimistic concurrency control.

An edit states what its client saw: either the revision of the whole file, or only the values that the edit depends on.
If those have changed since, nothing is written.
"""

from collections.abc import Callable
from compression import zstd
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from dataclasses import dataclass
from threading import Lock
from typing import Annotated, Self

from pydantic import BaseModel, Field, TypeAdapter, ValidationError

from mp7gen.editing import edit_actions
from mp7gen.editing.editor import Editor
from mp7gen.editing.selective_undo import UndoConflictError, revert_edit
from mp7gen.errors import Mp7genError, OptionError
from mp7gen.model import Description
from mp7gen.mpeg7.document import read_xml_bytes
from mp7gen.server.edit_preconditions import (
    FiniteFloat,
    Preconditions,
    check_preconditions,
    is_redundant_split,
    resolve_segment_at,
)
from mp7gen.server.served_summary import ServedSummary
from mp7gen.server.state import ServerState, compute_revision
from mp7gen.store import writer
from mp7gen.store.writer import ConflictError
from mp7gen.video.verified_video import VerifiedVideoFile

ALLOWED_ACTIONS = tuple(name for name, action in edit_actions.EDIT_ACTIONS.items() if not action.is_local_only)
_MAX_WRITE_ATTEMPTS = 3  # Another program may write the file between this server's read and its write.
_UNDO_COMPRESSION_LEVEL = 1
# Edits of one description are serialised by the lock at the hash of its name.
_EDIT_LOCKS = tuple(Lock() for _ in range(64))


class ReadOnlyError(Mp7genError):
    """An edit was requested, but the store is served read-only."""


class EditRequest(BaseModel):
    """One edit of a description. It needs `revision`, `expected` or both."""

    action: str = Field(description=", ".join(ALLOWED_ACTIONS))
    values: list[Annotated[str, Field(max_length=20_000)] | int | FiniteFloat] = Field(
        [], description="The action's arguments, as for `mp7gen edit`."
    )
    revision: str | None = Field(None, description="The edit applies only if the whole file is at this revision.")
    expected: Preconditions | None = Field(None, description="The edit applies only if its target has these values.")
    at: FiniteFloat | None = Field(
        None,
        description='A time in seconds. The first value is then "shot" or "scene", and means the one at that time.',
    )
    id: str | None = Field(
        None, max_length=100, description="A unique id. A request that is repeated with it is applied only once."
    )


@dataclass(frozen=True)
class StartChanges:
    """The start times, in seconds, that an edit added to and removed from the shots or the scenes."""

    added: list[float]
    removed: list[float]

    @classmethod
    def from_starts(cls, old_starts: set[float], new_starts: set[float]) -> Self:
        return cls(sorted(new_starts - old_starts), sorted(old_starts - new_starts))


@dataclass(frozen=True)
class EditResponse:
    """The result of an edit. To undo it, send `revision` to the restore route, with `before` as its `to`."""

    message: str
    before: str
    revision: str
    shot_starts: StartChanges
    scene_starts: StartChanges


_RESPONSE_ADAPTER = TypeAdapter(EditResponse)


def apply_edit(server_state: ServerState, summary: ServedSummary, request: EditRequest) -> EditResponse:
    """Apply `request` to the description and save it. Raise `ConflictError` if a precondition does not hold."""
    if request.revision is None and request.expected is None:
        raise OptionError("an edit needs revision or expected")

    def build_new_xml(old_xml: bytes) -> tuple[bytes, str]:
        if request.revision not in (None, server_state.find_revision(old_xml)):
            raise _build_conflict_error(summary)
        description, values = server_state.parse_description(old_xml, summary), list(map(str, request.values))
        editor = _create_editor(server_state, summary, description)
        edit_actions.validate_edit(request.action, values, ALLOWED_ACTIONS)
        if request.at is not None:
            values = resolve_segment_at(editor.description, values, request.at)
        if request.expected:
            check_preconditions(editor, request.action, values, request.expected)
            if is_redundant_split(editor.description, request.action, values):
                return old_xml, "a shot already starts there"
        message = edit_actions.apply_edit(editor, request.action, values, allowed_actions=ALLOWED_ACTIONS)
        if editor.description == description:
            return old_xml, message
        return server_state.serialize_description(editor.description, summary), message

    response_key = summary.row.name, request.id, request.action, request.values
    with _get_edit_lock(server_state, summary):
        if request.id and (response_json := server_state.undo_cache.get(response_key)):
            with suppress(ValidationError):
                return _RESPONSE_ADAPTER.validate_json(response_json)
        response = _update_file(server_state, summary, build_new_xml)
        if request.id:
            server_state.undo_cache.put(response_key, _RESPONSE_ADAPTER.dump_json(response))
        return response


def restore_revision(
    server_state: ServerState, summary: ServedSummary, revision: str, target_revision: str, *, merge: bool = False
) -> EditResponse:
    """Restore `target_revision` byte for byte from the undo cache, if the file is at `revision`.

    If it is not and `merge` is set, revert only the differences between the two revisions, and keep all later edits.
    """

    def build_new_xml(old_xml: bytes) -> tuple[bytes, str]:
        if server_state.find_revision(old_xml) == revision:
            return _read_cached_xml(server_state, summary, target_revision), "restored"
        if not merge:
            raise _build_conflict_error(summary)
        before, after = (
            server_state.parse_description(_read_cached_xml(server_state, summary, cached_revision), summary)
            for cached_revision in (target_revision, revision)
        )
        editor = _create_editor(server_state, summary, server_state.parse_description(old_xml, summary))
        try:
            revert_edit(editor, before, after)
        except UndoConflictError as error:
            raise ConflictError(str(error)) from error
        return server_state.serialize_description(editor.description, summary), "reverted"

    with _get_edit_lock(server_state, summary):
        return _update_file(server_state, summary, build_new_xml)


def _get_edit_lock(server_state: ServerState, summary: ServedSummary) -> Lock:
    """Return the lock to hold while editing the description of `summary`, or raise `ReadOnlyError`."""
    if server_state.read_only:
        raise ReadOnlyError("the store is served read-only")
    return _EDIT_LOCKS[hash(summary.row.name) % len(_EDIT_LOCKS)]


def _create_editor(server_state: ServerState, summary: ServedSummary, description: Description) -> Editor:
    def find_video_file() -> VerifiedVideoFile | None:
        with suppress(Mp7genError):
            return server_state.get_proxy_source(summary).video_file
        return None

    return Editor(description, find_video_file)


def _read_cached_xml(server_state: ServerState, summary: ServedSummary, revision: str) -> bytes:
    xml = b""
    with suppress(zstd.ZstdError):
        xml = zstd.decompress(server_state.undo_cache.get((summary.row.name, revision)) or b"")
    if compute_revision(xml) != revision:
        raise OptionError(f"revision {revision} is no longer in the undo cache, so it cannot be restored")
    return xml


def _build_conflict_error(summary: ServedSummary) -> ConflictError:
    return ConflictError(f"{summary.title} was changed elsewhere in the meantime, so this change was not made")


def _update_file(
    server_state: ServerState, summary: ServedSummary, build_new_xml: Callable[[bytes], tuple[bytes, str]]
) -> EditResponse:
    """Replace the file's XML with the result of `build_new_xml`, which also returns the response's message."""
    for _ in range(_MAX_WRITE_ATTEMPTS):
        old_xml = read_xml_bytes(summary.row.path)
        new_xml, message = build_new_xml(old_xml)
        with suppress(ConflictError):
            return _save_xml(server_state, summary, old_xml, new_xml, message)
    raise _build_conflict_error(summary)


def _cache_revisions(server_state: ServerState, name: str, xml_by_revision: dict[str, bytes]) -> None:
    for revision, xml in xml_by_revision.items():
        if not server_state.undo_cache.get((name, revision)):
            server_state.undo_cache.put((name, revision), zstd.compress(xml, _UNDO_COMPRESSION_LEVEL))


def _save_xml(
    server_state: ServerState, summary: ServedSummary, old_xml: bytes, new_xml: bytes, message: str
) -> EditResponse:
    """Replace `old_xml` with `new_xml` on disk and in the catalog, and put both in the undo cache."""
    name, before, revision = summary.row.name, server_state.find_revision(old_xml), server_state.find_revision(new_xml)
    if new_xml == old_xml:
        return EditResponse(message, before, revision, StartChanges([], []), StartChanges([], []))
    old, new = (server_state.parse_description(xml, summary) for xml in (old_xml, new_xml))
    with ThreadPoolExecutor(1) as executor:  # Compression releases the global interpreter lock.
        caching = executor.submit(_cache_revisions, server_state, name, {before: old_xml, revision: new_xml})
        writer.save_description(server_state.store, name, old_xml, new_xml, new, digest=bytes.fromhex(revision))
        caching.result()
    shot_starts = ({float(shot.span.start) for shot in version.shots} for version in (old, new))
    scene_starts = ({float(scene.span.start) for scene in version.scenes} for version in (old, new))
    return EditResponse(
        message, before, revision, StartChanges.from_starts(*shot_starts), StartChanges.from_starts(*scene_starts)
    )
