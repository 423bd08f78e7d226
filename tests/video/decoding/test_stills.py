"""Test that stills are the correct frames for their times, in many containers."""

from fractions import Fraction

import av
import numpy as np
import pytest

from mp7gen.video.decoding.stills import extract_stills
from mp7gen.video.video_reader import VideoReader

FRAME_COUNT = 150
H264_OPTIONS = {"preset": "veryfast", "g": "20", "sc_threshold": "0"}


def draw_frame_index(frame_index):
    """Return an image that shows `frame_index` in binary, below noise that gives it a realistic coded size."""
    bits = 40 + 170 * (frame_index >> np.arange(8) & 1)
    rgb = np.broadcast_to(bits.repeat(16)[:, None], (64, 128, 3)).astype(np.uint8, order="C")
    rgb[:16] = np.random.default_rng(frame_index).integers(256, size=(16, 128, 1))
    return rgb


def read_frame_index(_, rgb):
    bits = rgb[rgb.shape[0] // 2, rgb.shape[1] // 16 :: rgb.shape[1] // 8, 1] > 128
    return int(bits @ 2 ** np.arange(8))


def write_video(
    path,
    codec,
    options,
    *,
    timestamps=range(FRAME_COUNT),
    draw_frame=draw_frame_index,
    configure_stream=lambda stream: None,
):
    with av.open(str(path), "w") as container:
        stream = container.add_stream(codec, 25, options, width=128, height=64)
        configure_stream(stream)
        for frame_index, pts in enumerate(timestamps):
            frame = av.VideoFrame.from_ndarray(draw_frame(frame_index), format="rgb24")
            frame.pts, frame.time_base = pts, Fraction(1, 25)
            container.mux(stream.encode(frame))
        container.mux(stream.encode())
    return path


def read_frame_times(path):
    with VideoReader(path) as video:
        return [seconds for batch in video.decode_batches() for seconds in batch.seconds]


@pytest.mark.parametrize(
    ("name", "codec", "options"),
    [
        ("a.mp4", "libx264", H264_OPTIONS),
        ("a.mkv", "libx264", H264_OPTIONS | {"x264-params": "open-gop=1"}),
        ("a.ts", "libx264", H264_OPTIONS),
        ("a.avi", "libx264", H264_OPTIONS),
        ("a.h264", "libx264", H264_OPTIONS),
        ("a.mpg", "mpeg2video", {"bf": "2"}),
        ("a.mxf", "mpeg2video", {"bf": "2"}),
        ("b.mkv", "ffv1", {}),
    ],
)
def test_stills_match_the_frames_of_a_sequential_read(tmp_path, name, codec, options):
    path = write_video(tmp_path / name, codec, options)
    times, rng = read_frame_times(path), np.random.default_rng(1)
    for count in (2, 6, 40):
        expected = [FRAME_COUNT - 1, *rng.integers(FRAME_COUNT, size=count).tolist(), 0]
        assert extract_stills(path, [times[frame_index] for frame_index in expected], read_frame_index) == expected
        assert (
            extract_stills(path, [times[frame_index] + 0.03 for frame_index in expected], read_frame_index) == expected
        )


def test_frame_is_displayed_until_the_next_across_a_gap(tmp_path):
    path = write_video(tmp_path / "a.mp4", "libx264", H264_OPTIONS, timestamps=[*range(50), *range(150, 250, 2)])
    expected_by_time = {1.96: 49, 4.0: 49, 6.0: 50, 6.07: 50, 6.08: 51, 9.93: 99, 12.0: None}
    assert extract_stills(path, list(expected_by_time), read_frame_index) == list(expected_by_time.values())


def test_timestamp_reset_is_handled_without_seeking(tmp_path):
    data = write_video(tmp_path / "a.ts", "libx264", H264_OPTIONS, timestamps=range(50)).read_bytes()
    (tmp_path / "twice.ts").write_bytes(data + data)
    assert extract_stills(tmp_path / "twice.ts", [1.0, 2.4, 3.96], read_frame_index, allow_seek=False) == [25, 10, 49]


def test_mxf_without_index_is_read_sequentially(tmp_path):
    data = write_video(tmp_path / "a.mxf", "mpeg2video", {"bf": "2"}).read_bytes()
    (tmp_path / "truncated.mxf").write_bytes(data[: len(data) * 4 // 5])
    times = read_frame_times(tmp_path / "truncated.mxf")
    assert extract_stills(tmp_path / "truncated.mxf", [times[40], times[90]], read_frame_index) == [40, 90]


def test_stills_are_upright_with_square_pixels(tmp_path):
    def configure_stream(stream):
        stream.cctx.sample_aspect_ratio = Fraction(3, 2)
        stream.set_display_rotation(90)

    path = write_video(
        tmp_path / "a.mp4",
        "libx264",
        H264_OPTIONS,
        timestamps=[0],
        draw_frame=lambda _: draw_frame_index(1),
        configure_stream=configure_stream,
    )
    (full_size,), (reduced,) = (extract_stills(path, [0], lambda _, rgb: rgb, longest_side=side) for side in (None, 96))
    assert (full_size.shape, reduced.shape) == ((192, 64, 3), (96, 32, 3))
    # After an anticlockwise rotation, the bright left edge is at the bottom.
    assert full_size[-10, 32, 0] > 200 > 50 > full_size[10, 32, 0]


def test_an_interlaced_frame_gives_one_field(tmp_path):
    combed = np.zeros((64, 128, 3), np.uint8)
    combed[::2] = 200
    options = {"crf": "5", "x264-params": "tff=1"}
    path = write_video(tmp_path / "a.mp4", "libx264", options, timestamps=[0], draw_frame=lambda _: combed)
    (rgb,) = extract_stills(path, [0], lambda _, rgb: rgb)
    assert rgb.shape == (64, 128, 3)
    assert np.abs(rgb.astype(int) - 200).max() < 8
