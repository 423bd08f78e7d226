"""Choose among the tracks of a description: the best transcript, and the tracks that a user's selector names."""

import re
from collections.abc import Sequence
from dataclasses import replace
from fractions import Fraction

from mp7gen.common.languages import parse_content_language
from mp7gen.errors import OptionError
from mp7gen.model import Description, TextType, Track, TrackKind
from mp7gen.model.baseline import find_edited_cue_ids
from mp7gen.model.time_span import SpanCoverage
from mp7gen.model.track_kinds import SPEECH_TRACK_KINDS
from mp7gen.model.word_times import UNSPACED_CHARACTERS

# Both ratios are judgements, not fits. Complete subtitles still omit songs and advertisements, which are recognised.
_MIN_COVERED_RATIO = Fraction(2, 3)
# Subtitles paraphrase and recognition makes errors, but a translation shares little more than names.
_MIN_SHARED_WORD_RATIO = Fraction(1, 3)
_SIGNS_SELECTOR = "signs"
_WORD_PATTERN = re.compile(rf"[{UNSPACED_CHARACTERS}]|[^\W{UNSPACED_CHARACTERS}]+")


def rank_transcripts(description: Description) -> list[Track]:
    """Return the subtitle and speech tracks that have cues, the best record of what is said first.

    Complete subtitles in the spoken language precede the speech track, unless a person wrote most of that track.
    Translated, forced and partial subtitles follow it.
    """
    tracks = [track for track in description.tracks if track.cues and track.kind in SPEECH_TRACK_KINDS]
    subtitles = [track for track in tracks if track.kind is TrackKind.SUBTITLES]
    if not subtitles or len(tracks) == 1:
        return tracks
    speech = next((track for track in tracks if track.kind is TrackKind.SPEECH), None)
    stream_languages = (stream.language for stream in description.media.sound)
    spoken_language = next(filter(None, (*stream_languages, *description.metadata.languages)), None)
    longest_subtitles = max(subtitles, key=lambda track: sum(cue.span.duration for cue in track.cues))

    def compute_rank(track: Track) -> tuple[int, ...]:
        edited_count = len(find_edited_cue_ids(track))
        if track.kind is TrackKind.SPEECH:
            covered_ratio = _compute_covered_ratio(track, longest_subtitles)
            if covered_ratio < 1 - _MIN_COVERED_RATIO:  # A few lines, so even a translation says more.
                return (4,)
            is_rewritten = 2 * edited_count > len(track.cues) and covered_ratio >= _MIN_COVERED_RATIO
            return (0 if is_rewritten and track is speech else 2,)
        is_partial = track.is_forced or _compute_covered_ratio(track, speech or longest_subtitles) < _MIN_COVERED_RATIO
        if speech and (speech.language or not track.language):
            is_translation = not _has_language_of(track, speech)
        else:
            is_translation = bool(spoken_language and track.language) and not _match_language(track, spoken_language)
        return 3 if is_partial or is_translation else 1, is_partial, is_translation, not edited_count

    return sorted(tracks, key=compute_rank)


def find_tracks(description: Description, selector: str) -> list[Track]:
    """Return the track whose id is `selector`, or else the tracks of that kind or language, the best first.

    An id that is also a kind, such as "speech", is taken as the id unless that track has no cues.
    """
    if tracks := [track for track in description.tracks if track.id == selector and track.cues]:
        return tracks
    rank_by_id = {track.id: rank for rank, track in enumerate(rank_transcripts(description))}
    tracks = sorted(description.tracks, key=lambda track: (not track.cues, rank_by_id.get(track.id, len(rank_by_id))))
    if named_tracks := [track for track in tracks if track.id == selector or track.kind == selector.lower()]:
        return named_tracks
    tracks = [track for track in tracks if _match_language(track, selector)]
    language = _normalize_language(selector)
    is_regional = "-" in language
    return [track for track in tracks if is_regional and _normalize_language(track.language) == language] or tracks


def select_transcript_track(description: Description, selector: str | None = None) -> Track | None:
    """Return the best track that `selector` names, or raise `OptionError`. Without it, return the best transcript.

    Signs in the scene are omitted, unless `selector` is "signs", which selects only them.
    """
    if selector is None:
        return next(iter(rank_transcripts(description)), None)
    if tracks := find_tracks(description, selector):
        return replace(tracks[0], cues=tracks[0].transcript_cues)
    if selector == _SIGNS_SELECTOR and (tracks := find_tracks(description, TrackKind.WRITING)):
        return replace(tracks[0], cues=tuple(cue for cue in tracks[0].cues if cue.text_type is TextType.SCENE))
    raise OptionError(
        f"no track has the id, kind or language {selector!r}; "
        f"the description's tracks are: {format_track_list(description.tracks)}"
    )


def format_track_list(tracks: Sequence[Track]) -> str:
    return ", ".join(f"{track.id} ({track.language})" if track.language else track.id for track in tracks) or "none"


def _normalize_language(language: str | None) -> str:
    return (parse_content_language(language) or language or "").lower()


def _match_language(track: Track, language: str | None) -> bool:
    """Return whether `track` is in `language`, whatever the region or script of either."""
    return bool(track.language) and (
        _normalize_language(track.language).partition("-")[0] == _normalize_language(language).partition("-")[0]
    )


def _has_language_of(subtitles: Track, speech: Track) -> bool:
    """Return whether both tracks have one language. Unless their tags agree, their words decide."""
    if _match_language(subtitles, speech.language):
        return True
    subtitle_words, speech_words = (
        _WORD_PATTERN.findall(" ".join(cue.text for cue in track.cues).casefold()) for track in (subtitles, speech)
    )
    shared_count = sum(map(set(subtitle_words).__contains__, speech_words))
    # Overruling two tags takes twice the evidence, because related languages share words.
    min_ratio = _MIN_SHARED_WORD_RATIO * (2 if subtitles.language and speech.language else 1)
    return shared_count >= min_ratio * len(speech_words)


def _compute_covered_ratio(track: Track, reference: Track) -> Fraction:
    """Return the fraction of the text of `reference` that is in cues that overlap a cue of `track`."""
    coverage = SpanCoverage(cue.span for cue in track.cues)
    covered_length = sum(len(cue.text) for cue in reference.cues if coverage.compute_overlap(cue.span))
    return Fraction(covered_length, sum(len(cue.text) for cue in reference.cues) or 1)
