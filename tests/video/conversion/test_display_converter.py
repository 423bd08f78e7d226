"""Test that analysis frames and stills both match the image that a player displays."""

import re
import struct
from fractions import Fraction

import av
import cv2
import numpy as np
import pytest

import mp7gen
from mp7gen.common.frames import FrameBatch, resize_for_analysis
from mp7gen.video.decoding.stills import extract_stills
from mp7gen.video.video_reader import VideoReader
from tests import synthetic_video
from tests.video import synthetic_streams
from tests.video.synthetic_streams import write_image_sequence

IMAGE = cv2.GaussianBlur(synthetic_video.make_textured_image(4, 256, 160), None, 3).clip(0, 215)


def assert_displays_image(path, expected, aspect=None, tolerance=3.5):
    """Assert that the first analysis frame and still are within `tolerance` grey levels of `expected`.

    Return the `Media`.
    """
    with VideoReader(path) as video:
        analysis_frame = FrameBatch.concatenate_batches(list(video.decode_batches()))[:1].to_rgb()[0]
        media = video.build_media("")
    (still,) = extract_stills(path, [0], lambda _, rgb: rgb)
    for actual in (analysis_frame, resize_for_analysis(still)):
        assert abs(actual.astype(int) - resize_for_analysis(expected)).mean() < tolerance
    if aspect:
        assert (media.aspect, still.shape[1] / still.shape[0]) == (aspect, pytest.approx(aspect, rel=0.01))
    return media


def to_hdr_signal(image, transfer):
    """Convert an SDR `image` to a PQ or HLG signal, with white at 203 nits (BT.2408)."""
    to_2020 = np.array([[0.6274, 0.3293, 0.0433], [0.0691, 0.9195, 0.0114], [0.0164, 0.0880, 0.8956]])
    nits = 203 * (image / 255) ** 2.4 @ to_2020.T
    if transfer == 16:
        power = (nits / 10000) ** 0.1593017578125
        return ((0.8359375 + 18.8515625 * power) / (1 + 18.6875 * power)) ** 78.84375
    scene = nits / 1000 * np.maximum(nits @ [0.2627, 0.678, 0.0593] / 1000, 1e-9)[..., None] ** (-0.2 / 1.2)
    return np.where(
        scene <= 1 / 12, np.sqrt(3 * scene), 0.17883277 * np.log(np.maximum(12 * scene - 0.28466892, 1e-9)) + 0.55991073
    )


def write_video(path, frames, codec, **stream_options):
    with av.open(path, "w") as container:
        stream = container.add_stream(codec, 25, width=frames[0].width, height=frames[0].height, **stream_options)
        for frame in (*frames, None):
            container.mux(stream.encode(frame))
    return path


def write_hdr_video(path, image, transfer):
    frame = av.VideoFrame.from_ndarray((to_hdr_signal(image, transfer) * 65535).astype(np.uint16), format="rgb48le")
    frame = frame.reformat(format="yuv420p10le", dst_colorspace="BT2020", dst_color_range="MPEG")
    return write_video(
        path, [frame], "ffv1", pix_fmt="yuv420p10le", colorspace=9, color_primaries=9, color_trc=transfer
    )


@pytest.mark.parametrize("transfer", [16, 18])
def test_tone_mapped_hdr_matches_the_sdr_original(tmp_path, transfer):
    image = IMAGE.copy()
    image[:, :60], image[:, -60:] = (200, 20, 20), (215, 120, 20)
    assert_displays_image(write_hdr_video(tmp_path / "a.mkv", image, transfer), image)


def test_highlights_stay_distinct_and_keep_their_hue(tmp_path):
    image = np.repeat(np.array([[(255, 128, 64), (400, 200, 100)]], float), 32, axis=1).repeat(32, axis=0)
    (still,) = extract_stills(
        write_hdr_video(tmp_path / "a.mkv", image, 16), [0], lambda _, rgb: rgb[16, [16, 48]].astype(float)
    )
    assert 235 < still[0, 0] < still[1, 0] - 5
    assert still[:, 1] / still[:, 0] == pytest.approx([0.5, 0.5], abs=0.02)


@pytest.mark.parametrize("suffix", ["exr", "dpx", "tif"])
def test_image_sequence_has_correct_colours(tmp_path, suffix):
    assert_displays_image(write_image_sequence(tmp_path / "reel", [IMAGE] * 8, suffix)[0], IMAGE)


ALPHA_FORMATS = [
    ("a.mov", "qtrle", "argb"),
    ("a.mov", "prores_ks", "yuva444p10le"),
    ("a.mkv", "ffv1", "gbrap10le"),
    ("a.webm", "libvpx-vp9", "yuva420p"),
]


@pytest.mark.parametrize(("name", "codec", "pixel_format"), ALPHA_FORMATS)
def test_alpha_is_composited_over_black(tmp_path, name, codec, pixel_format):
    frame = av.VideoFrame.from_ndarray(np.dstack([np.full_like(IMAGE, 255), IMAGE[..., 1]]), format="rgba")
    assert_displays_image(write_video(tmp_path / name, [frame] * 2, codec, pix_fmt=pixel_format), IMAGE[..., [1, 1, 1]])


def test_an_alpha_channel_of_zeros_is_not_in_use(tmp_path):
    frame = av.VideoFrame.from_ndarray(np.dstack([IMAGE, 0 * IMAGE[..., 1]]), format="rgba")
    assert_displays_image(write_video(tmp_path / "a.mov", [frame] * 2, "qtrle", pix_fmt="argb"), IMAGE)


@pytest.mark.parametrize("suffix", ["mov", "mxf"])
@pytest.mark.parametrize(("stored_height", "visible_height"), [(608, 576), (512, 486)])
def test_imx_blanking_lines_are_cropped(tmp_path, stored_height, visible_height, suffix):
    def configure_stream(stream):
        stream.cctx.sample_aspect_ratio = Fraction(4, 3) * stored_height / 720

    frame = np.vstack(
        [np.full((stored_height - visible_height, 720, 3), 255, np.uint8), cv2.resize(IMAGE, (720, visible_height))]
    )
    path = synthetic_video.write_video(
        tmp_path / f"a.{suffix}", [frame] * 2, codec="mpeg2video", pix_fmt="yuv422p", prepare=configure_stream
    )
    assert assert_displays_image(path, IMAGE, Fraction(4, 3)).height == visible_height


def test_lossless_jpeg_is_displayed_correctly(tmp_path):
    path = synthetic_video.write_video(
        tmp_path / "a.avi", [cv2.resize(IMAGE, (720, 576))] * 2, codec="ljpeg", pix_fmt="yuvj420p"
    )
    assert_displays_image(path, IMAGE)


PADDED_IMAGE = np.pad(IMAGE, ((8, 24), (48, 16), (0, 0)), constant_values=255)


def test_clean_aperture_is_applied(tmp_path):
    data = bytearray(synthetic_video.write_video(tmp_path / "a.mov", [PADDED_IMAGE] * 2).read_bytes())
    box = struct.pack(">I4s4I4i", 40, b"clap", 256, 1, 160, 1, 16, 1, -8, 1)
    for name in (b"moov", b"trak", b"mdia", b"minf", b"stbl", b"stsd", b"avc1"):
        offset = data.index(name, data.index(b"moov")) - 4
        struct.pack_into(">I", data, offset, int.from_bytes(data[offset : offset + 4]) + len(box))
    (tmp_path / "a.mov").write_bytes(data[: offset + 86] + box + data[offset + 86 :])
    media = assert_displays_image(tmp_path / "a.mov", IMAGE, Fraction(8, 5))
    assert (media.width, media.height, media.stored_width, media.stored_height) == (256, 160, 320, 192)
    mp7gen.write(mp7gen.describe(tmp_path / "a.mov"), tmp_path / "a.xml")
    assert mp7gen.validate(tmp_path / "a.xml") == []
    description = mp7gen.read(tmp_path / "a.xml")
    pbcore, ebucore = (mp7gen.export_as(description, name).decode() for name in ("pbcore", "ebucore"))
    assert "<essenceTrackFrameSize>320x192<" in pbcore
    assert 'annotationType="clean aperture">256x160<' in pbcore
    assert re.findall(r"<width (.*?)>(\d+)", ebucore) == [
        ('unit="pixel"', "320"),
        ('unit="pixel" typeLabel="clean aperture"', "256"),
    ]


def test_dvcpro_hd_720p_is_progressive(tmp_path):
    frames = [cv2.resize(IMAGE, (960, 720))] * 2
    path = synthetic_video.write_video(tmp_path / "a.mov", frames, codec="dvvideo", rate=50, pix_fmt="yuv422p")
    assert not mp7gen.describe(path).media.interlaced


def test_matroska_crop_is_applied(tmp_path):
    """The crop elements replace the track's name, which has the same length in bytes."""
    crop = bytes.fromhex("54cc8130 54bb8108 54dd8110 54aa8118")
    path = synthetic_video.write_video(
        tmp_path / "a.mkv",
        [PADDED_IMAGE] * 2,
        muxing={"write_crc32": "0"},
        prepare=lambda stream: stream.metadata.update(title="x" * 13),
    )
    data = bytearray(path.read_bytes().replace(b"\x53\x6e\x8d" + b"x" * 13, b""))
    width_offset = data.index(bytes.fromhex("b0820140"))
    data[width_offset - 1] += len(crop)
    path.write_bytes(data[:width_offset] + crop + data[width_offset:])
    assert_displays_image(path, IMAGE, Fraction(8, 5))


@pytest.mark.tools
def test_jpeg_2000_stored_by_fields(tmp_path):
    write_options = {"codec": "jpeg2000", "pix_fmt": "yuv422p", "options": {"format": "j2k"}, "format": "image2pipe"}
    both_fields = synthetic_video.write_video(
        tmp_path / "fields", [IMAGE[::2], IMAGE[1::2]], **write_options
    ).read_bytes()
    for index in range(3):
        (tmp_path / f"{index}.j2k").write_bytes(both_fields)
    path = synthetic_video.run_ffmpeg("-i", tmp_path / "%d.j2k", "-c", "copy", "-aspect", "8:5", tmp_path / "a.mxf")
    path.write_bytes(path.read_bytes().replace(bytes.fromhex("320c000100"), bytes.fromhex("320c000101")))
    media = assert_displays_image(path, IMAGE, Fraction(8, 5))
    assert (media.height, media.interlaced) == (160, True)


@pytest.mark.parametrize("frame_counts", [(20, 4, 4), (4, 20, 4), (4, 4, 20)])
def test_media_has_the_geometry_of_most_frames(tmp_path, frame_counts):
    geometries = [((256, 160), Fraction(4, 3)), ((256, 160), Fraction(16, 9)), ((320, 240), Fraction(4, 3))]
    data, first_pts = b"", 0
    for (size, aspect), frame_count in zip(geometries, frame_counts, strict=True):

        def configure_stream(stream, ratio=aspect * size[1] / size[0]):
            stream.cctx.sample_aspect_ratio = ratio

        path = synthetic_video.write_video(
            tmp_path / "a.ts",
            [cv2.resize(IMAGE, size)] * frame_count,
            codec="mpeg2video",
            timestamps=range(first_pts, 99),
            prepare=configure_stream,
        )
        data, first_pts = data + path.read_bytes(), first_pts + frame_count
    path.write_bytes(data)
    media = mp7gen.describe(path).media
    assert ((media.width, media.height), media.aspect) == geometries[frame_counts.index(20)]


def test_aspect_change_in_dv_applies_to_stills_but_not_to_media(tmp_path):
    path = tmp_path / "a.dv"
    path.write_bytes(
        synthetic_streams.write_dv(path, 1, 12, "00:00:00:00")
        + synthetic_streams.write_dv(path, 2, 4, "00:00:00:12", pixel_aspect=Fraction(64, 45))
    )
    assert mp7gen.describe(path).media.aspect == Fraction(4, 3)
    assert extract_stills(path, [0.1, 0.55], lambda _, rgb: rgb.shape[:2]) == [(576, 768), (576, 1024)]


@pytest.mark.tools
def test_media_has_the_predominant_audio_format_of_a_broadcast(tmp_path):
    data = b""
    for start, seconds, channels in ((0, 7, 2), (7, 12, 6), (19, 1, 2)):
        inputs = f"-f lavfi -i color=s=32x32:d={seconds} -f lavfi -i sine=r=48000:d={seconds} -c:a ac3 -ac {channels}"
        data += synthetic_video.run_ffmpeg(*inputs.split(), "-output_ts_offset", start, tmp_path / "a.ts").read_bytes()
    (tmp_path / "a.ts").write_bytes(data)
    assert [audio_stream.channels for audio_stream in mp7gen.describe(tmp_path / "a.ts").media.sound] == [6]
