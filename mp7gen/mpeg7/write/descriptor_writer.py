"""Format MPEG-7 visual descriptors as XML, one line each."""

from collections.abc import Iterable, Iterator

from mp7gen.model import CameraMove, ColorLayout, DominantColor, Keyframe, Motion, MotionActivity, ScalableColor
from mp7gen.mpeg7.profile import ELEMENT_NAME_BY_MOTION

_MOTION_ORDER = {motion: index for index, motion in enumerate(Motion)}
# Without this, readers disagree on whether a colour component has 5 or 8 bits.
_EIGHT_BIT_QUANTIZATION_XML = "".join(
    f"<Component>{component}</Component><NumOfBins>256</NumOfBins>" for component in "RGB"
)


class _IntegerTexts(dict[int, str]):
    """Map an integer to its text. Looking up the usual values is faster than formatting them."""

    def __missing__(self, value: int) -> str:
        return str(value)


_format_integer = _IntegerTexts((value, str(value)) for value in range(-256, 257)).__getitem__


def format_keyframe_descriptors(keyframe: Keyframe) -> Iterator[str]:
    if keyframe.scalable_color:
        yield (
            f'<VisualDescriptor xsi:type="ScalableColorType" '
            f"{_format_scalable_color(keyframe.scalable_color)}</VisualDescriptor>"
        )
    if keyframe.color_layout:
        yield _format_descriptor("ColorLayout", _format_color_layout(keyframe.color_layout))
    if keyframe.edge_histogram:
        yield _format_descriptor("EdgeHistogram", _format_integer_list("BinCounts", keyframe.edge_histogram))
    if keyframe.dominant_color:
        yield _format_descriptor("DominantColor", _format_dominant_color(keyframe.dominant_color))


def format_gof_gop_color(colour: ScalableColor) -> str:
    return (
        '<VisualDescriptor xsi:type="GoFGoPColorType" aggregation="Average">'
        f"<ScalableColor {_format_scalable_color(colour)}</ScalableColor></VisualDescriptor>"
    )


def format_motion_activity(activity: MotionActivity) -> str:
    content = f"<Intensity>{activity.intensity}</Intensity>"
    if activity.dominant_direction is not None:
        content += f"<DominantDirection>{activity.dominant_direction}</DominantDirection>"
    return _format_descriptor("MotionActivity", content)


def format_camera_motion(moves: Iterable[CameraMove], media_time_xml: str) -> str:
    presence = amount = ""
    for move in sorted(moves, key=lambda move: _MOTION_ORDER[move.motion]):
        tag = ELEMENT_NAME_BY_MOTION[move.motion]
        presence += f"<{tag}>{move.presence}</{tag}>"
        if move.motion is not Motion.FIXED:
            amount += f"<{tag}>{move.amount}</{tag}>"
    return _format_descriptor(
        "CameraMotion",
        f'<Segment xsi:type="MixtureCameraMotionSegmentType">{media_time_xml}'
        f"<FractionalPresence>{presence}</FractionalPresence><AmountOfMotion>{amount}</AmountOfMotion></Segment>",
    )


def _format_descriptor(kind: str, content: str) -> str:
    return f'<VisualDescriptor xsi:type="{kind}Type">{content}</VisualDescriptor>'


def _format_integer_list(tag: str, values: Iterable[int]) -> str:
    return f"<{tag}>{' '.join(map(_format_integer, values))}</{tag}>"


def _format_scalable_color(colour: ScalableColor) -> str:
    """Return the attributes, the `>` that ends the start tag, and the content of a ScalableColor element."""
    return (
        f'numOfCoeff="{len(colour.coefficients)}" numOfBitplanesDiscarded="{colour.bitplanes_discarded}">'
        + _format_integer_list("Coeff", colour.coefficients)
    )


def _format_color_layout(layout: ColorLayout) -> str:
    planes = ("Y", layout.y), ("Cb", layout.cb), ("Cr", layout.cr)
    dc_elements = [_format_integer_list(f"{name}DCCoeff", plane[:1]) for name, plane in planes]
    ac_elements = [_format_integer_list(f"{name}ACCoeff{len(plane) - 1}", plane[1:]) for name, plane in planes]
    return "".join(dc_elements + ac_elements)


def _format_dominant_color(dominant_color: DominantColor) -> str:
    values = "".join(
        f"<Value><Percentage>{percentage}</Percentage><Index>{red} {green} {blue}</Index></Value>"
        for percentage, red, green, blue in dominant_color.colours
    )
    return (
        f"<ColorQuantization>{_EIGHT_BIT_QUANTIZATION_XML}</ColorQuantization>"
        f"<SpatialCoherency>{dominant_color.spatial_coherency}</SpatialCoherency>{values}"
    )
