"""Recognise the videos and descriptions that ingest must not add, because they were withdrawn from the store."""

import os
import shlex
from dataclasses import replace
from pathlib import Path

from mp7gen.editing.merge.corrupt_copies import find_corruption
from mp7gen.editing.merge.version_identity import is_same_footage
from mp7gen.errors import Mp7genError, StoreError
from mp7gen.filesystem.paths import format_path
from mp7gen.filesystem.uris import resolve_media_uri
from mp7gen.ingestion.ingest_jobs import PreparedDocument
from mp7gen.ingestion.outcomes import Action, Outcome
from mp7gen.ingestion.source_discovery import SourceFile
from mp7gen.model import Description
from mp7gen.mpeg7.document import read_xml_bytes
from mp7gen.publication import get_base_name
from mp7gen.store import stored_xml
from mp7gen.store.withdrawals import Withdrawal, WithdrawalIndex


class WithdrawalFilter:
    """Each `check_` method returns the outcome of a withdrawn source, or None. Hold the store's lock to call one."""

    def __init__(self, store: Path) -> None:
        self._store, self._index = store, WithdrawalIndex(store)

    def load_index(self) -> WithdrawalIndex:
        """Return the current withdrawals. Raise `StoreError` if a record is unreadable, since its video is unknown."""
        for problem in self._index.refresh().problems:
            raise StoreError(f"{problem.message}; restore this file from a backup, or delete it")
        return self._index

    def check_video_hash(self, source: SourceFile, sha256: str | None) -> Outcome | None:
        return _build_outcome(source, self.load_index().find_by_checksum(sha256))

    def check_name(self, source: SourceFile, name: str) -> Outcome | None:
        return _build_outcome(source, [item for item in self.load_index().withdrawals if item.name == name])

    def check_undecodable_video(self, source: SourceFile) -> Outcome | None:
        return _build_outcome(source, self.load_index().find_by_video_path(source.real_path))

    def check_described_video(self, source: SourceFile, document: PreparedDocument) -> Outcome | None:
        """Check for the withdrawn file itself, a corrupt copy of it, or a new version at its path."""
        sha256, index = document.record.media.sha256, self.load_index()
        if outcome := self.check_video_hash(source, sha256):
            return outcome
        same_path_withdrawals = index.find_by_video_path(source.real_path)
        candidates = dict.fromkeys([*same_path_withdrawals, *index.find_by_size(source.size_bytes)])
        if not candidates:
            return None
        new = stored_xml.parse_description(document.xml, source.path)
        for withdrawal in candidates:
            is_same_path, old = withdrawal in same_path_withdrawals, _read_withdrawn_description(withdrawal)
            if old is None or not old.media.sha256:  # Nothing can be compared, so the path decides.
                is_withdrawn = is_same_path
            else:
                is_withdrawn = is_same_footage(old, new) or (is_same_path and find_corruption(old, new) is not None)
            if is_withdrawn:
                # Record this file too, so that it is recognised without decoding, and after it is moved.
                replace(withdrawal, checksums=(*withdrawal.checksums, *filter(None, [sha256]))).write_record()
                return _build_outcome(source, [withdrawal])
        return None

    def check_description(self, source: SourceFile, document: PreparedDocument) -> Outcome | None:
        """Check an imported description. One without a SHA-256 is recognised by its bytes or by its `MediaUri`.

        One of another version of the file is recognised by the file's name and its footage.
        """
        index, media = self.load_index(), document.record.media
        withdrawals = index.find_by_checksum(media.sha256) or index.find_by_checksum(document.source_digest)
        if not withdrawals and not media.sha256 and media.uri and "%00" not in media.uri:
            if video_path := resolve_media_uri(media.uri, description=self._store / "new.xml"):
                withdrawals = index.find_by_video_path(os.path.realpath(video_path))
            else:
                withdrawals = [withdrawal for withdrawal in index.withdrawals if withdrawal.uri == media.uri]
        if not withdrawals and media.sha256 and media.uri:
            file_name = get_base_name(media.uri)
            withdrawals = [
                withdrawal
                for withdrawal in index.withdrawals
                if get_base_name(withdrawal.uri or "") == file_name
                and (old := _read_withdrawn_description(withdrawal))
                and is_same_footage(old, stored_xml.parse_description(document.xml, source.path))
            ]
        return _build_outcome(source, withdrawals)


def _read_withdrawn_description(withdrawal: Withdrawal) -> Description | None:
    """Return the description of `withdrawal`, or None if it was deleted or cannot be read."""
    try:
        return stored_xml.parse_description(read_xml_bytes(withdrawal.description_path), withdrawal.description_path)
    except Mp7genError:
        return None


def _build_outcome(source: SourceFile, withdrawals: list[Withdrawal]) -> Outcome | None:
    if not withdrawals:
        return None
    name = format_path(withdrawals[0].name)
    message = (
        f"{format_path(source.path)}: not ingested: {name} was withdrawn on {withdrawals[0].time.date()}; "
        f"`mp7gen remove {shlex.quote(name)} --undo` restores it"
    )
    return Outcome(source.path, Action.WITHDRAWN, message=message)
