"""Test the player in Chromium and Firefox, by checking which frame is on the screen."""

import shutil
from dataclasses import asdict, replace
from fractions import Fraction
from urllib.parse import quote

import pytest

import mp7gen
from mp7gen.model.segments import SegmentLevel
from mp7gen.store.search.search_results import Hit
from mp7gen.web.cards import format_video_time
from mp7gen.web.player_source import PlayerSource
from mp7gen.web.script_modules import read_module
from tests.report import tour
from tests.report.browsers import PLAYER
from tests.report.numbered_video import make_numbered_description, write_numbered_video


def write_description_and_make_hits(video, **options):
    """Write the description of the numbered `video` beside it, and return a hit for each of its shots."""
    description, description_path = make_numbered_description(video, **options), video.with_suffix(".xml")
    mp7gen.write(description, description_path)
    video_fields = description.media, description.span
    return [
        Hit(video.name, video, description_path, shot.id, SegmentLevel.SHOT, shot.span, *video_fields)
        for shot in description.shots
    ]


@pytest.fixture(scope="module")
def two_video_page(tmp_path_factory):
    """A page with the second shot of one video, and the fourth shot of another that starts two frames late."""
    directory = tmp_path_factory.mktemp("videos")
    normal_hits = write_description_and_make_hits(write_numbered_video(directory / "plain.mp4"))
    delayed_hits = write_description_and_make_hits(
        write_numbered_video(directory / "late.mp4", delay_frames=2), delay_frames=2
    )
    mp7gen.write_search_report([normal_hits[1], delayed_hits[3]], directory / "hits.html")
    return directory / "hits.html"


def test_a_hit_plays_from_its_first_frame_and_stops_on_its_last(tab, two_video_page):
    tab.open_url(two_video_page.as_uri())
    tab.wait_for_frame(25)
    tab.click_element(".card:nth-of-type(2)", click_count=2)
    tab.wait_for_frame(99)
    tab.press_keys("p", "n")
    tab.wait_for_frame(75)
    tab.press_keys(",")
    tab.wait_for_frame(74)
    assert tab.get_texts("#segment-details") == ["late.mp4"]  # The hit's caption is no longer shown.


def test_playback_stops_on_the_last_frame_without_animation_frames_or_time_updates(tab, tmp_path):
    hits = write_description_and_make_hits(write_numbered_video(tmp_path / "video.mp4", 50), frame_count=50)
    mp7gen.write_search_report(hits, tmp_path / "hits.html")
    tab.open_url((tmp_path / "hits.html").as_uri())
    tab.wait_for_frame(0)
    tab.evaluate_script("void (window.requestAnimationFrame = () => 0)")
    tab.evaluate_script(
        "addEventListener('timeupdate', (event) => event.target.ended || event.stopPropagation(), true)"
    )
    tab.click_element(".card:nth-of-type(2)")
    tab.wait_for_frame(49)


def test_selected_copy_applies_to_one_offline_video_and_a_wrong_copy_is_rejected(tab, tmp_path, samples_directory):
    first_path, second_path = (tour.write_description(tmp_path / name, is_online=False) for name in "ab")
    mp7gen.write_search_report(
        [tour.make_shot_hit(first_path, 7), tour.make_shot_hit(second_path, 3)], tmp_path / "hits.html"
    )
    tab.open_url((tmp_path / "hits.html").as_uri())
    tab.set_input_file(".player-error input", samples_directory / "clip.mp4")
    tab.wait_for_text(".player-error", "clip.mp4 does not seem to be tour.mp4: it lasts 5.0 s")
    tab.set_input_file(
        ".player-error input", write_numbered_video(tmp_path / "as long.mp4", 733, audio_codec=None, size=(32, 18))
    )
    tab.wait_for_text(".player-error", "its pictures are other ones")
    tab.set_input_file(".player-error input", tour.VIDEO_PATH)
    assert tab.wait_until_paused() == 17.24
    tab.click_element(".card:nth-of-type(2)")
    tab.wait_for_text(".player-error", "was offline")
    assert not tab.evaluate_script(f"{PLAYER}.isOpen")


def test_player_distinguishes_an_unsupported_format_from_a_missing_file(tab, tmp_path):
    master = write_numbered_video(
        tmp_path / "master.mov", 25, codec="prores", pixel_format="yuv422p10le", audio_codec="pcm_s16le"
    )
    hits = write_description_and_make_hits(master, frame_count=25, codec="prores", container="mov")
    hits += write_description_and_make_hits(
        write_numbered_video(tmp_path / "gone.mp4", 25), frame_count=25, codec="h264", container="mp4"
    )
    mp7gen.write_search_report(hits, tmp_path / "hits.html")
    shutil.move(tmp_path / "gone.mp4", tmp_path / "elsewhere.mp4")
    tab.open_url((tmp_path / "hits.html").as_uri())
    tab.wait_for_text(".player-error", "cannot play ProRes in MOV. `mp7gen serve`")
    tab.click_element(".card:nth-of-type(2)")
    tab.wait_for_text(".player-error", "gone.mp4 has moved")


@pytest.mark.parametrize(
    ("rate", "start_timecode"), [("30000/1001", "23:50:58;20"), ("60000/1001", "00:00:59;00"), (25, "")]
)
def test_player_timecode_matches_the_python_timecode(chromium_tab, rate, start_timecode):
    description, rate = tour.build_description(), Fraction(rate)
    jumps = ((40_000 / rate, "07:09:59;00"),) if start_timecode else ()
    media = replace(
        description.media, uri=None, frame_rate=rate, start_timecode=start_timecode or None, timecode_jumps=jumps
    )
    description = replace(description, media=media)
    times = [float(frame / rate) for frame in (*range(1, 80_000, 97), *range(30, 70), 39_999, 40_000)]
    module_url = "data:text/javascript," + quote(read_module("web/scripts/player_source.js"))
    timecodes = chromium_tab.page.evaluate(
        """async ([url, source, times]) => {
            const { formatTimecode } = await import(url);
            return times.map((seconds) => formatTimecode(source, seconds));
        }""",
        [module_url, asdict(PlayerSource.from_video("", description)), times],
    )
    assert timecodes == [format_video_time(description, time) for time in times]
