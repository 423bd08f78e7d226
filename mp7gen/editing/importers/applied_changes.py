"""Record what the last applied list changed, so that the same list can be edited and applied again.

The revisions in a list still hold the state at its export. Without this record, the list's own earlier changes would
count as newer edits, and conflict with it.
"""

import os
from collections.abc import Collection, Set
from dataclasses import replace
from fractions import Fraction

from mp7gen.editing.importers.row_revision import compute_annotation_digests, compute_digest, compute_text_digest
from mp7gen.filesystem.paths import StrPath
from mp7gen.model import Description
from mp7gen.timecode import format_clock_time

APPLIED_LIST_SETTING = "applied-list"


def compute_start_key(level_name: str, time: Fraction) -> str:
    return compute_digest(f"{level_name} {time}")


def compute_value_key(segment_id: str | None, field_name: str, value: str | None) -> str:
    """Return the key of a transition kind, or of the digest of a title or an annotation."""
    return compute_digest(f"{segment_id} {field_name} {value}")


def index_values(description: Description) -> dict[str, str]:
    """Return a label for each value of `description` that a list can set, by its key."""
    label_by_key = {}
    for level_name, segments in (("shot", description.shots), ("scene", description.scenes)):
        for segment in segments:
            start_label = f"the start of {segment.id} at {format_clock_time(segment.span.start)}"
            label_by_key[compute_start_key(level_name, segment.span.start)] = start_label
            title_key = compute_value_key(segment.id, "title", compute_text_digest(segment.title))
            label_by_key[title_key] = f"the title of {segment.id}"
            for digest in compute_annotation_digests(segment.annotations):
                label_by_key[compute_value_key(segment.id, "annotation", digest)] = f"an annotation of {segment.id}"
    for shot_id, opening in description.get_shot_openings().items():
        label_by_key[compute_value_key(shot_id, "transition", opening.kind)] = f"the transition of {shot_id}"
    return label_by_key


def _compute_path_digest(path: StrPath) -> str:
    return compute_digest(os.path.realpath(path))


def find_applied_keys(description: Description, path: StrPath, listed_keys: Set[str]) -> frozenset[str]:
    """Return the keys of the values that the list at `path`, which now sets `listed_keys`, set earlier.

    A colleague's copy of the same export may be saved at the same path. The list therefore counts as the same one only
    if it repeats at least half of the earlier changes.
    """
    path_digest, *keys = dict(description.settings).get(APPLIED_LIST_SETTING, "").split() or [""]
    if path_digest != _compute_path_digest(path):
        return frozenset()
    return frozenset(keys if 2 * len(listed_keys & set(keys)) >= len(keys) else ())


def record_applied_keys(description: Description, path: StrPath, keys: Collection[str]) -> Description:
    """Return `description` with `keys` as the values that the list at `path` has set."""
    if not keys:
        return description
    value = " ".join([_compute_path_digest(path), *sorted(keys)])
    return replace(description, settings=tuple((dict(description.settings) | {APPLIED_LIST_SETTING: value}).items()))
