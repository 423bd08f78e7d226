"""Test user interaction with the report pages in headless Chromium."""

from dataclasses import replace

import av
import pytest

import mp7gen
from mp7gen.identify.results import Answer, Match, Verdict
from mp7gen.model import Cue, Metadata, Track, TrackKind
from tests.report import tour
from tests.report.browsers import PLAYER, ChromiumTab


def expect(locator):
    """Call Playwright's `expect`. It is imported here so that this module can be collected without Playwright."""
    from playwright import sync_api

    sync_api.expect.set_options(timeout=20_000)
    return sync_api.expect(locator)


@pytest.fixture(scope="module")
def report_path(tmp_path_factory):
    directory = tmp_path_factory.mktemp("report")
    description_path = tour.write_description(directory / "videos #1")
    mp7gen.write_report(description_path, directory / "tour.html", video=description_path.with_suffix(".mp4"))
    return directory / "tour.html"


def locate_card(page, shot_number):
    return page.locator(".board:visible .card").filter(has=page.get_by_text(f"Shot {shot_number}", exact=True))


def get_visible_shot_numbers(page):
    return [int(name.split()[1]) for name in page.locator(".card:visible b").all_text_contents()]


def get_paused_time(page):
    """Wait until the player is paused, and return the video element's `currentTime` as `pytest.approx`."""
    ChromiumTab(page).wait_until_paused()
    return pytest.approx(page.locator("video").evaluate("video => video.currentTime"), abs=0.01)


def get_playback_start(page):
    """Wait for playback to begin, pause it, and return the time at which it began as `pytest.approx`."""
    page.wait_for_function(f"() => {PLAYER}.isOpen && {PLAYER}.video.played.length > 0")
    start = page.locator("video").evaluate("({ played }) => played.start(played.length - 1)")
    page.evaluate(f"{PLAYER}.pause()")
    return pytest.approx(start, abs=0.01)


def test_card_click_seeks_and_the_highlight_follows_playback(open_report, report_path):
    page = open_report(report_path)
    locate_card(page, 4).click()
    assert get_playback_start(page) == 8.4
    expect(page.locator("#segment-details h2")).to_contain_text("Shot 4 00:00:08.400")
    page.evaluate(f"{PLAYER}.seek(9.8), {PLAYER}.play()")
    expect(locate_card(page, 5)).to_have_attribute("aria-current", "true")
    assert page.locator(".current").count() == 1


def test_timeline_click_seeks_with_and_without_zoom(open_report, report_path):
    page = open_report(report_path)
    canvas = page.locator("canvas")
    width = canvas.bounding_box()["width"]
    canvas.click(position={"x": width * 15 / 29.32, "y": 50})  # On the track of shots.
    assert get_playback_start(page) == 12.68
    expect(page.locator(".tooltip")).to_contain_text("Shot 6")
    page.get_by_role("button", name="Zoom in", exact=True).click()
    page.evaluate(f"{PLAYER}.seek(12.68)")
    playhead_x = page.locator(".playhead").evaluate("playhead => parseFloat(playhead.style.left)")
    pixels_per_second = 2.5 * width / 29.32
    canvas.click(position={"x": playhead_x + 2.02 * pixels_per_second, "y": 10})  # On the ruler.
    assert page.locator("video").evaluate("video => video.currentTime") == pytest.approx(14.68, abs=0.05)


def test_filters_combine_and_apply_to_the_index(open_report, report_path):
    page = open_report(report_path)
    page.get_by_label("Camera").select_option("zoom in")
    assert get_visible_shot_numbers(page) == [1, 5]
    assert page.locator(".scene:visible").count() == 2
    page.get_by_label("Starts with").select_option("cut")
    assert get_visible_shot_numbers(page) == [5]
    page.get_by_role("button", name="Clear").click()
    expect(page.locator(".card:visible")).to_have_count(11)
    page.get_by_label("At least").fill("1.8")
    page.get_by_label("At most").fill("2.7")
    assert get_visible_shot_numbers(page) == [3, 5, 8]
    expect(page.locator("#count")).to_have_text("3 of 11 shots")
    page.get_by_role("button", name="Index").click()
    assert get_visible_shot_numbers(page) == [8, 3, 5]


def test_scenes_collapse_and_the_index_groups_similar_shots(open_report, report_path):
    page = open_report(report_path)
    page.get_by_text("Scene 2").click()
    assert get_visible_shot_numbers(page) == [1, 6, 7, 8, 9, 10, 11]
    expect(page.locator("summary img:visible")).to_have_count(1)
    page.get_by_role("button", name="Collapse all").click()
    expect(page.get_by_role("button", name="Expand all")).to_be_visible()
    assert get_visible_shot_numbers(page) == []
    page.get_by_role("button", name="Index").click()
    assert get_visible_shot_numbers(page) == [1, 11, 2, 4, 7, 9, 8, 10, 3, 5, 6]
    locate_card(page, 11).click()
    assert get_playback_start(page) == 26.52


def test_the_keyboard_reaches_every_shot(open_report, report_path):
    page = open_report(report_path)
    page.get_by_label("At most").focus()
    for key in ("Tab", "Tab", "ArrowRight", "ArrowRight", "Enter"):
        page.keyboard.press(key)
    assert get_playback_start(page) == 6.6
    page.keyboard.press("n")
    assert get_paused_time(page) == 8.4
    page.keyboard.press("ArrowDown")
    assert page.locator(":focus").bounding_box()["y"] > locate_card(page, 3).bounding_box()["y"] + 50
    page.locator("canvas").press("ArrowLeft")
    assert get_paused_time(page) == 6.6


def test_page_fits_a_phone_and_follows_the_colour_scheme(open_report, report_path):
    page = open_report(report_path, viewport={"width": 360, "height": 700}, color_scheme="dark")
    assert page.evaluate("document.documentElement.scrollWidth") == 360

    def get_background_red_level():
        return int(page.evaluate("getComputedStyle(document.body).backgroundColor")[4:].split(",")[0])

    assert get_background_red_level() < 50
    page.get_by_label("Switch between light and dark").click()
    assert get_background_red_level() > 200


def test_offline_video_shows_a_warning_and_plays_a_selected_copy(open_report, tmp_path):
    mp7gen.write_report(tour.write_description(tmp_path, is_online=False), tmp_path / "tour.html")
    page = open_report(tmp_path / "tour.html")
    expect(page.get_by_role("note")).to_contain_text("offline")
    locate_card(page, 7).click()
    assert page.locator(".poster").get_attribute("src") == locate_card(page, 7).locator("img").get_attribute("src")
    page.locator("input[type=file]").set_input_files(tour.VIDEO_PATH)
    assert get_paused_time(page) == 17.24


def test_seek_accounts_for_a_nonzero_first_timestamp(open_report, tmp_path):
    with av.open(str(tour.VIDEO_PATH)) as source, av.open(str(tmp_path / "late.mp4"), "w") as output:
        stream = output.add_stream_from_template(source.streams.video[0])
        for packet in filter(lambda packet: packet.size, source.demux()):
            delay = int(5 / packet.time_base)
            packet.stream, packet.pts, packet.dts = stream, packet.pts + delay, packet.dts + delay
            output.mux(packet)
    mp7gen.write_report(tour.build_description(), tmp_path / "tour.html", video=tmp_path / "late.mp4")
    page = open_report(tmp_path / "tour.html")
    locate_card(page, 4).click()
    assert get_playback_start(page) == 5 + 8.4


def test_names_and_annotations_are_escaped(open_report, tmp_path):
    text = """</script></title></template><img src=x onerror="console.log(1)">{{ 7 * 7 }} & 'é"""
    first_scene, *other_scenes = (description := tour.build_description()).scenes
    scene = replace(
        first_scene, title=text, annotations=(text,), children=(replace(first_scene.children[0], title=text),)
    )
    annotated_description = replace(
        description, metadata=Metadata(title=text, summary=text), scenes=(scene, *other_scenes)
    )
    video = tmp_path / '"><b>%41?.mp4'
    video.write_bytes(tour.VIDEO_PATH.read_bytes())
    mp7gen.write_report(annotated_description, tmp_path / "tour.html", video=video)
    page = open_report(tmp_path / "tour.html")
    assert page.title() == text
    for selector in ("h1", ".metadata dd", ".scene > .excerpt", ".card .excerpt", "#segment-details p"):
        assert page.locator(selector).first.text_content() == text
    assert get_paused_time(page) == 0


def test_match_page_plays_the_query_or_the_source(open_report, tmp_path, samples_directory):
    match = Match("tour.mp4", tour.write_description(tmp_path), 0.9, 0, 4.8, 5.2, 10)
    mp7gen.write_match_report(
        [Answer(str(samples_directory / "clip.mp4"), Verdict.MATCH, (match,))], tmp_path / "match.html"
    )
    page = open_report(tmp_path / "match.html")
    query, source = (page.locator(".strip").nth(row).locator(".frame-button").nth(2) for row in (0, 1))
    assert query.bounding_box()["x"] == source.bounding_box()["x"]
    for frame, width, seconds in ((source, 480, 7.2), (query, 320, 2.0)):
        frame.click()
        expect(page.locator("video")).to_have_js_property("videoWidth", width)
        assert get_playback_start(page) == seconds
        expect(page.locator("#segment-details")).to_contain_text(
            "Query: clip.mp4" if frame is query else "Source: tour.mp4"
        )


def test_search_page_filters_hits_and_plays_the_video_of_each(open_report, tmp_path):
    online_path = tour.write_description(tmp_path / "a")
    offline_path = tour.write_description(tmp_path / "b", is_online=False)
    mp7gen.write_search_report(
        [tour.make_shot_hit(offline_path, 2), tour.make_shot_hit(online_path, 6), tour.make_shot_hit(online_path, 8)],
        tmp_path / "hits.html",
    )
    page = open_report(tmp_path / "hits.html")
    expect(page.locator(".player-error")).to_contain_text("was offline")
    page.get_by_label("Starts with").select_option("fade")
    page.locator(".card:visible").click()
    assert get_playback_start(page) == 12.68


def test_page_filters_return_the_same_shots_as_search(open_report, report_path, tmp_path):
    tour.write_description(tmp_path / "store")
    page = open_report(report_path)
    for name, label in (("motion", "Camera"), ("transition", "Starts with")):
        values = page.get_by_label(label).evaluate("menu => [...menu.options].slice(1).map((element) => element.value)")
        assert {"motion": "pan", "transition": "gradual"}[name] in values
        for value in values:
            page.get_by_label(label).select_option(value)
            hits = mp7gen.search(tmp_path / "store", level="shot", **{name: value})
            assert [f"shot-{shot_number}" for shot_number in get_visible_shot_numbers(page)] == [
                hit.segment for hit in hits
            ]
        page.get_by_label(label).select_option("")


def test_card_click_on_a_phone_shows_details_without_moving_the_card(open_report, report_path):
    page = open_report(report_path, viewport={"width": 390, "height": 760})
    # An off-screen card has an estimated height until some frames after a scroll, which would race with the click.
    page.locator(".scene, .card").evaluate_all("all => all.forEach(({ style }) => style.contentVisibility = 'visible')")
    for shot_number in (8, 7, 10):
        locate_card(page, shot_number).evaluate("card => card.scrollIntoView({block: 'end'})")
        original_box = locate_card(page, shot_number).bounding_box()
        locate_card(page, shot_number).click()
        expect(page.locator("#segment-details h2")).to_contain_text(f"Shot {shot_number} ")
        expect(page.locator("#segment-details h2")).to_be_in_viewport()
        assert locate_card(page, shot_number).bounding_box() == original_box


def test_focus_and_playhead_follow_the_current_shot(open_report, report_path):
    page = open_report(report_path, viewport={"width": 900, "height": 600})
    page.get_by_text("Scene 4").click()
    locate_card(page, 1).focus()
    for key in "+++nnnnnnnn":
        page.keyboard.press(key)
    expect(locate_card(page, 9)).to_be_focused()
    expect(locate_card(page, 9)).to_be_in_viewport()
    page.evaluate(f"{PLAYER}.seek(23.6)")  # In the same shot, but outside the visible part of the zoomed timeline.
    expect(page.locator(".playhead")).to_be_visible()
    page.get_by_label("Camera").select_option("tilt")
    page.get_by_role("button", name="Clear").click()
    expect(locate_card(page, 9)).to_be_focused()
    expect(locate_card(page, 9)).to_be_in_viewport()


def test_transcript_follows_playback(open_report, tmp_path):
    cues = tuple(
        Cue(f"cue-{index}", tour.make_frame_span(10 * index, 10 * index + 8), f"Line {index}") for index in range(70)
    )
    description = replace(tour.build_description(), tracks=(Track("subtitles", TrackKind.SUBTITLES, cues),))
    mp7gen.write_report(description, tmp_path / "tour.html", video=tour.VIDEO_PATH)
    page = open_report(tmp_path / "tour.html")
    page.get_by_role("button", name="Transcript").click()
    page.evaluate(f"{PLAYER}.seek(24.1)")
    expect(page.locator(".caption")).to_have_text("Line 60")
    expect(page.locator(".cue[aria-current]")).to_be_in_viewport()
    page.locator(".cue").get_by_text("Line 58").click()
    assert get_paused_time(page) == 23.2 + 7 / 25
