"""Llach and Salembier's shot model (section 4.1.1), and the distance between two shots."""

from dataclasses import dataclass

import cv2
import numpy as np

from mp7gen.analysis.features.frame_features import FrameFeatures
from mp7gen.common.arrays import Array, Floats, compute_row_histograms
from mp7gen.common.frames import Bytes, downsample_by_two, stack_vertically
from mp7gen.model import HISTOGRAM_BINS

THUMBNAILS_PER_SHOT = 6  # Evenly spaced through the shot.
MOTION_BIN_EDGES = np.array([-0.25, -0.075, -0.025, 0.025, 0.075, 0.25], np.float32)  # In frame widths per second.
_MOTION_BINS = np.array([-np.inf, *MOTION_BIN_EDGES, np.inf], np.float32)
# Bin centres of the joint colour histogram, densest where real images have most pixels: dark and nearly grey.
LUMA_BINS = np.array([20, 45, 80, 130, 200])
CHROMA_BINS = 128 + np.array([-45, -24, -12, -5, 0, 5, 12, 24, 45])
LUMA_NOISE, CHROMA_NOISE, GRADIENT_NOISE = 1.5, 4, 0.3  # A thumbnail with less variation is effectively blank.
FULL_WEIGHT_STD_RATIO = 0.7  # A pixel has full weight from this fraction of the median variation. A ticker varies less.
CHUNK_SIZE = 64  # Shots or pairs of shots per step, so that the arrays stay in the CPU cache.
SAMPLE_STRIDE_FRAMES = 4
GREYSCALE_MAX_CHROMA_STD = 1.5  # Over all the shots, so that a uniform tint counts as greyscale.
CARD_MAX_LUMA, CARD_MIN_FLAT_FRACTION = 32, 0.6  # Separates the credits of two films from their darkest shots.
GRADIENT_BIN_EDGES = [1.5, 4, 10, 24]  # In grey levels between adjacent pixels.
_GRADIENT_BIN_LOOKUP = np.searchsorted(GRADIENT_BIN_EDGES, np.arange(256)).astype(np.uint8)
# The weight of each term of the distance: `ShotModelSet.components` in order, then the closest pair of thumbnails.
# Chosen on generated programmes, so that shots of one camera setup are within a distance of about 1.
DISTANCE_WEIGHTS = np.array([0.15, 0.1, 0.5, 0.3, 0.05, 0.65], np.float32)


@dataclass(frozen=True, slots=True)
class ShotModel:
    """The paper's mean image and histograms, plus some thumbnails, since the mean image of a moving shot is blurred."""

    image: Floats
    histograms: Floats
    motion: Floats
    thumbnails: Bytes
    texture: Floats  # Distinguishes locations in footage without colour.


def compute_texture_histograms(luma: Bytes) -> Floats:
    """Return, for each frame, the joint histograms of horizontal and vertical gradients at full and quarter size."""
    bin_count, histograms = len(GRADIENT_BIN_EDGES) + 1, []
    for stack in (luma, downsample_by_two(luma, 2)):
        pixels = stack_vertically(stack[:, 1:, 1:])
        gradient_x, gradient_y = (
            cv2.LUT(cv2.absdiff(pixels, stack_vertically(neighbours)), _GRADIENT_BIN_LOOKUP)
            for neighbours in (stack[:, 1:, :-1], stack[:, :-1, 1:])
        )
        bins = (gradient_x * bin_count + gradient_y).reshape(len(stack), -1)
        histograms.append(compute_row_histograms(bins, bin_count**2) / bins.shape[1])
    return np.concatenate(histograms, axis=1, dtype=np.float32)


class ShotModelBuilder:
    """Build one shot's model from its frames, in bounded memory."""

    def __init__(self) -> None:
        self._sample_count, self._thumbnail_stride = 0, 1
        self._image_sum = np.zeros(1, np.float32)
        self._histogram_sums = np.zeros((3, HISTOGRAM_BINS), np.float32)
        self._motion_counts = np.zeros((2, len(MOTION_BIN_EDGES) + 1), np.float32)
        self._thumbnails: list[Bytes] = []
        self._texture_sum = np.zeros(2 * (len(GRADIENT_BIN_EDGES) + 1) ** 2, np.float32)

    def add_frames(self, features: FrameFeatures, sampled_textures: list[Floats]) -> None:
        self._texture_sum += sum(sampled_textures)
        features = features[::SAMPLE_STRIDE_FRAMES]
        self._image_sum = self._image_sum + features.thumbnails.sum(axis=0, dtype=np.float32)
        self._histogram_sums += features.histograms.sum(axis=0)
        flow = features.velocities
        for counts, component in zip(self._motion_counts, (flow.real, flow.imag), strict=True):
            cumulative_counts = np.sort(component, axis=None).searchsorted(_MOTION_BINS, side="right")
            counts += cumulative_counts[1:] - cumulative_counts[:-1]
        first_thumbnail = -self._sample_count % self._thumbnail_stride
        self._thumbnails += list(features.thumbnails[first_thumbnail :: self._thumbnail_stride].copy())
        self._sample_count += len(features)
        while len(self._thumbnails) > 8 * THUMBNAILS_PER_SHOT:
            self._thumbnails, self._thumbnail_stride = self._thumbnails[::2], self._thumbnail_stride * 2

    def build_model(self) -> ShotModel:
        thumbnail_indices = np.linspace(0, len(self._thumbnails) - 1, THUMBNAILS_PER_SHOT).round().astype(int)
        return ShotModel(
            image=self._image_sum / np.float32(self._sample_count),
            histograms=self._histogram_sums / self._histogram_sums.sum(axis=1, keepdims=True),
            motion=self._motion_counts / self._motion_counts.sum(axis=1, keepdims=True),
            thumbnails=np.stack([self._thumbnails[index] for index in thumbnail_indices]),
            texture=self._texture_sum / self._texture_sum.sum(),
        )


def _normalise_rows(rows: Floats, noise_floor: float) -> Floats:
    """Scale the last axis of `rows` to about unit length, without amplifying values below `noise_floor`."""
    scaled: Floats = rows / np.sqrt(np.vecdot(rows, rows)[..., None] + np.float32(noise_floor**2 * rows.shape[-1]))
    return scaled


def _compute_pixel_weights(thumbnails: Bytes) -> Floats:
    """Weight each pixel from 0 to 1 by its variation over the video, so that a ticker or a logo counts for little."""
    pixel_stds = thumbnails[:: 1 + len(thumbnails) // 1000, ..., 0].std(axis=(0, 1), dtype=np.float32) + 1
    median_std = np.sort(pixel_stds, axis=None)[pixel_stds.size // 2]
    pixel_weights: Floats = np.minimum(pixel_stds / np.float32(FULL_WEIGHT_STD_RATIO * median_std), 1) ** 2
    return pixel_weights


def _compute_luma_layouts(images: Floats, pixel_weights: Floats) -> Floats:
    """Return the weighted luma of each image as a row, with brightness and contrast normalised."""
    luma, weights = images[..., 0].reshape(len(images), -1), pixel_weights.ravel()
    return _normalise_rows((luma - (luma @ weights / weights.sum())[:, None]) * weights, LUMA_NOISE)


def _compute_gradient_vectors(thumbnails: Bytes, pixel_weights: Floats) -> Floats:
    """Return each thumbnail's horizontal and vertical gradients, compressed so that strong edges do not dominate."""
    luma = thumbnails[..., 0].astype(np.float32)
    gradient_x, gradient_y = np.diff(luma, axis=-1), np.diff(luma, axis=-2)
    weights_x = np.minimum(pixel_weights[:, 1:], pixel_weights[:, :-1])
    weights_y = np.minimum(pixel_weights[1:], pixel_weights[:-1])
    gradients = gradient_x * weights_x, gradient_y * weights_y
    vectors = np.concatenate([gradient.reshape(*luma.shape[:-2], -1) for gradient in gradients], axis=-1)
    return _normalise_rows(vectors / np.sqrt(abs(vectors) + 2), GRADIENT_NOISE)


def _compute_soft_bins(levels: Array, centres: Array) -> Floats:
    """Split each of `levels` linearly between the two nearest bin `centres`, shape (shots, bins, pixels)."""
    table = np.array([np.interp(np.arange(256), centres, row) for row in np.eye(len(centres))], np.float32)
    bin_weights: Floats = table.take(levels, axis=1).swapaxes(0, 1)
    return bin_weights


def _compute_colour_histograms(thumbnails: Bytes, pixel_weights: Floats) -> Floats:
    """Return the joint YUV histogram of each shot's thumbnails."""
    pixels = thumbnails.reshape(len(thumbnails), -1, 3)
    weights = np.tile(pixel_weights.ravel(), THUMBNAILS_PER_SHOT) / (THUMBNAILS_PER_SHOT * pixel_weights.sum())
    y, u, v = (
        _compute_soft_bins(pixels[..., plane], bins) for plane, bins in enumerate((LUMA_BINS, CHROMA_BINS, CHROMA_BINS))
    )
    histograms = [
        (y_bins[:, None] * weights * u_bins).reshape(-1, len(weights)) @ v_bins.T
        for y_bins, u_bins, v_bins in zip(y, u, v, strict=True)
    ]
    return np.stack(histograms).reshape(len(thumbnails), -1)


def _is_dark_card(thumbnails: Bytes) -> bool:
    """Return whether a shot is mostly flat black and has no colour, as credits and captions on black are."""
    luma, chroma = thumbnails[..., 0].astype(int), thumbnails[..., 1:].astype(int)
    background = np.median(luma)
    flat_fraction, neutral_fraction = np.mean(abs(luma - background) < 2), np.mean(abs(chroma - 128) < CHROMA_NOISE)
    return bool(background < CARD_MAX_LUMA and flat_fraction > CARD_MIN_FLAT_FRACTION and neutral_fraction > 0.95)


class ShotModelSet:
    """The models of all of a video's shots, prepared for comparison.

    The distance between two shots is a sum of Euclidean distances, weighted by DISTANCE_WEIGHTS.
    """

    def __init__(self, models: list[ShotModel]) -> None:
        shot_count = len(models)
        images = np.stack([model.image for model in models])
        thumbnails = np.stack([model.thumbnails for model in models])
        sqrt_histograms = np.sqrt(np.stack([model.histograms for model in models]))
        pixel_weights = _compute_pixel_weights(thumbnails)
        self.components: list[Floats] = [
            _compute_luma_layouts(images, pixel_weights),
            _normalise_rows(((images[..., 1:] - 128) * pixel_weights[..., None]).reshape(shot_count, -1), CHROMA_NOISE),
            sqrt_histograms[:, 0],
            sqrt_histograms[:, 1:].reshape(shot_count, -1),
            np.sqrt(np.stack([model.motion for model in models])).reshape(shot_count, -1),
        ]
        chunks = [thumbnails[first : first + CHUNK_SIZE] for first in range(0, shot_count, CHUNK_SIZE)]
        self._gradient_vectors = np.concatenate([_compute_gradient_vectors(chunk, pixel_weights) for chunk in chunks])
        self._gradient_squared_norms = np.vecdot(self._gradient_vectors, self._gradient_vectors)
        # Features of a location that do not depend on the camera angle: square roots of colour and texture histograms.
        colour_histograms = np.concatenate([_compute_colour_histograms(chunk, pixel_weights) for chunk in chunks])
        self.location_features: list[Floats] = [
            np.sqrt(colour_histograms),
            np.sqrt(np.stack([model.texture for model in models])),
        ]
        self.is_greyscale = bool(images[..., 1:].std(axis=(0, 1, 2)).max() < GREYSCALE_MAX_CHROMA_STD)
        self.is_dark_card = np.array([_is_dark_card(model.thumbnails) for model in models])

    def __len__(self) -> int:
        return len(self._gradient_vectors)

    def compute_vectors(self) -> Floats:
        """Return one vector per shot, such that shots at a small distance have nearby vectors."""
        components = [*self.components, self._gradient_vectors.mean(axis=1)]
        return np.concatenate(
            [component * weight for component, weight in zip(components, DISTANCE_WEIGHTS, strict=True)], axis=1
        )

    def _compute_component_distances(self, first: Array, second: Array) -> Floats:
        squares = [
            np.vecdot(difference := component[first] - component[second], difference) for component in self.components
        ]
        a, b = self._gradient_vectors[first], self._gradient_vectors[second]
        thumbnail_squares = (
            self._gradient_squared_norms[first][..., None]
            + self._gradient_squared_norms[second][..., None, :]
            - 2 * (a @ b.mT)
        )
        distances: Floats = np.sqrt(np.maximum(np.stack([*squares, thumbnail_squares.min(axis=(-2, -1))], axis=-1), 0))
        return distances

    def compute_distances(self, first: Array, second: Array) -> Floats:
        """Return the distances between the shots at indices `first` and `second`.

        They are either two arrays of equal length, or a column of at most CHUNK_SIZE indices and a row.
        """
        chunks = (slice(start, start + CHUNK_SIZE) for start in range(0, max(len(first), 1), CHUNK_SIZE))
        return np.concatenate(
            [self._compute_component_distances(first[chunk], second[chunk]) @ DISTANCE_WEIGHTS for chunk in chunks]
        )
