"""Test the sampling of larger frames during the analysis decoding pass."""

import cv2
import numpy as np
import pytest

from mp7gen.video.decoding.frame_sampling import SamplingRequest
from mp7gen.video.video_reader import VideoReader
from tests import synthetic_video


def collect_samples(path, longest_side=256, **options):
    """Return the samples of the video at `path`, and the number of frames that were decoded."""
    samples = []
    with VideoReader(path, sampling=SamplingRequest(samples.append, longest_side, 0.5), **options) as video:
        return samples, sum(map(len, video.decode_batches()))


@pytest.fixture(scope="module")
def frames():
    return synthetic_video.make_shot_frames(1, 110, pan=1) + synthetic_video.make_shot_frames(2, 115, tilt=1)


def test_samples_do_not_depend_on_thread_count_or_frame_skipping(tmp_path, frames):
    large_frames = [cv2.resize(frame, (512, 320)) for frame in frames]
    path = synthetic_video.write_video(tmp_path / "film.mp4", large_frames, options={"g": "53", "bf": "3"})
    samples, full_frame_count = collect_samples(path, parallel=True, threads=1)
    assert [int(sample.seconds * 2) for sample in samples] == list(range(18))
    for sample in samples:
        assert sample.seconds == sample.frame_index / 25
        assert np.abs(sample.rgb.astype(int) - frames[sample.frame_index]).mean() < 5
    skipping_samples, skipping_frame_count = collect_samples(path, parallel=True, threads=3, skip_frames=True)
    assert skipping_frame_count < full_frame_count
    assert [(actual.frame_index, actual.rgb.tobytes()) for actual in skipping_samples] == [
        (expected.frame_index, expected.rgb.tobytes()) for expected in samples
    ]


@pytest.mark.parametrize(
    ("name", "codec"), [("a.h264", "libx264"), ("a.avi", "mpeg4"), ("a.ts", "mpeg2video"), ("a.mov", "prores")]
)
def test_each_interval_has_one_sample_in_every_format(tmp_path, frames, name, codec):
    samples, _ = collect_samples(
        synthetic_video.write_video(
            tmp_path / name, frames[:120], codec=codec, pix_fmt="yuv422p10le" if codec == "prores" else "yuv420p"
        ),
        longest_side=128,
        parallel=True,
        skip_frames=True,
        size=(32, 16),
    )
    assert [int(sample.seconds * 2) for sample in samples] == list(range(10))
    assert samples[0].rgb.shape == (80, 128, 3)


def test_small_samples_do_not_reduce_decoding_below_the_analysis_size(tmp_path, frames):
    # At one eighth of its size, this frame is large enough for the samples, but has only 75 of the 80 analysis rows.
    large_frames = [cv2.resize(frames[0], (1040, 600))]
    path = synthetic_video.write_video(tmp_path / "a.avi", large_frames, codec="mjpeg", pix_fmt="yuvj420p")
    with (
        VideoReader(path) as plain_video,
        VideoReader(path, sampling=SamplingRequest(lambda sample: None, longest_side=130)) as sampled_video,
    ):
        assert np.array_equal(next(sampled_video.decode_batches()).luma, next(plain_video.decode_batches()).luma)
