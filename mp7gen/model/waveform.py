"""The waveform of an audio recording, which pages and exports draw in place of frames."""

from dataclasses import dataclass, field
from fractions import Fraction

FULL_SCALE_CODE = 127


@dataclass(frozen=True, slots=True)
class Waveform:
    """The MPEG-7 AudioWaveform descriptor: the extreme samples of each interval of `hop_seconds`, from time 0.

    Each value is one signed byte, in which `FULL_SCALE_CODE` is full scale. It is proportional to the square root of
    the amplitude, so that a quiet recording keeps its detail.
    """

    hop_seconds: Fraction
    minima: bytes = field(repr=False)
    maxima: bytes = field(repr=False)
