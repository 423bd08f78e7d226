"""Add the comparison of the sound to each passage that two versions share."""

from dataclasses import replace

from mp7gen.alignment.audio.audio_search import AudioOverlap
from mp7gen.alignment.audio.mix_languages import list_mix_languages
from mp7gen.alignment.audio.sound_comparison import DifferingRange, compare_sound, extend_beyond_pictures
from mp7gen.alignment.tracing.overlaps import Overlap
from mp7gen.fingerprint.audio.peak_format import AudioFingerprint
from mp7gen.identify.results import Change, ChangeKind, MatchedBy, Sound, SoundChange, SoundChangeKind, Version
from mp7gen.identify.sound_verdicts import classify_sound
from mp7gen.timecode import format_source_timecode

_MIN_OFFSET_SECONDS = 0.1  # The pictures are aligned only this precisely.


def add_sound_comparison(
    changes: tuple[Change, ...],
    versions: tuple[Version, Version],
    fingerprints: tuple[AudioFingerprint | None, AudioFingerprint | None],
    audio_overlaps: list[AudioOverlap],
) -> tuple[Change, ...]:
    """Return `changes` with the sound fields of each common passage set. `audio_overlaps` has B as the query."""
    (a, b), (a_audio, b_audio) = versions, fingerprints
    a_mixes, b_mixes = (
        list_mix_languages(a.outline.media, a_audio),
        list_mix_languages(b.outline.media, b_audio),
    )
    has_pictures = not (a.outline.media.is_audio_only or b.outline.media.is_audio_only)

    def compare_passage(change: Change) -> Change:
        change = replace(change, matched_by=MatchedBy.VIDEO if has_pictures else MatchedBy.AUDIO)
        if not (a_audio and b_audio and a_mixes and b_mixes):
            return replace(change, sound=classify_sound(a_mixes, b_mixes, None, 0))
        speed = (change.a_end - change.a_start) / max(change.b_end - change.b_start, 1e-3)
        times = change.b_start, change.b_end, change.a_start, change.a_end
        passage = Overlap(0, 0, 1.0, *times, speed or 1.0, reversed=change.reversed)
        passage = extend_beyond_pictures(passage, b_audio, a_audio, b.outline.span, a.outline.span)
        result = compare_sound(b_audio, a_audio, passage, audio_overlaps)
        # `compare` lists even the differences that `duplicates` tolerates.
        sound = Sound.DIFFERENT if result.differences else classify_sound(a_mixes, b_mixes, result.same_seconds, 0)
        offset_seconds = result.offset_seconds if has_pictures else None
        if offset_seconds is not None:
            offset_seconds = round(offset_seconds, 2) if abs(offset_seconds) >= _MIN_OFFSET_SECONDS else 0.0
        return replace(
            change,
            matched_by=MatchedBy.BOTH if has_pictures and sound.is_main_mix_equal else change.matched_by,
            sound=sound,
            sound_offset=offset_seconds,
            sound_changes=tuple(_build_sound_change(difference, passage, a, b) for difference in result.differences),
        )

    return tuple(
        compare_passage(change) if change.change in (ChangeKind.SAME, ChangeKind.MOVED) else change
        for change in changes
    )


def _build_sound_change(difference: DifferingRange, passage: Overlap, a: Version, b: Version) -> SoundChange:
    kind = SoundChangeKind.DIFFERENT
    if difference.is_query_silent or difference.is_source_silent:
        kind = SoundChangeKind.ONLY_IN_A if difference.is_query_silent else SoundChangeKind.ONLY_IN_B
    b_range = difference.start, difference.end
    a_start, a_end, b_start, b_end = (
        round(max(seconds, 0.0), 3) for seconds in (*sorted(map(passage.to_source_time, b_range)), *b_range)
    )
    timecodes = [
        format_source_timecode(version.outline.media, seconds, version.outline.span.start, is_end=is_end)
        for version, time_range in ((a, (a_start, a_end)), (b, (b_start, b_end)))
        for seconds, is_end in zip(time_range, (False, True), strict=True)
    ]
    return SoundChange(kind, a_start, a_end, b_start, b_end, *timecodes)
