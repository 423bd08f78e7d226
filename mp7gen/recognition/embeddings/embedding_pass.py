"""Compute a video's image embeddings and keywords from sampled frames, within a limit on the stored size."""

from collections.abc import Iterable

import numpy as np

from mp7gen.common.arrays import Array, Floats
from mp7gen.common.frames import Bytes
from mp7gen.descriptors.frame_embeddings import FrameEmbeddings, normalise_rows
from mp7gen.model import TrackSetting
from mp7gen.recognition.base import PassOptions, PassResult, TrackPass
from mp7gen.recognition.embeddings.frame_selection import FrameSelector, SelectedFrame
from mp7gen.recognition.embeddings.keywords import assign_keywords, get_prompt_embeddings
from mp7gen.recognition.embeddings.siglip import REQUIRED_FILE_PATTERNS, load_siglip_model
from mp7gen.recognition.model_files import resolve_model_files

MAX_BYTES_PER_SECOND = 240  # 1.15 MB per hour in base64, which leaves room for the keywords
MIN_BUDGET_SECONDS = 60  # a shorter video gets the byte budget of one this long
# Quantization steps per standard deviation of an embedding's components. The first keeps a cosine similarity of 0.999
# with the original embedding at 4.6 bits per component, and the last keeps 0.96 at 2.2 bits.
QUANTIZATION_SCALES = 6.0, 4.5, 3.4, 2.5, 1.9, 1.4, 1.0


def pack_embeddings(times: Array, embeddings: Floats, max_bytes: float) -> bytes:
    """Serialize `embeddings` at the finest quantization that fits in `max_bytes`.

    If none fits, as with very short shots, the most similar neighbours are merged until one does. `times` has shape (n,
    3): the start, frame time and end of each embedding in milliseconds.
    """
    while True:
        for quantization_scale in QUANTIZATION_SCALES:
            scaled_embeddings = embeddings * (quantization_scale * np.sqrt(embeddings.shape[1]))
            codes = np.rint(scaled_embeddings).clip(-127, 127).astype(np.int8)
            data = FrameEmbeddings(times, codes).to_bytes()
            if len(data) <= max_bytes or len(embeddings) < 2:
                return data
        neighbour_similarities = np.vecdot(embeddings[1:], embeddings[:-1])
        merged_indices = 1 + neighbour_similarities.argsort()[-(len(embeddings) // 8 + 1) :]
        retained_indices = np.delete(np.arange(len(embeddings)), merged_indices)
        end_times = times[[*retained_indices[1:] - 1, -1], 2]
        times, embeddings = np.column_stack([times[retained_indices, :2], end_times]), embeddings[retained_indices]


class ImageEmbeddingPass(TrackPass):
    """The `pictures` pass: embeds the frames that `FrameSelector` selects, and assigns keywords to shots."""

    needs_frames = True

    def __init__(self, options: PassOptions, thread_count: int | None) -> None:
        self._model = load_siglip_model(options.model, thread_count)
        # Load both now, so that any delay or failure comes before decoding.
        self._model.load_image_encoder()
        get_prompt_embeddings(self._model)
        self._frame_selector = FrameSelector()
        # (start_seconds, frame_seconds, is_first_in_shot) for each embedding.
        self._frame_records: list[tuple[float, float, bool]] = []
        self._embeddings: list[Array] = []

    @classmethod
    def download_models(cls, options: PassOptions) -> None:
        resolve_model_files(options.model, REQUIRED_FILE_PATTERNS)

    def process_shot_starts(self, start_seconds: list[float], complete_until_seconds: float) -> None:
        self._frame_selector.add_shot_starts(start_seconds, complete_until_seconds)

    def process_frame(self, seconds: float, rgb: Bytes) -> None:
        self._frame_selector.add_frame(seconds, self._model.preprocess_image(rgb))
        self._embed_frames(self._frame_selector.select_frames())

    def _embed_frames(self, frames: Iterable[SelectedFrame]) -> None:
        for frame in frames:
            self._frame_records.append((frame.start_seconds, frame.frame_seconds, frame.is_first_in_shot))
            self._embeddings.append(self._model.embed_image(frame.image).astype(np.float16))

    def build_result(self, end_seconds: float) -> PassResult:
        provenance = ((TrackSetting.WEIGHTS, self._model.digest),)
        self._embed_frames(self._frame_selector.select_frames(end_seconds))
        if not self._frame_records:
            return PassResult([], provenance)
        start_times, frame_times, is_first_in_shot = np.array(self._frame_records).T
        boundary_times = np.sort(
            [*start_times, *self._frame_selector.unsampled_shot_starts, max(end_seconds, start_times[-1] + 0.002)]
        )
        end_times = boundary_times[boundary_times.searchsorted(start_times, "right")]
        embeddings = normalise_rows(np.array(self._embeddings))
        # Round inwards, so that each embedding's interval lies within its shot.
        times_ms = np.column_stack(
            [np.ceil(start_times * 1000), np.ceil(frame_times * 1000), np.floor(end_times * 1000)]
        )
        max_bytes = MAX_BYTES_PER_SECOND * max(end_seconds - start_times[0], MIN_BUDGET_SECONDS)
        packed_embeddings = pack_embeddings(times_ms.astype(np.int32), embeddings, max_bytes)
        keywords = assign_keywords(self._model, embeddings, start_times, end_times, is_first_in_shot.nonzero()[0])
        return PassResult(sorted(keywords), provenance, packed_embeddings)
