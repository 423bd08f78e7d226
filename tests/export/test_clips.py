"""Test `write_clips`, `mp7gen clips` and `search --clips`."""

import subprocess
from dataclasses import replace
from fractions import Fraction
from itertools import pairwise
from pathlib import Path

import av
import numpy as np
import pytest

import mp7gen
from mp7gen.errors import OptionError
from mp7gen.model import Media, Metadata, Shot, Span
from tests.store.builders import make_description, replace_shot, write_block_video

pytestmark = pytest.mark.tools
BOUNDARY_FRAMES = [0, 13, 14, 60, 190, 225]
FFMPEG_OPTIONS_BY_SUFFIX = {
    "mp4": "-c:v libx264 -preset veryfast -g 40 -bf 3 -map 1 -c:a aac",
    "mkv": "-c:v ffv1 -pix_fmt yuv422p10le -map 1 -c:a flac -ar 44100",
    "ts": "-c:v mpeg2video -q:v 2 -bf 2 -flags +ildct+ilme -map 1 -c:a mp2",
    "mov": "-c:v png -map 1 -map 1 -c:a pcm_s16le",
}


def make_description_with_shots(path, boundary_times):
    shots = [Shot(f"shot-{number}", Span(*edges)) for number, edges in enumerate(pairwise(boundary_times), 1)]
    return replace(make_description("", shots), media=Media(path.as_uri(), frame_rate=Fraction(25)))


def write_frame_counter_video(path):
    """Write a 25 fps test video to `path` and return its description.

    Each frame encodes its number as eight binary bars, and the audio has a click at the start of each second.
    """
    bits = (np.arange(BOUNDARY_FRAMES[-1])[:, None] >> np.arange(8) & 1).astype(np.uint8) * 200 + 20
    frames = bits.repeat(16, axis=1)[:, None].repeat(64, axis=1)
    video_input = "-f rawvideo -pix_fmt gray -s 128x64 -r 25 -i -"
    audio_input = "-f lavfi -i aevalsrc='lt(mod(t,1),0.02)*sin(6000*t)':s=48000:d=9"
    options = f"{video_input} {audio_input} -map 0 -pix_fmt yuv420p {FFMPEG_OPTIONS_BY_SUFFIX[path.suffix[1:]]}".split()
    subprocess.run(["ffmpeg", "-v", "error", *options, path], input=frames.tobytes(), check=True)
    with av.open(str(path)) as video:  # The audio of a transport stream starts before its first frame.
        video_start_seconds = Fraction(
            next(video.decode(video=0)).time - video.start_time / av.time_base
        ).limit_denominator(90000)
    return make_description_with_shots(
        path, [video_start_seconds + Fraction(frame_number, 25) for frame_number in BOUNDARY_FRAMES]
    )


def read_frame_numbers(path):
    with av.open(str(path)) as clip:
        bit_rows = [frame.to_ndarray(format="gray")[32, 8::16] > 128 for frame in clip.decode(video=0)]
    return [int(row @ (1 << np.arange(8))) for row in bit_rows]


def find_first_click_seconds(path):
    with av.open(str(path)) as clip:
        samples = np.concatenate([frame.to_ndarray() for frame in clip.decode(audio=0)], axis=1)
    return (np.abs(samples).min(axis=0) > 0.2).argmax() / 48000


@pytest.mark.parametrize("suffix", FFMPEG_OPTIONS_BY_SUFFIX)
def test_clips_are_frame_accurate_with_synchronized_audio(tmp_path, suffix):
    description = write_frame_counter_video(tmp_path / f"a.{suffix}")
    clips = mp7gen.write_clips(description, tmp_path / "all")
    assert [read_frame_numbers(clip.path) for clip in clips] == [
        [*range(*BOUNDARY_FRAMES[index : index + 2])] for index in range(5)
    ]
    last, overlapping = mp7gen.write_clips(description, tmp_path / "some", segments=["shot-5", "shot-4"], handles=0.2)
    assert read_frame_numbers(overlapping.path) == [*range(55, 195)]
    assert read_frame_numbers(last.path) == [*range(185, 225)]
    assert [find_first_click_seconds(clip.path) for clip in (clips[2], clips[4], last)] == pytest.approx(
        [0.44, 0.4, 0.6], abs=0.005
    )
    with av.open(str(clips[3].path)) as clip:
        assert [stream.duration * stream.time_base for stream in clip.streams] == pytest.approx([5.2, 5.2], abs=0.001)


def test_clip_names_are_descriptive_and_only_clips_are_overwritten(run_cli, store):
    description = mp7gen.describe(write_block_video(Path("reel 1.mp4"), 1, 2))
    description = replace(description, media=replace(description.media, start_timecode="10:00:00:00"))
    mp7gen.write(replace_shot(description, 1, title="../Quay: 50% <é>"), "reel 1.mp4.xml")
    expected_names = ["reel-1_shot-001_10-00-00-00.mp4", "reel-1_shot-002_Quay-50-é_10-00-01-00.mp4"]
    for _ in range(2):
        result = run_cli("clips", "reel 1.mp4.xml", "-o", "out")
        assert result.returncode == 0
        assert [Path(line).name for line in result.stdout.decode().splitlines()] == expected_names
    assert sorted(path.name for path in Path("out").glob("[!.]*")) == expected_names
    with av.open(f"out/{expected_names[1]}") as clip:
        assert clip.streams.video[0].metadata["timecode"] == "10:00:01:00"
    other_video_bytes = write_block_video(Path("out", expected_names[0]), 3).read_bytes()
    with pytest.raises(OptionError, match="would replace"):
        mp7gen.write_clips("reel 1.mp4.xml", "out")
    assert Path("out", expected_names[0]).read_bytes() == other_video_bytes


def test_search_writes_clips_and_reports_offline_hits(run_cli, store):
    store.mkdir()
    for seed, name in enumerate("ab"):
        description = mp7gen.describe(write_block_video(Path(f"{name}.mp4").absolute(), seed, 9))
        mp7gen.write(replace(description, metadata=Metadata(date="1950s", rights="© Port")), store / f"{name}.xml")
    Path("a.mp4").unlink()
    result = run_cli("search", "--store", store, "--before", "1960", "--level", "shot", "--clips", "out")
    assert result.returncode == 3 and b"2 clips not cut" in result.stderr
    clips = sorted(Path("out").glob("[!.]*"))
    assert [len(read_frame_numbers(path)) for path in clips] == [25, 25]
    with av.open(str(clips[0])) as clip:
        assert clip.metadata["copyright"] == "© Port"


@pytest.mark.parametrize(("name", "value"), [("handles", -1), ("crf", 52), ("preset", "quick"), ("longest_side", 1)])
def test_invalid_option_error_names_the_parameter_and_its_value(tmp_path, name, value):
    with pytest.raises(OptionError, match=f"^{name} must be .*, got {value!r}$"):
        mp7gen.write_clips([], tmp_path, **{name: value})


def test_rotated_video_is_written_upright_within_longest_side(tmp_path):
    rotated_path = tmp_path / "rotated.mp4"
    with av.open(str(rotated_path), "w") as video:
        stream = video.add_stream("mpeg4", rate=25, width=128, height=64)
        stream.set_display_rotation(90)
        video.mux(stream.encode(av.VideoFrame(128, 64, "yuv420p")) + stream.encode())
    (clip,) = mp7gen.write_clips(
        make_description_with_shots(rotated_path, [Fraction(0), Fraction(1, 25)]), tmp_path, longest_side=64
    )
    with av.open(str(clip.path)) as video:
        assert (video.streams.video[0].cctx.width, video.streams.video[0].cctx.height) == (32, 64)
