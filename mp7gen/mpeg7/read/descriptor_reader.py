"""Parse MPEG-7 visual descriptors, in ISO's final syntax and in the draft syntax that other tools still write.

A descriptor with missing or out-of-range values is read as None, so that the rest of the document stays usable.
"""

from collections.abc import Callable
from typing import Any

from mp7gen.model import CameraMove, ColorLayout, DominantColor, Motion, MotionActivity, ScalableColor
from mp7gen.mpeg7.document import Element, get_local_name
from mp7gen.mpeg7.profile import ELEMENT_NAME_BY_MOTION, XSI_TYPE


class _BoundedIntegerParser(dict[str, int]):
    """Map text to an integer, raising `ValueError` outside the inclusive bounds.

    Values from -256 to 256 are precomputed, because a lookup is faster than parsing and checking.
    """

    def __init__(self, minimum: int, maximum: int) -> None:
        super().__init__((str(number), number) for number in range(max(minimum, -256), min(maximum, 256) + 1))
        self.minimum, self.maximum = minimum, maximum

    def __missing__(self, text: str) -> int:
        number = int(text)
        if not self.minimum <= number <= self.maximum:
            raise ValueError(text)
        return number

    def parse_value(self, element: Element) -> int:
        return self[element.text or ""]

    def parse_values(self, element: Element) -> tuple[int, ...]:
        return tuple(map(self.__getitem__, (element.text or "").split()))


_UINT3, _UINT5, _UINT6, _UINT7, _UINT11, _UINT12 = (
    _BoundedIntegerParser(0, 2**bits - 1) for bits in (3, 5, 6, 7, 11, 12)
)
_INT16 = _BoundedIntegerParser(-(2**15), 2**15 - 1)
_INTENSITY_PARSER = _BoundedIntegerParser(1, 5)
_DISCARDED_BITPLANE_COUNTS = (0, 1, 2, 3, 4, 6, 8)
_COLOR_LAYOUT_LENGTHS = (3, 6, 10, 15, 21, 28, 64)

# In the image plane, a track looks like a pan, a boom like a tilt, and a dolly like a zoom.
_MOTION_BY_TAG = {tag: motion for motion, tag in ELEMENT_NAME_BY_MOTION.items()} | {
    "TrackLeft": Motion.PAN_LEFT,
    "TrackRight": Motion.PAN_RIGHT,
    "BoomDown": Motion.TILT_DOWN,
    "BoomUp": Motion.TILT_UP,
    "DollyForward": Motion.ZOOM_IN,
    "DollyBackward": Motion.ZOOM_OUT,
}
_ALL_MOTIONS = tuple(Motion)


def get_descriptor_kind(element: Element) -> str:
    """Return `ColorLayout` for `xsi:type="mpeg7:ColorLayoutType"`, and the tag for an element with no type."""
    kind = element.get(XSI_TYPE) or element.get("type") or get_local_name(element.tag)
    return kind.rpartition(":")[2].strip().removesuffix("Type")


def read_descriptor(kind: str, element: Element) -> object | None:
    reader = DESCRIPTOR_READERS.get(kind)
    try:
        return reader(element) if reader else None
    except ValueError, LookupError:
        return None


def read_camera_moves(segment: Element) -> tuple[CameraMove, ...]:
    """Read the moves in one `Segment` of a `CameraMotion` descriptor. Return no moves if a value is invalid."""
    child_by_tag = _index_children_by_tag(segment)
    try:
        amounts = _read_values_by_motion(child_by_tag.get("AmountOfMotion"), _UINT11)
        if "FractionalPresence" in child_by_tag:
            presences = _read_values_by_motion(child_by_tag["FractionalPresence"], _UINT7)
        else:
            presences = dict.fromkeys(amounts, 127)
    except ValueError:
        return ()
    amounts.pop(Motion.FIXED, None)
    return tuple(
        [
            CameraMove(motion, presences[motion], amounts.get(motion, 0))
            for motion in _ALL_MOTIONS
            if motion in presences
        ]
    )


def _read_values_by_motion(parent: Element | None, parser: _BoundedIntegerParser) -> dict[Motion, int]:
    value_by_motion: dict[Motion, int] = {}
    for child in () if parent is None else parent:
        if motion := _MOTION_BY_TAG.get(get_local_name(child.tag)):
            value_by_motion[motion] = max(value_by_motion.get(motion, 0), parser[(child.text or "").strip() or "0"])
    return value_by_motion


def _index_children_by_tag(element: Element) -> dict[str, Element]:
    return {get_local_name(child.tag): child for child in element}


def _read_scalable_color(element: Element) -> ScalableColor | None:
    coefficients = _INT16.parse_values(element[0])
    # ISO's reference software writes the binary format's code instead of the count
    bitplane_code = element.get("NumberOfBitplanesDiscarded")
    discarded_count = (
        _DISCARDED_BITPLANE_COUNTS[_UINT3[bitplane_code]]
        if bitplane_code
        else _UINT5[element.get("numOfBitplanesDiscarded", "0")]
    )
    if len(coefficients) not in (16, 32, 64, 128, 256) or discarded_count not in _DISCARDED_BITPLANE_COUNTS:
        return None
    return ScalableColor(coefficients, discarded_count)


def _read_color_layout(element: Element) -> ColorLayout | None:
    child_by_tag = {
        get_local_name(descendant.tag).rstrip("0123456789"): descendant for descendant in element.iterdescendants()
    }
    y, cb, cr = [
        (_UINT6.parse_value(child_by_tag[dc_tag]), *_UINT5.parse_values(child_by_tag[ac_tag]))
        for dc_tag, ac_tag in (("YDCCoeff", "YACCoeff"), ("CbDCCoeff", "CbACCoeff"), ("CrDCCoeff", "CrACCoeff"))
    ]
    has_valid_lengths = len(y) in _COLOR_LAYOUT_LENGTHS and len(cr) == len(cb) in _COLOR_LAYOUT_LENGTHS
    return ColorLayout(y, cb, cr) if has_valid_lengths else None


def _read_edge_histogram(element: Element) -> tuple[int, ...] | None:
    counts = _UINT3.parse_values(element[0])
    return counts if len(counts) == 80 else None


def _read_dominant_color(element: Element) -> DominantColor | None:
    coherency, bin_counts, colours = 0, [], []
    for child in element:
        tag = get_local_name(child.tag)
        if tag in ("Value", "Values"):
            red, green, blue = _UINT12.parse_values(child[1])
            colours.append((_UINT5.parse_value(child[0]), red, green, blue))
        elif tag == "SpatialCoherency":
            coherency = _UINT5.parse_value(child)
        elif tag == "ColorQuantization":
            bin_counts = [_UINT12.parse_value(count) for count in child.iter("{*}NumOfBins")]
        elif tag == "ColorSpace" and child.get("type", "RGB") != "RGB":
            return None
    if bin_counts != [256, 256, 256]:
        # Without a `ColorQuantization` element, some tools write 5-bit components and others 8-bit ones.
        bin_counts = bin_counts or [32 if max(max(colour[1:]) for colour in colours) < 32 else 256] * 3
        r_step, g_step, b_step = (255 / max(count - 1, 1) for count in bin_counts)
        colours = [
            (percentage, round(r * r_step), round(g * g_step), round(b * b_step)) for percentage, r, g, b in colours
        ]
        colours.sort(key=lambda colour: -colour[0])
    return DominantColor(coherency, tuple(colours[:8])) if max(map(max, colours)) < 256 else None


def _read_motion_activity(element: Element) -> MotionActivity:
    child_by_tag = _index_children_by_tag(element)
    direction = _UINT3.parse_value(child_by_tag["DominantDirection"]) if "DominantDirection" in child_by_tag else None
    return MotionActivity(_INTENSITY_PARSER.parse_value(child_by_tag["Intensity"]), direction)


DESCRIPTOR_READERS: dict[str, Callable[[Element], Any]] = {
    "ScalableColor": _read_scalable_color,
    "ColorLayout": _read_color_layout,
    "EdgeHistogram": _read_edge_histogram,
    "DominantColor": _read_dominant_color,
    "GoFGoPColor": lambda element: _read_scalable_color(element[0]),
    "MotionActivity": _read_motion_activity,
}
