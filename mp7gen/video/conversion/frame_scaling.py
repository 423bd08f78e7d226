"""Downscale frames for analysis and normalize them: cropped, upright, one field, in limited-range BT.601."""

import re
from collections.abc import Iterator
from dataclasses import dataclass
from functools import cache
from itertools import pairwise
from typing import Any, NamedTuple

import cv2
import numpy as np
from av.video.frame import VideoFrame
from av.video.reformatter import Colorspace, VideoReformatter

from mp7gen.common.frames import Bytes
from mp7gen.video.conversion import tone_mapping
from mp7gen.video.conversion.frame_geometry import StreamGeometry

PLANAR_FORMAT_PATTERN = re.compile(r"(?:yuv[aj]?4[0-4][0-4]|gbra?)p(?:(\d+)le)?")
FULL_RANGE = 2
# Small, because a film scan has a buffer for each frame, which stays allocated until its batch is complete.
BUFFER_GROWTH_FRAMES = 4
# The luma coefficients (Kr, Kb), by H.273 matrix number.
BT601, BT709 = (0.299, 0.114), (0.2126, 0.0722)
LUMA_COEFFICIENTS_BY_MATRIX = {
    1: BT709,
    5: BT601,
    6: BT601,
    7: (0.212, 0.087),
    9: (0.2627, 0.0593),
    10: (0.2627, 0.0593),
}
ANALYSIS_COLOUR_SPACE = BT601, False  # (luma coefficients, is_full_range)


@dataclass(frozen=True)
class Orientation:
    """How a player rotates the stored frame: a transposition, then a flip of each axis whose step is -1."""

    is_transposed: bool = False
    x_step: int = 1
    y_step: int = 1

    @classmethod
    def from_frame(cls, frame: VideoFrame) -> Orientation:
        matrix = frame.side_data.get("DISPLAYMATRIX")
        if matrix is None:
            return cls()
        a, b, _, c, d = np.frombuffer(bytes(matrix), np.int32)[:5].tolist()
        x_scale, y_scale = (c, b) if abs(b) > abs(a) else (a, d)
        return cls(abs(b) > abs(a), -1 if x_scale < 0 else 1, -1 if y_scale < 0 else 1)

    def rotate_upright(self, planes: Bytes) -> Bytes:
        """Apply the orientation to `planes`, whose last two axes are rows and columns."""
        transposed = planes.swapaxes(-1, -2) if self.is_transposed else planes
        return np.ascontiguousarray(transposed[..., :: self.y_step, :: self.x_step])


def _build_rgb_to_yuv_matrix(coefficients: tuple[float, float], is_full_range: bool) -> np.ndarray:
    """Return the 4x4 affine matrix from R, G, B in 0..1 to 8-bit Y, U, V."""
    red, blue = coefficients
    luma = np.array([red, 1 - red - blue, blue])
    luma_offset, luma_range, chroma_range = (0, 255, 255) if is_full_range else (16, 219, 224)
    u, v = (np.eye(3)[2] - luma) / (2 - 2 * blue), (np.eye(3)[0] - luma) / (2 - 2 * red)
    return np.array(
        [[*luma * luma_range, luma_offset], [*u * chroma_range, 128], [*v * chroma_range, 128], [0, 0, 0, 1]]
    )


_RGB_TO_ANALYSIS_YUV = _build_rgb_to_yuv_matrix(*ANALYSIS_COLOUR_SPACE)[:3]


@cache
def _build_to_rgb_matrix(colour_space: tuple[tuple[float, float], bool] | None, bit_depth: int) -> np.ndarray:
    """Return the 3x4 affine matrix to RGB in 0..1: from YUV in `colour_space`, or from GBR planes if that is None."""
    if colour_space is None:
        return np.eye(4)[[2, 0, 1]] / ((1 << bit_depth) - 1)
    to_8_bits = np.diag([2.0 ** (8 - bit_depth)] * 3 + [1])
    matrix: np.ndarray = np.linalg.inv(_build_rgb_to_yuv_matrix(*colour_space))[:3] @ to_8_bits
    return matrix


def _convert_to_bt601(luma: Bytes, chroma: Bytes, coefficients: tuple[float, float], is_full_range: bool) -> None:
    """Convert `luma` (n, h, w) and `chroma` (n, 2, h / 2, w / 2) to limited-range BT.601, in place."""
    if coefficients == BT601 and not is_full_range:
        return
    yuv_to_rgb = np.linalg.inv(_build_rgb_to_yuv_matrix(coefficients, is_full_range))
    to_y, to_u, to_v, _ = _build_rgb_to_yuv_matrix(BT601, False) @ yuv_to_rgb
    u, v = (chroma[:, plane].copy().reshape(-1, chroma.shape[-1]) for plane in (0, 1))
    # Each chroma sample corrects a 2x2 block of luma samples.
    luma_correction = cv2.merge([cv2.addWeighted(u, to_y[1], v, to_y[2], to_y[3] + 128)] * 2).reshape(len(u), -1)
    for lines in luma.reshape(len(u), 2, -1).swapaxes(0, 1):
        cv2.addWeighted(lines, to_y[0], luma_correction, 1, -128, lines)
    for plane, row in enumerate((to_u, to_v)):
        chroma[:, plane] = cv2.addWeighted(u, row[1], v, row[2], row[3]).reshape(chroma[:, plane].shape)


def _downscale_plane(pixels: Any, size: tuple[int, int], destination: Any = None) -> Any:
    """Resize `pixels` to `size` (width, height) by repeated halving and then bilinear interpolation.

    Halving is the only true area average that is almost free. Chroma is smooth enough not to need it.
    """
    rows, columns = pixels.shape
    while columns >= 3 * size[0] and rows >= 2 * size[1]:
        if (rows | columns) & 1:
            pixels = pixels[: rows & ~1, : columns & ~1]
        rows, columns = rows // 2, columns // 2
        pixels = cv2.resize(pixels, (columns, rows), None, 0, 0, cv2.INTER_AREA)
    return cv2.resize(pixels, size, destination)


def compute_row_step(height: int, scaled_height: int) -> int:
    """Return the interval between the rows that `FrameScaler` reads of a progressive frame of `height` rows."""
    return max(height // (4 * scaled_height), 1)


class _PlaneLayout(NamedTuple):
    """The `np.ndarray` arguments that give a view of a plane's visible region."""

    shape: tuple[int, int]
    dtype: np.dtype[Any]
    offset: int
    strides: tuple[int, int]


def _grow_buffer(planes: Bytes) -> Bytes:
    buffer = np.empty((2 * len(planes) + BUFFER_GROWTH_FRAMES, *planes.shape[1:]), np.uint8)
    buffer[: len(planes)] = planes
    return buffer


class FrameScaler:
    """Accumulates frames, scaled to `size` (an even width and height), and returns them as luma and chroma arrays.

    Decoding evicts the interpreter from the CPU caches, so as much as possible is computed once per frame format.
    """

    def __init__(self, size: tuple[int, int], stream_geometry: StreamGeometry, *, lowres: int = 0) -> None:
        self.orientation: Orientation | None = None  # The first frame's.
        self.full_size = stream_geometry.initial_size  # The last frame's size before any `lowres` reduction.
        self._size, self._frame_count = size, 0
        self._luma = np.empty((0, size[1], size[0]), np.uint8)
        self._chroma = np.empty((0, 2, size[1] // 2, size[0] // 2), np.uint8)
        self._stream_geometry, self._lowres = stream_geometry, lowres
        self._reformatter = VideoReformatter()
        self._colour_space_runs: list[tuple[int, tuple[tuple[float, float], bool]]] = []
        self._frame_format: tuple[object, ...] | None = None
        self._plane_layouts: dict[tuple[bool, int], list[_PlaneLayout]] = {}  # Keyed by (is_interlaced, line_size).

    def add_frame(self, frame: VideoFrame) -> None:
        frame_format = (
            frame.format.name,
            frame.colorspace,
            frame.color_range,
            frame.color_trc,
            frame.width,
            frame.height,
        )
        if frame_format != self._frame_format:
            self._configure_for_format(frame)
            self._frame_format = frame_format
        frame_index, size, chroma_size = self._frame_count, self._size, self._chroma_size
        if frame_index == len(self._luma):
            self._luma, self._chroma = _grow_buffer(self._luma), _grow_buffer(self._chroma)
        planar_frame = frame if self._is_planar else self._convert_to_planar(frame)
        planes = self._get_visible_planes(planar_frame, frame.interlaced_frame)
        alpha, colour_space = None, self._colour_space
        # EXR's alpha is premultiplied.
        if len(planes) > 3 and self._stream_geometry.has_alpha and frame.color_trc != tone_mapping.LINEAR:
            alpha = _downscale_plane(planes[3], size) / np.float32((1 << self._bit_depth) - 1)
            alpha = alpha if alpha.min() < 0.99 else None
        if self._needs_rgb_conversion or alpha is not None:
            scaled_planes = [
                _downscale_plane(plane, size)
                if self._is_rgb or not plane_index
                else cv2.resize(cv2.resize(plane, chroma_size), size, interpolation=cv2.INTER_NEAREST)
                for plane_index, plane in enumerate(planes[:3])
            ]
            self._add_via_rgb(cv2.merge(scaled_planes), alpha, frame)
            colour_space = ANALYSIS_COLOUR_SPACE
        elif self._bit_depth > 8:
            scale = 2.0 ** (8 - self._bit_depth)
            cv2.convertScaleAbs(_downscale_plane(planes[0], size), self._luma[frame_index], scale)
            for plane_index in (0, 1):
                chroma_plane = cv2.resize(planes[1 + plane_index], chroma_size)
                cv2.convertScaleAbs(chroma_plane, self._chroma[frame_index, plane_index], scale)
        else:
            _downscale_plane(planes[0], size, self._luma[frame_index])
            for plane_index in (0, 1):
                cv2.resize(planes[1 + plane_index], chroma_size, self._chroma[frame_index, plane_index])
        if not frame_index or self._colour_space_runs[-1][1] != colour_space:
            self._colour_space_runs.append((frame_index, colour_space))
        self._frame_count += 1

    def _configure_for_format(self, frame: VideoFrame) -> None:
        if self.orientation is None:
            self.orientation = Orientation.from_frame(frame)
            if self.orientation.is_transposed:
                self._luma, self._chroma = self._luma.swapaxes(-1, -2), self._chroma.swapaxes(-1, -2)
                self._size = self._size[::-1]
            self._chroma_size = self._size[0] // 2, self._size[1] // 2
        planar_match = PLANAR_FORMAT_PATTERN.fullmatch(frame.format.name)
        self._is_planar = bool(planar_match) and frame.planes[0].line_size > 0
        self._is_rgb = self._is_planar and frame.format.is_rgb
        self._needs_rgb_conversion = self._is_rgb or tone_mapping.needs_tone_mapping(frame)
        if planar_match and self._is_planar:
            self._bit_depth = int(planar_match[1] or 8)
        else:
            self._bit_depth = 16 if tone_mapping.needs_tone_mapping(frame) else 8
        decoded_size = frame.width, frame.height
        self._frame_geometry = self._stream_geometry.compute_frame_geometry(decoded_size, self._lowres)
        self._plane_layouts = {}
        self.full_size = self._stream_geometry.compute_full_size(decoded_size, self._lowres)
        if frame.format.is_rgb or frame.format.has_palette:
            self._colour_space = ANALYSIS_COLOUR_SPACE
        else:
            is_full_range = self._is_planar and (frame.color_range == FULL_RANGE or "yuvj" in frame.format.name)
            default_coefficients = BT709 if self._frame_geometry.is_high_definition else BT601
            self._colour_space = LUMA_COEFFICIENTS_BY_MATRIX.get(frame.colorspace, default_coefficients), is_full_range

    def _get_visible_planes(self, frame: VideoFrame, is_interlaced: bool) -> list[Any]:
        """Return a view of the visible region of each of `frame`'s planes, without copying."""
        planes: Any = frame.planes
        if (layouts := self._plane_layouts.get(key := (is_interlaced, planes[0].line_size))) is None:
            layouts = self._plane_layouts[key] = list(self._iter_plane_layouts(frame, is_interlaced))
        return [
            np.ndarray(shape, dtype, plane, offset, strides)
            for plane, (shape, dtype, offset, strides) in zip(planes, layouts, strict=True)
        ]

    def _iter_plane_layouts(self, frame: VideoFrame, is_interlaced: bool) -> Iterator[_PlaneLayout]:
        """Yield each plane's layout. It skips rows of a large frame, and selects one field of an interlaced frame."""
        row_step = compute_row_step(frame.height, self._size[1])
        # With `lowres` the decoder has already blended the fields.
        if is_interlaced and not self._lowres and frame.height > 3:
            row_step += row_step % 2
        dtype = np.dtype(np.uint16 if self._bit_depth > 8 else np.uint8)
        for plane in frame.planes:
            height, strides = plane.height // row_step, (plane.line_size * row_step, dtype.itemsize)
            row_slice, column_slice = self._frame_geometry.get_crop_slices(plane.width, height)
            rows, columns = range(height)[row_slice], range(plane.width)[column_slice]
            offset = rows.start * strides[0] + columns.start * strides[1]
            yield _PlaneLayout((len(rows), len(columns)), dtype, offset, strides)

    def _add_via_rgb(self, pixels: Any, alpha: Any, frame: VideoFrame) -> None:
        """Store a frame after tone mapping and alpha compositing.

        `pixels` are already scaled, and in `frame`'s plane order.
        """
        to_rgb = _build_to_rgb_matrix(None if self._is_rgb else self._colour_space, self._bit_depth)
        rgb: Any = cv2.transform(pixels.astype(np.float32), to_rgb)
        if tone_mapping.needs_tone_mapping(frame):
            rgb_16_bit = (rgb.clip(0, 1) * 65535 + 0.5).astype(np.uint16)
            rgb = tone_mapping.apply_tone_mapping(rgb_16_bit, frame) / np.float32(255)
        yuv = cv2.transform(rgb if alpha is None else rgb * alpha[..., None], _RGB_TO_ANALYSIS_YUV)
        self._luma[self._frame_count] = cv2.convertScaleAbs(yuv)[..., 0]
        subsampled = cv2.resize(yuv, None, fx=0.5, fy=0.5, interpolation=cv2.INTER_AREA)
        self._chroma[self._frame_count] = cv2.convertScaleAbs(subsampled).transpose(2, 0, 1)[1:]

    def _convert_to_planar(self, frame: VideoFrame) -> VideoFrame:
        is_rgb = frame.format.is_rgb or frame.format.has_palette
        return self._reformatter.reformat(
            frame,
            width=min(frame.width, 2 * self._luma.shape[2]),
            height=frame.height if frame.interlaced_frame else min(frame.height, 2 * self._luma.shape[1]),
            format=f"yuv{'a' * self._stream_geometry.has_alpha}444p{'16le' * (self._bit_depth > 8)}",
            interpolation="FAST_BILINEAR",
            dst_colorspace=Colorspace.ITU601 if is_rgb else None,
            dst_color_range="MPEG",
        )

    def pop_frames(self) -> tuple[Bytes, Bytes]:
        """Return the luma and chroma of the frames added since the last call."""
        luma, chroma = self._luma[: self._frame_count], self._chroma[: self._frame_count]
        run_boundaries = [*(start for start, _ in self._colour_space_runs), self._frame_count]
        for (start, end), (_, colour_space) in zip(pairwise(run_boundaries), self._colour_space_runs, strict=True):
            _convert_to_bt601(luma[start:end], chroma[start:end], *colour_space)
        self._luma, self._chroma = self._luma[self._frame_count :], self._chroma[self._frame_count :]
        self._frame_count, self._colour_space_runs = 0, []
        orientation = self.orientation or Orientation()
        return orientation.rotate_upright(luma), orientation.rotate_upright(chroma)
