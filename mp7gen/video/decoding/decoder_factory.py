"""Create decoders for a stream, with the speed optimizations that a small output size allows."""

import io
from typing import Any, Literal

import av
from av.video.codeccontext import VideoCodecContext
from av.video.frame import VideoFrame
from av.video.stream import VideoStream

from mp7gen.video.container_headers import MAX_FRAME_PIXELS
from mp7gen.video.conversion.frame_geometry import has_separate_alpha

# FFmpeg's `lowres` option decodes directly at 1 / 2**lowres of the size. MPEG prediction drifts too much at 1/8.
MAX_LOWRES_BY_CODEC = {"mpeg1video": 2, "mpeg2video": 2, "mjpeg": 3, "dvvideo": 3, "jpeg2000": 5}
CODECS_NEEDING_ERR_DETECT = {"hevc", "mjpeg"}  # These report corruption only if `err_detect` is set.

CheckLevel = Literal["none", "quick", "thorough"]


def compute_downscale_factor(stream: VideoStream, min_size: tuple[int, int]) -> int:
    """Return the largest whole factor by which `stream`'s frames can be reduced and still cover `min_size`."""
    size: tuple[int, int] = stream.cctx.width, stream.cctx.height
    return min(side // min_side for side, min_side in zip(sorted(size), sorted(min_size), strict=True))


def compute_min_decode_size(longest_side: int) -> tuple[int, int]:
    """Return the smallest decoded (width, height) from which an image with `longest_side` can be produced."""
    return longest_side, longest_side * 9 // 16 + 1


class DecoderFactory:
    """Creates identically configured decoders for `stream`. `min_size` is the smallest usable (width, height).

    With `checks="quick"` corruption is detected, but may cause frames to be dropped. With `checks="thorough"` it is
    located and concealed. `lowres` is the number of times that the decoders halve each side of a frame.
    """

    def __init__(self, stream: VideoStream, min_size: tuple[int, int], checks: CheckLevel = "none") -> None:
        self._stream, codec = stream, stream.cctx
        self.downscale_factor = compute_downscale_factor(stream, min_size)
        self.lowres = min(MAX_LOWRES_BY_CODEC.get(codec.name, 0), max(self.downscale_factor.bit_length() - 1, 0))
        if codec.name == "mjpeg" and codec.profile == "Lossless":  # Lossless JPEG has no DCT coefficients to discard.
            self.lowres = 0
        # With `lowres`, the MPEG-1/2 decoder neither conceals nor flags errors, and its threads do not report them.
        hides_errors = self.lowres > 0 and codec.name in ("mpeg1video", "mpeg2video")
        if hides_errors and checks == "thorough":
            self.lowres, hides_errors = 0, False
        self._is_single_threaded = hides_errors or checks == "thorough"
        self._options = {"max_pixels": str(MAX_FRAME_PIXELS), "lowres": str(self.lowres)}
        if checks != "none" and (hides_errors or codec.name in CODECS_NEEDING_ERR_DETECT):
            self._options["err_detect"] = "explode"
        if self.downscale_factor >= 2:
            # Downscaling removes block edges. Unfiltered reference frames cause drift, which only a large factor hides.
            self._options["skip_loop_filter"] = "all" if self.downscale_factor >= 4 else "noref"

    def create_decoder(self, thread_count: int) -> VideoCodecContext:
        """Return a new decoder. If `thread_count` is 0, FFmpeg chooses the number of threads."""
        # PyAV copies all of a stream's parameters, its rotation among them, only for remuxing.
        with av.open(io.BytesIO(), "w", format="null") as null_container:
            codec = null_container.add_stream_from_template(self._stream, opaque=True).cctx
        if has_separate_alpha(self._stream):
            codec = av.CodecContext.create("libvpx" if codec.name == "vp8" else "libvpx-vp9", "r")
            for name in ("colorspace", "color_range", "color_primaries", "color_trc"):
                setattr(codec, name, getattr(self._stream.cctx, name))
        codec.codec_tag = self._stream.cctx.codec_tag
        codec.options = dict(self._options)
        codec.thread_type = "AUTO"
        codec.thread_count = 1 if self._is_single_threaded else thread_count
        return codec


def decode_packet(codec: VideoCodecContext, packet: Any) -> list[VideoFrame] | None:
    """Return the frames that `codec` outputs for `packet`, or None on an error.

    A `packet` of None drains the decoder.
    """
    try:
        return codec.decode(packet)
    except av.FFmpegError:
        return None
