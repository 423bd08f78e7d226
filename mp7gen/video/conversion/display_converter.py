"""Convert a decoded frame to the RGB image that a player displays."""

from typing import Any

import cv2
import numpy as np
from av.video.codeccontext import VideoCodecContext
from av.video.frame import VideoFrame
from av.video.reformatter import Colorspace, VideoReformatter

from mp7gen.common.frames import Bytes
from mp7gen.video.conversion import tone_mapping
from mp7gen.video.conversion.frame_geometry import FrameGeometry, StreamGeometry
from mp7gen.video.conversion.frame_scaling import Orientation

UNSPECIFIED_COLOUR_SPACE = 2


class DisplayConverter:
    """Converts the frames of one `decoder`. It is not thread-safe. `stream_geometry` comes from their `Demuxer`."""

    def __init__(self, stream_geometry: StreamGeometry, decoder: VideoCodecContext, *, lowres: int = 0) -> None:
        self._stream_geometry, self._decoder, self._lowres = stream_geometry, decoder, lowres
        self._reformatter = VideoReformatter()
        self.orientation: Orientation | None = None  # The first frame's.

    def compute_geometry(self, frame: VideoFrame) -> FrameGeometry:
        return self._stream_geometry.compute_frame_geometry(
            (frame.width, frame.height), self._lowres, self._decoder.sample_aspect_ratio
        )

    def needs_only_scaling(self, frame: VideoFrame) -> bool:
        """Return whether `frame` needs no crop, rotation or colour conversion.

        Such a frame can stay in YUV and keep both fields.
        """
        geometry = self.compute_geometry(frame)
        is_untransformed = (
            geometry.cropped_size == geometry.stored_size
            and (self.orientation or Orientation.from_frame(frame)) == Orientation()
        )
        return (
            is_untransformed
            and frame.format.name.startswith(("yuv4", "yuvj"))
            and not tone_mapping.needs_tone_mapping(frame)
        )

    def convert_to_rgb(self, frame: VideoFrame, longest_side: int | None = None) -> Bytes:
        """Return `frame` as (height, width, 3) RGB with square pixels, no larger than `longest_side`.

        It is cropped, rotated upright, reduced to one field, tone-mapped and composited over black.
        """
        self.orientation = self.orientation or Orientation.from_frame(frame)
        geometry = self.compute_geometry(frame)
        width, height = geometry.crop.height * geometry.aspect, geometry.crop.height
        scale = min(1, longest_side / max(width, height)) if longest_side else 1
        size = max(1, round(width * scale)), max(1, round(height * scale))
        use_one_field = frame.interlaced_frame and not self._lowres and frame.height > 3
        scaled_width, scaled_height = (
            round(size[axis] * geometry.stored_size[axis] / geometry.crop[2 + axis]) for axis in (0, 1)
        )
        needs_tone_mapping = tone_mapping.needs_tone_mapping(frame)
        # Linear light comes from EXR, whose alpha is premultiplied.
        has_alpha = self._stream_geometry.has_alpha and frame.color_trc != tone_mapping.LINEAR
        is_untagged_hd = frame.colorspace == UNSPECIFIED_COLOUR_SPACE and geometry.is_high_definition
        rgb: Any = self._reformatter.reformat(
            frame,
            width=scaled_width,
            height=frame.height if use_one_field else scaled_height,
            format=("rgb24", "rgba", "rgb48le", "rgba64le")[2 * needs_tone_mapping + has_alpha],
            src_colorspace=Colorspace.ITU709 if is_untagged_hd else None,
            interpolation="AREA" if scale < 1 else "BICUBIC",
            threads=1,
        ).to_ndarray()
        rgb = rgb[geometry.get_crop_slices(*rgb.shape[1::-1])][:: 1 + use_one_field]
        if rgb.shape[1::-1] != size:
            rgb = cv2.resize(rgb, size, interpolation=cv2.INTER_AREA if size[1] < len(rgb) else cv2.INTER_CUBIC)
        colours = tone_mapping.apply_tone_mapping(rgb[..., :3], frame) if needs_tone_mapping else rgb[..., :3]
        if has_alpha:
            colours = np.rint(colours * (rgb[..., 3:] / np.float32(np.iinfo(rgb.dtype).max))).astype(np.uint8)
        if self.orientation == Orientation():
            return np.ascontiguousarray(colours)
        return np.ascontiguousarray(self.orientation.rotate_upright(colours.transpose(2, 0, 1)).transpose(1, 2, 0))
