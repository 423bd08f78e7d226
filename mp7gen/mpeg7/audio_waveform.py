"""Convert a `Waveform` to and from ISO's `AudioWaveformType`, whose values are amplitudes from -1 to 1."""

import math
from array import array
from functools import lru_cache

from mp7gen.model import Waveform
from mp7gen.model.waveform import FULL_SCALE_CODE
from mp7gen.mpeg7.document import Element, find_element, find_elements, get_text
from mp7gen.mpeg7.profile import XSI_TYPE
from mp7gen.mpeg7.time_notation import format_duration, parse_duration

# Three significant digits identify a code. The index is the code as an unsigned byte.
_TEXT_BY_CODE = [f"{code * abs(code) / FULL_SCALE_CODE**2:.3g}" for code in array("b", bytes(range(256)))]


def format_waveform(waveform: Waveform) -> str:
    minima, maxima = (" ".join(map(_TEXT_BY_CODE.__getitem__, codes)) for codes in (waveform.minima, waveform.maxima))
    count = len(waveform.maxima)
    return (
        '<AudioDescriptor xsi:type="AudioWaveformType">'
        f'<SeriesOfScalar hopSize="{format_duration(waveform.hop_seconds, 10)}" totalNumOfSamples="{count}">'
        f"<Min>{minima}</Min><Max>{maxima}</Max></SeriesOfScalar></AudioDescriptor>"
    )


@lru_cache(maxsize=512)
def _parse_code(text: str) -> int:
    amplitude = float(text)
    return round(math.copysign(math.sqrt(min(abs(amplitude), 1)), amplitude) * FULL_SCALE_CODE)


def read_waveform(content: Element | None) -> Waveform | None:
    """Return the first well-formed waveform of `content`, or None."""
    for descriptor in find_elements(content, "AudioDescriptor"):
        series = find_element(descriptor, "SeriesOfScalar")
        if series is None or not descriptor.get(XSI_TYPE, "").endswith("AudioWaveformType"):
            continue
        try:
            hop_seconds = parse_duration(series.get("hopSize", ""))
            minima, maxima = (
                array("b", map(_parse_code, (get_text(find_element(series, tag)) or "").split())).tobytes()
                for tag in ("Min", "Max")
            )
        except ValueError:
            continue
        if hop_seconds > 0 and len(minima) == len(maxima) > 0:
            return Waveform(hop_seconds, minima, maxima)
    return None
