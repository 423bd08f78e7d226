"""Measure the evidence for scene boundaries that a description's tracks hold. A missing track gives no feature."""

import logging
from collections.abc import Iterable

import numpy as np

from mp7gen.analysis.structure import scene_features
from mp7gen.common.arrays import Array
from mp7gen.descriptors.frame_embeddings import FrameEmbeddings, normalise_rows
from mp7gen.errors import DescriptionError
from mp7gen.model import AudioClass, Cue, Description, Track, TrackKind

logger = logging.getLogger(__name__)

CROSSING_MARGIN_SECONDS = 0.7  # A cue crosses a cut if it extends this far on both sides. Cue times are inexact.
EMBEDDING_DISTANCE_FLOOR = 0.1
TITLE_CARD_KEYWORD = "title card"


def _detect_crossings(cues: Iterable[Cue], times: Array, margin_seconds: float) -> Array:
    """Flag each of `times`, which ascend, that is inside one of `cues` and over `margin_seconds` from its ends."""
    is_crossed = np.zeros(len(times), bool)
    for cue in cues:
        start, end = float(cue.span.start) + margin_seconds, float(cue.span.end_exclusive) - margin_seconds
        is_crossed[times.searchsorted(start, "right") : times.searchsorted(end)] = True
    return is_crossed


def _measure_embeddings(vectors: bytes, edge_seconds: Array) -> dict[str, Array]:
    """Compare the mean embeddings of the shots across each start. A shot without an embedding gets no evidence."""
    try:
        embeddings = FrameEmbeddings.from_bytes(vectors)
    except DescriptionError as error:
        logger.warning("scenes are detected without the pictures track: %s", error)
        return {}
    edge_indices = np.searchsorted(embeddings.times[:, 1], np.floor(1000 * edge_seconds))
    shot_indices = np.flatnonzero(np.diff(edge_indices))
    if len(shot_indices) < 2:
        return {}
    sums = np.add.reduceat(normalise_rows(embeddings.codes[: edge_indices[-1]]), edge_indices[shot_indices])
    distances = scene_features.compute_row_crossing_distances(normalise_rows(sums))
    feature = scene_features.measure_discontinuity(distances, EMBEDDING_DISTANCE_FLOOR)
    # Only similarity counts, because an embedding also changes with the framing within a scene.
    return {"embedding": np.bincount(shot_indices, 3 * feature.clip(max=0), len(edge_seconds) - 1)}


def _measure_title_cards(pictures: Track, writing: Track | None, edge_seconds: Array) -> dict[str, Array]:
    """Flag the first title card after other footage, and the cards that follow a card.

    If the on-screen text has been read, a card must also have some.
    """
    middle_seconds = (edge_seconds[:-1] + edge_seconds[1:]) / 2
    is_card = _detect_crossings((cue for cue in pictures.cues if cue.text == TITLE_CARD_KEYWORD), middle_seconds, 0)
    if writing:
        is_card &= _detect_crossings(writing.transcript_cues, middle_seconds, 0)
    follows_card = np.append(False, is_card[:-1])
    return {
        # Frequent cards, such as the dialogue of a silent film, do not start scenes.
        "title_card": scene_features.discount_repeated_events(is_card & ~follows_card),
        "continued_titles": is_card & follows_card,
    }


def measure_track_features(description: Description, edge_seconds: Array) -> dict[str, Array]:
    """Return each feature's value per shot, given the start of each shot and the video's end in `edge_seconds`."""
    track_by_kind = {track.kind: track for track in reversed(description.tracks)}
    features: dict[str, Array] = {}
    if audio := track_by_kind.get(TrackKind.AUDIO):
        speech_cues = (cue for cue in audio.cues if cue.text == AudioClass.SPEECH)
        features["continued_speech"] = _detect_crossings(speech_cues, edge_seconds[:-1], CROSSING_MARGIN_SECONDS)
    if transcript := track_by_kind.get(TrackKind.SPEECH):
        features["continued_sentence"] = _detect_crossings(transcript.cues, edge_seconds[:-1], CROSSING_MARGIN_SECONDS)
    if pictures := track_by_kind.get(TrackKind.PICTURES):
        features |= _measure_title_cards(pictures, track_by_kind.get(TrackKind.WRITING), edge_seconds)
        if pictures.vectors:
            features |= _measure_embeddings(pictures.vectors, edge_seconds)
    return features
