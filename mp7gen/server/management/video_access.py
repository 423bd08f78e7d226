"""Restrict and withdraw a stored video, and undo both."""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from datetime import datetime
from typing import Self

from mp7gen.filesystem.paths import format_path
from mp7gen.maintenance.removal import remove
from mp7gen.model import Metadata
from mp7gen.mpeg7.document import read_xml_bytes
from mp7gen.mpeg7.write.description_writer import to_xml
from mp7gen.publication import is_access_heading, is_restricted
from mp7gen.server.served_summary import ServedSummary, decode_video_key, encode_video_key
from mp7gen.server.state import NotFoundError, ServerState
from mp7gen.store import writer
from mp7gen.store.catalog import Catalog, run_with_catalog
from mp7gen.store.withdrawals import RECORD_SUFFIX, Withdrawal, WithdrawalIndex

_RESTRICTED_VALUE, _OPEN_VALUE = "restricted", "open"
_MAX_SAVE_ATTEMPTS = 5


@dataclass(frozen=True)
class WithdrawnVideo:
    """A withdrawal. `video` is the key that the video had, and has again once it is restored."""

    id: str
    video: str
    name: str
    identifier: str | None
    time: datetime
    has_description: bool  # If the withdrawn file was erased, undoing only lets `ingest` add the video again.

    @classmethod
    def from_withdrawal(cls, withdrawal: Withdrawal) -> Self:
        return cls(
            id=encode_video_key(withdrawal.record_name.removesuffix(RECORD_SUFFIX)),
            video=encode_video_key(withdrawal.name),
            name=format_path(withdrawal.name.removesuffix(".xml")),
            identifier=withdrawal.identifier,
            time=withdrawal.time,
            has_description=withdrawal.description_path.exists(),
        )


def list_restrictions(metadata: Metadata) -> list[tuple[str, str]]:
    """Return the fields of `metadata` that restrict its video."""
    return [field for field in metadata.fields if is_restricted(Metadata(fields=(field,)))]


def _iter_restricted_fields(metadata: Metadata) -> Iterator[tuple[str, str]]:
    """Yield the fields of unrestricted `metadata`, with one restriction in place of its access fields."""
    yield from (field for field in metadata.fields if not is_access_heading(field[0]))
    yield next((heading for heading, _ in metadata.fields if is_access_heading(heading)), "access"), _RESTRICTED_VALUE


def _iter_open_fields(metadata: Metadata) -> Iterator[tuple[str, str]]:
    """Yield the fields of `metadata` with each restriction lifted. Its wording is kept in a private field."""
    restrictions = list_restrictions(metadata)
    for heading, text in metadata.fields:
        is_restriction = (heading, text) in restrictions
        yield heading, _OPEN_VALUE if is_restriction else text
        if is_restriction and text != _RESTRICTED_VALUE:
            yield f"former {heading}", text


def set_restriction(server_state: ServerState, summary: ServedSummary, *, restricted: bool) -> None:
    """Restrict the video of `summary`, or lift all its restrictions. Concurrent edits are kept."""
    for attempt_number in range(1, _MAX_SAVE_ATTEMPTS + 1):
        old_xml = read_xml_bytes(summary.row.path)
        description = server_state.parse_description(old_xml, summary)
        if is_restricted(description.metadata) == restricted:
            return
        fields = (_iter_restricted_fields if restricted else _iter_open_fields)(description.metadata)
        metadata = replace(description.metadata, fields=tuple(dict.fromkeys(fields)))
        new_xml = to_xml(replace(description, metadata=metadata))
        try:
            new_description = server_state.parse_description(new_xml, summary)
            writer.save_description(server_state.store, summary.row.name, old_xml, new_xml, new_description)
        except writer.ConflictError:
            if attempt_number == _MAX_SAVE_ATTEMPTS:
                raise
        else:
            return


def list_identical_videos(server_state: ServerState, summary: ServedSummary) -> list[ServedSummary]:
    """Return the other descriptions of the same file content. Restricting or withdrawing one leaves the others."""

    def find_summaries(catalog: Catalog) -> list[ServedSummary]:
        rows = catalog.get_rows_by_video_hash(summary.row.media.sha256) if summary.row.media.sha256 else []
        paths = [row.path for row in rows if row.name != summary.row.name]
        return list(server_state.get_summaries_by_path(catalog, paths).values()) if paths else []

    return server_state.run_with_catalog(find_summaries)


def withdraw_video(server_state: ServerState, summary: ServedSummary) -> WithdrawnVideo:
    return WithdrawnVideo.from_withdrawal(remove(summary.row.path, server_state.store)[0])


def list_withdrawn_videos(server_state: ServerState, key: str | None = None) -> list[WithdrawnVideo]:
    """Return the withdrawals, newest first: all of them, or those of the video `key`."""
    withdrawals = WithdrawalIndex(server_state.store).refresh().withdrawals
    selected = [item for item in withdrawals if key is None or item.name == decode_video_key(key)]
    return sorted(map(WithdrawnVideo.from_withdrawal, selected), key=lambda video: video.time, reverse=True)


def restore_video(server_state: ServerState, withdrawal_id: str) -> WithdrawnVideo:
    """Undo one withdrawal. It is selected by its id, because several withdrawn videos may have had the same name."""

    def restore_description(catalog: Catalog) -> WithdrawnVideo:
        with catalog.hold_lock():
            for withdrawal in WithdrawalIndex(catalog.store).refresh().withdrawals:
                if withdrawal.record_name == decode_video_key(withdrawal_id) + RECORD_SUFFIX:
                    video = WithdrawnVideo.from_withdrawal(withdrawal)
                    withdrawal.restore_description()
                    catalog.refresh_tables()
                    return video
        raise NotFoundError("there is no such withdrawal; the video may have been restored already")

    return run_with_catalog(server_state.store, restore_description, for_writing=True)
