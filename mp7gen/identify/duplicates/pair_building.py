"""Decide the relation of two stored recordings, and the verdict on their sound, from the parts that they share."""

from collections.abc import Callable, Sequence

from mp7gen.alignment.audio.mix_languages import list_mix_languages
from mp7gen.alignment.cut_snapping import CutList, snap_overlap
from mp7gen.alignment.versions.time_ranges import TimeRange, measure_union_seconds, merge_ranges
from mp7gen.fingerprint.audio.peak_format import AudioFingerprint
from mp7gen.identify.duplicates.overlap_search import get_content_key
from mp7gen.identify.duplicates.sound_search import SharedPart
from mp7gen.identify.matching.catalog_adapter import build_match
from mp7gen.identify.matching.widely_shared import COPY_COVERAGE_FRACTION, is_whole_video
from mp7gen.identify.results import Duplicate, Match, MatchedBy, Recording, Relation, Sound
from mp7gen.identify.sound_verdicts import classify_sound
from mp7gen.store.catalog_row import CatalogRow

FlaggedPart = tuple[SharedPart, bool]  # with whether it is widely shared


def build_duplicate(
    row: CatalogRow,
    other_row: CatalogRow,
    flagged_parts: list[FlaggedPart],
    get_audio: Callable[[int], AudioFingerprint | None],
    get_cuts: Callable[[int], CutList],
) -> Duplicate:
    """Return the pair that `flagged_parts` connect. If they share pictures, only those parts decide the relation."""
    audio, other_audio = get_audio(row.id), get_audio(other_row.id)
    mixes, other_mixes = list_mix_languages(row.media, audio), list_mix_languages(other_row.media, other_audio)
    is_same_file = get_content_key(row) == get_content_key(other_row)

    def classify_parts(parts: Sequence[SharedPart]) -> Sound:
        if is_same_file:
            return Sound.SAME if mixes or other_mixes else Sound.NONE
        is_compared = all(part.same_seconds is not None for part in parts)
        same_seconds = sum(part.same_seconds or 0.0 for part in parts) if is_compared else None
        return classify_sound(mixes, other_mixes, same_seconds, sum(part.different_seconds for part in parts))

    matches = [
        build_match(
            snap_overlap(part.overlap, get_cuts(row.id), get_cuts(other_row.id))
            if part.has_same_pictures
            else part.overlap,
            other_row,
            row.media,
            row.span,
            widely_shared=is_widely_shared,
            matched_by=_get_matched_by(part.has_same_pictures, classify_parts([part])),
        )
        for part, is_widely_shared in flagged_parts
    ]
    has_same_pictures = any(part.has_same_pictures for part, _ in flagged_parts)
    main_parts = [part for part, _ in flagged_parts if part.has_same_pictures == has_same_pictures]
    main_matches = [match for match in matches if (match.matched_by is not MatchedBy.AUDIO) == has_same_pictures]
    sound, different_seconds = classify_parts(main_parts), sum(part.different_seconds for part in main_parts)
    query_ranges = [(match.query_start, match.query_end) for match in main_matches]
    source_ranges = [(match.start, match.end) for match in main_matches]
    if has_same_pictures or is_same_file:
        is_query_covered = _is_covered(row, query_ranges, main_matches)
        is_source_covered = _is_covered(other_row, source_ranges, main_matches)
    else:  # Sound alone never covers a video. Music under other speech does not count either.
        is_query_covered = row.media.is_audio_only and _is_covered(
            row, query_ranges, main_matches, audio, different_seconds
        )
        is_source_covered = other_row.media.is_audio_only and _is_covered(
            other_row, source_ranges, main_matches, other_audio, different_seconds
        )
    relation = Relation.SHARED
    if is_query_covered:
        relation = Relation.COPY if is_source_covered else Relation.EXCERPT
    return Duplicate(
        relation=relation,
        video=row.video_display_name,
        description=row.path,
        other_video=other_row.video_display_name,
        other_description=other_row.path,
        seconds=round(measure_union_seconds(query_ranges), 3),
        parts=tuple(sorted(matches, key=lambda match: match.query_start)),
        matched_by=_get_matched_by(has_same_pictures, sound),
        sound=sound,
        different_sound_seconds=0.0 if sound is Sound.MUTE else round(float(different_seconds), 3),
        mixes=mixes,
        other_mixes=other_mixes,
        identifier=row.metadata.identifier,
        title=row.metadata.title,
        rights=row.metadata.rights,
        other_identifier=other_row.metadata.identifier,
        other_title=other_row.metadata.title,
        other_rights=other_row.metadata.rights,
        recording=Recording(row.media, row.span),
    )


def _get_matched_by(has_same_pictures: bool, sound: Sound) -> MatchedBy:
    if not has_same_pictures:
        return MatchedBy.AUDIO
    return MatchedBy.BOTH if sound.is_main_mix_equal else MatchedBy.VIDEO


def _is_covered(
    row: CatalogRow,
    ranges: list[TimeRange],
    matches: list[Match],
    audio: AudioFingerprint | None = None,
    different_seconds: float = 0.0,
) -> bool:
    """Return whether `ranges`, one for each of `matches` and less `different_seconds`, cover nearly all of `row`.

    With `audio`, only audible time is counted. A widely shared part counts only if it is the whole recording.
    """

    def measure_seconds(start: float, end: float) -> float:
        return audio.measure_audible_seconds(start, end) if audio else end - start

    total_seconds = measure_seconds(float(row.span.start), float(row.span.end_exclusive))
    counted_ranges = [
        time_range
        for time_range, match in zip(ranges, matches, strict=True)
        if not match.widely_shared or is_whole_video(measure_seconds(*time_range), total_seconds)
    ]
    covered_seconds = sum(measure_seconds(*time_range) for time_range in merge_ranges(counted_ranges))
    return covered_seconds - different_seconds >= COPY_COVERAGE_FRACTION * total_seconds
