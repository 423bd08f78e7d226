"""Test that analysis results do not depend on pixel format, rotation, pixel aspect ratio or stream layout."""

from fractions import Fraction

import av
import cv2
import numpy as np
import pytest
from av.stream import Disposition

import mp7gen
from mp7gen.errors import OptionError
from mp7gen.video.video_reader import VideoReader
from tests import synthetic_video

FRAMES = synthetic_video.make_three_shots()
EXPECTED_MOVES = [["fixed"], ["pan-right"], ["tilt-up"]]


def measure_colour_error(path, expected):
    with VideoReader(path) as video:
        actual = next(video.decode_batches())[:1].to_rgb()[0]
    thumbnails = [cv2.resize(image, (16, 10), interpolation=cv2.INTER_AREA).astype(int) for image in (actual, expected)]
    return abs(thumbnails[0] - thumbnails[1]).mean()


def make_colour_tagger(colorspace, color_range, color_trc=2):
    def configure_stream(stream):
        codec = stream.cctx
        codec.colorspace, codec.color_range, codec.color_trc = colorspace, color_range, color_trc

    return configure_stream


WRITE_OPTIONS_BY_FORMAT = {
    "plain": {},
    "bt709": {"reformat": {"dst_colorspace": "ITU709"}, "prepare": make_colour_tagger(1, 1)},
    "full range": {"reformat": {"dst_color_range": "JPEG"}, "prepare": make_colour_tagger(6, 2)},
    "10-bit": {"pix_fmt": "yuv422p10le", "codec": "ffv1"},
    "10-bit rgb": {"pix_fmt": "gbrp10le", "codec": "ffv1"},
    "rgb": {"pix_fmt": "bgr0", "codec": "ffv1"},
    "jpeg": {"pix_fmt": "yuvj422p", "codec": "mjpeg", "reformat": {"dst_color_range": "JPEG"}},
    "packed": {"pix_fmt": "uyvy422", "codec": "rawvideo"},
}


@pytest.mark.slow
@pytest.mark.parametrize("format_name", WRITE_OPTIONS_BY_FORMAT)
def test_every_pixel_format_gives_the_same_shots_and_colours(tmp_path, format_name):
    description = synthetic_video.describe_frames(tmp_path, FRAMES, "film.mkv", **WRITE_OPTIONS_BY_FORMAT[format_name])
    assert synthetic_video.get_cut_frames(description) == [30, 60]
    assert [synthetic_video.get_motion_names(shot) for shot in description.shots] == EXPECTED_MOVES
    assert measure_colour_error(tmp_path / "film.mkv", FRAMES[0]) < 2.2


def test_greyscale_video_keeps_its_cuts_and_levels(tmp_path):
    grey = [frame[..., [1, 1, 1]] for frame in FRAMES]
    options = {
        "pix_fmt": "gray",
        "codec": "ffv1",
        "reformat": {"dst_color_range": "JPEG"},
        "prepare": make_colour_tagger(2, 2),
    }
    description = synthetic_video.describe_frames(tmp_path, grey, "film.mkv", **options)
    assert synthetic_video.get_cut_frames(description) == [30, 60]
    assert measure_colour_error(tmp_path / "film.mkv", grey[0]) < 2.2


def test_paletted_video_keeps_its_cuts(tmp_path):
    description = synthetic_video.describe_frames(tmp_path, FRAMES, "film.gif", codec="gif", pix_fmt="rgb8")
    assert synthetic_video.get_cut_frames(description) == [30, 60]


def test_hdr_video_keeps_its_cuts_and_camera_motion(tmp_path):
    pq_frames = [np.uint8(150 * (frame / 255) ** 0.45) for frame in FRAMES]
    description = synthetic_video.describe_frames(
        tmp_path, pq_frames, "film.mkv", codec="ffv1", pix_fmt="yuv420p10le", prepare=make_colour_tagger(9, 1, 16)
    )
    assert synthetic_video.get_cut_frames(description) == [30, 60]
    assert [synthetic_video.get_motion_names(shot) for shot in description.shots] == EXPECTED_MOVES


@pytest.mark.parametrize("quarter_turns", [1, 2, 3])
def test_rotation_flag_is_applied_before_analysis(tmp_path, quarter_turns):
    stored_frames = [np.rot90(frame, -quarter_turns) for frame in FRAMES]
    description = synthetic_video.describe_frames(
        tmp_path, stored_frames, prepare=lambda stream: stream.set_display_rotation(90 * quarter_turns)
    )
    assert [synthetic_video.get_motion_names(shot) for shot in description.shots] == EXPECTED_MOVES
    assert description.media.aspect == Fraction(8, 5)
    assert measure_colour_error(tmp_path / "film.mp4", FRAMES[0]) < 2.2


def test_pixel_aspect_ratio_does_not_distort_a_roll(tmp_path):
    def set_pixel_aspect(stream):
        stream.cctx.sample_aspect_ratio = Fraction(2)

    anamorphic_frames = [
        cv2.resize(frame, (128, 160), interpolation=cv2.INTER_AREA)
        for frame in synthetic_video.make_shot_frames(4, 40, roll=0.4)
    ]
    description = synthetic_video.describe_frames(tmp_path, anamorphic_frames, prepare=set_pixel_aspect)
    (move,) = description.shots[0].micro_segments[0].moves
    assert (description.media.aspect, move.motion) == (Fraction(8, 5), "roll-clockwise")
    assert move.speed == pytest.approx(np.radians(10), rel=0.1)


@pytest.fixture
def two_stream_video(tmp_path):
    """A file with an audio stream, a small preview video stream and the main video stream, in that order."""
    with av.open(str(tmp_path / "film.mkv"), "w") as container:
        audio_stream = container.add_stream("pcm_s16le", 8000, layout="mono")
        streams = [
            container.add_stream("mpeg4", 25, width=w, height=h, bit_rate=2_000_000) for w, h in ((64, 40), (256, 160))
        ]
        streams[1].disposition = Disposition.default
        silence = av.AudioFrame.from_ndarray(np.zeros((1, 8000), np.int16), layout="mono")
        silence.sample_rate = 8000
        container.mux(audio_stream.encode(silence))
        for frame in FRAMES:
            for stream, image in zip(streams, (FRAMES[0], frame), strict=True):
                container.mux(stream.encode(av.VideoFrame.from_ndarray(image, format="rgb24")))
        for stream in streams:
            container.mux(stream.encode())
    return tmp_path / "film.mkv"


def test_main_stream_is_described_unless_another_is_selected(two_stream_video):
    main = mp7gen.describe(two_stream_video)
    assert (main.media.stream, main.media.has_audio, synthetic_video.get_cut_frames(main)) == (2, True, [30, 60])
    preview = mp7gen.describe(two_stream_video, settings=mp7gen.Settings(stream=1))
    assert (preview.media.width, len(preview.shots)) == (64, 1)
    with pytest.raises(OptionError, match=r"stream must be the index of a video stream \(1, 2\), got 0"):
        mp7gen.describe(two_stream_video, settings=mp7gen.Settings(stream=0))


def test_non_utf8_tags_give_a_readable_description(tmp_path):
    path = synthetic_video.write_video(
        tmp_path / "film.mov",
        FRAMES[:5],
        prepare=lambda stream: stream.metadata.update(timecode="01:00:00:00", reel_name="Caf?"),
    )
    path.write_bytes(path.read_bytes().replace(b"Caf?", b"Caf\xe9").replace(b"VideoHandler", b"Vid\xe9oHandler"))
    description = mp7gen.describe(path)
    assert description.media.reel.startswith("Caf")
    assert mp7gen.read(mp7gen.to_xml(description)) == description
