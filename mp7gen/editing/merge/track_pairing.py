"""Pair the tracks of a new description with the earlier results of their passes, even if a source was renamed."""

from collections.abc import Callable, Sequence

from mp7gen.model import Track
from mp7gen.model.baseline import compute_cue_digest
from mp7gen.model.caption_results import SERVICE_SETTING


def _get_pass_key(track: Track) -> tuple[object, ...]:
    """Return a key that is equal for successive results of one pass.

    A track from another tool has no pass, and is identified by the digests of its cues.
    """
    return (track.kind, track.source) if track.settings else (track.kind, *map(compute_cue_digest, track.cues))


def _is_same_pass(old: Track, new: Track) -> bool:
    return _get_pass_key(old) == _get_pass_key(new)


def _is_same_service(old: Track, new: Track) -> bool:
    """Return whether both have the same caption channel, service or page of a source, which may have several."""
    old_names, new_names = (set((track.get_setting(SERVICE_SETTING) or "").split(", ")) for track in (old, new))
    return _is_same_pass(old, new) and any(old_names & new_names)


def _is_same_sidecar(old: Track, new: Track) -> bool:
    """Return whether both were read from the same bytes. Of identical sidecars, only one has the cues."""
    return bool(old.source_digest and old.digests and new.digests) and old.source_digest == new.source_digest


def _has_similar_cues(old: Track, new: Track) -> bool:
    """Return whether two sidecars, or two embedded streams, have at least half of their cues in common."""
    if not (old.source and new.source and new.cues) or (old.kind, not old.source_digest) != (
        new.kind,
        not new.source_digest,
    ):
        return False
    old_texts, old_digests = {cue.text for cue in old.cues}, set(old.digests)
    common_count = sum(cue.text in old_texts or compute_cue_digest(cue) in old_digests for cue in new.cues)
    return 2 * common_count >= max(len(old.cues), len(new.cues))


# In order of precedence. Content precedes the name, because two sidecars may exchange their names.
_PAIRING_RULES: tuple[Callable[[Track, Track], bool], ...] = (
    _is_same_service,
    _is_same_sidecar,
    _is_same_pass,
    _has_similar_cues,
)


def pair_tracks(old_tracks: Sequence[Track], new_tracks: Sequence[Track]) -> dict[int, int]:
    """Map the index of each of `old_tracks` that has a successor to that successor's index in `new_tracks`."""
    new_index_by_old: dict[int, int] = {}
    for is_successor in _PAIRING_RULES:
        for old_index, old in enumerate(old_tracks):
            for new_index, new in enumerate(new_tracks):
                is_unpaired = old_index not in new_index_by_old and new_index not in new_index_by_old.values()
                if is_unpaired and is_successor(old, new):
                    new_index_by_old[old_index] = new_index
    return new_index_by_old
