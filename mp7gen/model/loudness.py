"""A programme's EBU R 128 loudness, which is stored as settings of the audio track."""

from collections.abc import Iterable
from math import isfinite
from typing import NamedTuple

from mp7gen.model.tracks import Track, TrackKind

_SETTING_NAMES = "integrated-loudness", "loudness-range", "true-peak"


class Loudness(NamedTuple):
    """The loudness of the programme's channels over the whole file."""

    integrated_lufs: float
    range_lu: float | None  # None if the audio is shorter than 3 s
    true_peak_dbtp: float | None

    def to_settings(self) -> list[tuple[str, str]]:
        return [(name, f"{value:z.1f}") for name, value in zip(_SETTING_NAMES, self, strict=True) if value is not None]

    def list_measures(self) -> list[tuple[str, str, str]]:
        """Return the name, the formatted value and the unit of each value that was measured."""
        measures = zip(
            ("integrated loudness", "loudness range", "true peak"), self, ("LUFS", "LU", "dBTP"), strict=True
        )
        return [(name, f"{value:z.1f}", unit) for name, value, unit in measures if value is not None]


def find_loudness(tracks: Iterable[Track]) -> Loudness | None:
    """Return the loudness that the audio track among `tracks` records, or None."""
    for track in tracks:
        integrated_lufs, range_lu, true_peak_dbtp = (_parse_number(track.get_setting(name)) for name in _SETTING_NAMES)
        if track.kind is TrackKind.AUDIO and integrated_lufs is not None:
            return Loudness(integrated_lufs, range_lu, true_peak_dbtp)
    return None


def _parse_number(text: str | None) -> float | None:
    try:
        number = float(text or "")
    except ValueError:
        return None
    return number if isfinite(number) else None
