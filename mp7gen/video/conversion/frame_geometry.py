"""Determine the visible region of a stored frame, its display aspect ratio, and whether its alpha channel is used."""

from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass
from fractions import Fraction
from itertools import islice
from typing import Any, NamedTuple

import av
from av.container import InputContainer
from av.video.frame import VideoFrame
from av.video.stream import VideoStream

from mp7gen.video.container_headers import to_fraction
from mp7gen.video.containers.container_metadata import ContainerMetadata, Crop

Size = tuple[int, int]

# IMX stores the vertical blanking lines, with their timecode and teletext, above the visible image.
IMX_CROPS = {(720, 608): Crop(0, 32, 720, 576), (720, 512): Crop(0, 26, 720, 486)}
TELEVISION_ASPECTS = Fraction(4, 3), Fraction(16, 9)
FORMATS_WITHOUT_ASPECT = {"mpegts", "mpeg", "mpegvideo", "dv", "h264", "hevc"}
ALPHA_PROBE_COUNT = 8


class FrameGeometry(NamedTuple):
    """The stored size, crop and display aspect ratio of one frame."""

    stored_size: Size  # Of a whole frame, even if the decoder outputs one field or a reduced resolution.
    crop: Crop
    aspect: Fraction  # Display aspect ratio of the crop, before any rotation.

    @property
    def cropped_size(self) -> Size:
        return round(self.crop.width), round(self.crop.height)

    def get_crop_slices(self, width: int, height: int) -> tuple[slice, slice]:
        """Return the visible (rows, columns) in a copy of the stored frame that was resized to `width` x `height`."""
        left, top, crop_width, crop_height = self.crop
        rows = _scale_slice(top, crop_height, Fraction(height, self.stored_size[1]))
        columns = _scale_slice(left, crop_width, Fraction(width, self.stored_size[0]))
        return rows, columns

    @property
    def is_high_definition(self) -> bool:
        """Whether players assume BT.709 if the frame has no colour space tag."""
        return min(self.stored_size) > 576 and self.stored_size not in IMX_CROPS


def _scale_slice(start: Fraction | int, length: Fraction | int, scale: Fraction) -> slice:
    """Return the range of `length` from `start`, multiplied by `scale`, as a slice of at least one element."""
    scaled_start = min(round(start * scale), int((start + length / 2) * scale))
    return slice(scaled_start, max(round((start + length) * scale), scaled_start + 1))


@dataclass(frozen=True)
class StreamGeometry:
    """The geometry that applies to a whole stream. Its frames may still change size and pixel aspect ratio."""

    initial_size: Size
    container_metadata: ContainerMetadata
    pixel_aspect: Fraction
    overrides_decoder: bool  # The container's pixel aspect ratio differs from the codec's, and takes priority.
    has_separate_fields: bool  # Each frame is stored as two field images, and the decoder outputs only the first.
    may_be_imx: bool
    has_alpha: bool

    @classmethod
    def from_stream(cls, stream: VideoStream, metadata: ContainerMetadata, *, has_alpha: bool) -> StreamGeometry:
        codec = stream.cctx
        container_aspect = to_fraction(stream.sample_aspect_ratio) or Fraction(1)
        aspects_differ = container_aspect != to_fraction(codec.sample_aspect_ratio)
        is_half_height = metadata.stored_size is not None and round(metadata.stored_size[1] / max(codec.height, 1)) == 2
        return cls(
            initial_size=(codec.width, codec.height),
            container_metadata=metadata,
            pixel_aspect=container_aspect,
            overrides_decoder=aspects_differ and stream.container.format.name not in FORMATS_WITHOUT_ASPECT,
            has_separate_fields=codec.name == "jpeg2000" and is_half_height,
            may_be_imx=codec.name == "mpeg2video" or "422" in (codec.pix_fmt or ""),
            has_alpha=has_alpha,
        )

    def compute_full_size(self, decoded_size: Size, lowres: int) -> Size:
        """Return the size that a frame of `decoded_size` had before the decoder halved it `lowres` times."""
        has_initial_size = decoded_size == tuple(-(-side >> lowres) for side in self.initial_size)
        return self.initial_size if has_initial_size else (decoded_size[0] << lowres, decoded_size[1] << lowres)

    def compute_frame_geometry(self, decoded_size: Size, lowres: int = 0, pixel_aspect: Any = None) -> FrameGeometry:
        """Return the geometry of a frame decoded at `decoded_size`.

        `pixel_aspect` is the ratio that its decoder reports.
        """
        width, height = stored_size = self.compute_full_size(decoded_size, lowres)
        if self.has_separate_fields:
            width, height = stored_size = width, 2 * height
        effective_pixel_aspect = (not self.overrides_decoder and to_fraction(pixel_aspect)) or self.pixel_aspect
        full_frame = Crop(0, 0, width, height)
        has_declared_size = self.container_metadata.stored_size == stored_size
        metadata = self.container_metadata if has_declared_size else ContainerMetadata()
        crop = metadata.crop or full_frame
        if min(crop) < 0 or min(crop[2:]) < 2 or crop.left + crop.width > width or crop.top + crop.height > height:
            crop = full_frame
        # MXF writers often give the visible height but omit its offset.
        if stored_size in IMX_CROPS and self.may_be_imx and not crop.top:
            crop = crop._replace(top=IMX_CROPS[stored_size].top, height=IMX_CROPS[stored_size].height)
        aspect = effective_pixel_aspect * crop.width / crop.height
        if self.container_metadata.aspect and (self.has_separate_fields or (metadata.crop and crop != full_frame)):
            aspect = self.container_metadata.aspect
        # The stream's 4:3 or 16:9 applies to the visible image only.
        elif stored_size in IMX_CROPS and crop != full_frame:
            stored_aspect = effective_pixel_aspect * width / height
            aspect = next((ratio for ratio in TELEVISION_ASPECTS if abs(stored_aspect / ratio - 1) < 0.005), aspect)
        return FrameGeometry(stored_size, crop, aspect)


def has_alpha_channel(stream: VideoStream) -> bool:
    pixel_format = stream.cctx.format
    return (
        pixel_format is not None
        and not pixel_format.has_palette
        and any(component.is_alpha for component in pixel_format.components)
    )


def has_separate_alpha(stream: VideoStream) -> bool:
    """Return whether `stream` has WebM alpha, which is an embedded second stream that only libvpx decodes."""
    tags = {key.lower(): value for key, value in stream.metadata.items()}
    return stream.cctx.name in ("vp8", "vp9") and tags.get("alpha_mode") == "1"


def is_alpha_used(container: InputContainer, stream: VideoStream) -> bool:
    """Return False if alpha is zero in every probed frame although some have content.

    Many writers fill an unused alpha channel with zeros.
    """
    has_content = False
    for frame in _iter_probe_frames(container, stream):
        rgba = frame.reformat(64, 64, "rgba", interpolation="AREA").to_ndarray()
        if rgba[..., 3].any():
            return True
        has_content |= bool(rgba[..., :3].std(axis=(0, 1)).max() > 2)
    return not has_content


def _iter_probe_frames(container: InputContainer, stream: VideoStream) -> Iterator[VideoFrame]:
    """Yield up to `ALPHA_PROBE_COUNT` frames, evenly spaced over the duration."""
    for probe_index in range(ALPHA_PROBE_COUNT):
        with suppress(av.FFmpegError):
            if probe_index:
                offset = (container.duration or 0) * probe_index // ALPHA_PROBE_COUNT
                container.seek((container.start_time or 0) + offset)
            yield from islice(container.decode(stream), 1)
