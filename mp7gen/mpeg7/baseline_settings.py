"""Serialize a `Baseline` to and from the name-value pairs of MPEG-7 `Setting` elements.

The boundary lists are Base64-encoded, so that a search and replace in a text editor does not change them.
"""

import math
from base64 import b64decode, b64encode
from collections.abc import Iterable, Mapping
from fractions import Fraction

from mp7gen.model import Baseline, Boundary, Span, TransitionKind


def _encode_boundaries(boundaries: Iterable[Boundary]) -> str:
    lines = []
    for boundary in boundaries:
        extent = (boundary.extent.start, boundary.extent.end_exclusive) if boundary.extent else ()
        fields = boundary.time, boundary.id, boundary.kind, boundary.confidence, *extent
        lines.append(",".join("" if field is None else str(field) for field in fields))
    return b64encode("\n".join(lines).encode()).decode()


def _parse_fraction(text: str) -> Fraction:
    numerator, _, denominator = text.partition("/")
    return Fraction(int(numerator), int(denominator or 1))


def _decode_boundaries(text: str) -> tuple[Boundary, ...]:
    boundaries = []
    for line in b64decode(text).decode().splitlines():
        time, segment_id, kind, confidence, *extent = line.split(",")
        boundaries.append(
            Boundary(
                time=_parse_fraction(time),
                id=segment_id or None,
                kind=TransitionKind(kind) if kind else None,
                extent=Span(_parse_fraction(extent[0]), _parse_fraction(extent[1])) if extent else None,
                confidence=float(confidence) if confidence else None,
            )
        )
    return tuple(boundaries)


def _encode_scene_scores(scene_scores: Iterable[tuple[Fraction, float]]) -> str:
    return b64encode("\n".join(f"{time},{score}" for time, score in scene_scores).encode()).decode()


def _decode_scene_scores(text: str) -> tuple[tuple[Fraction, float], ...]:
    rows = (line.split(",") for line in b64decode(text).decode().splitlines())
    scene_scores = tuple((_parse_fraction(time), float(score)) for time, score in rows)
    times = [time for time, _ in scene_scores]
    if times != sorted(times) or any(math.isnan(score) for _, score in scene_scores):
        raise ValueError("scene-scores has unsorted times or NaN")
    return scene_scores


def serialize_baseline(baseline: Baseline) -> list[tuple[str, str]]:
    return [
        ("shots", _encode_boundaries(baseline.shots)),
        ("scenes", _encode_boundaries(baseline.scenes)),
        ("digests", " ".join(baseline.digests)),
        *([("scene-scores", _encode_scene_scores(baseline.scene_scores))] if baseline.scene_scores else []),
        *([("inherited", "true")] if baseline.inherited else []),
    ]


def deserialize_baseline(settings: Mapping[str, str]) -> Baseline | None:
    """Return the baseline in `settings`, or None if it is missing or corrupt.

    Without a baseline, the structure is treated as possibly edited manually, as in format 1.
    """
    try:
        shots, scenes = _decode_boundaries(settings["shots"]), _decode_boundaries(settings["scenes"])
        scene_scores = _decode_scene_scores(settings.get("scene-scores", ""))
        return Baseline(shots, scenes, tuple(settings["digests"].split()), "inherited" in settings, scene_scores)
    except ValueError, LookupError, ZeroDivisionError:
        return None
