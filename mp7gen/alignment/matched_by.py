"""Name the fingerprints that agree in a match. This module imports no NumPy, so result types can use it."""

from enum import StrEnum


class MatchedBy(StrEnum):
    """Whether the pictures, the sound or both agree."""

    VIDEO = "video"
    AUDIO = "audio"
    BOTH = "both"
