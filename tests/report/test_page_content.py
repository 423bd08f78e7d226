"""Test the content of the report pages by parsing their HTML, without a browser."""

import base64
import json
import shutil
from dataclasses import replace
from fractions import Fraction

import av
import cv2
import lxml.html
import numpy as np
import pytest

import mp7gen
from mp7gen.errors import DescriptionError, OptionError, VideoError
from mp7gen.identify.results import Answer, Match, Verdict
from mp7gen.model import Cue, Group, Media, Span, Track, TrackKind
from mp7gen.model.baseline import record_cue_digests
from mp7gen.report import embedded_thumbnails, search_view
from mp7gen.video.decoding.stills import extract_stills
from tests.mpeg7 import examples
from tests.report import tour


def parse_html(path):
    return lxml.html.fromstring(path.read_text(encoding="utf-8"))


def get_video_urls(page):
    return [player_source["address"] for player_source in json.loads(page.get_element_by_id("player-sources").text)]


def decode_thumbnails(element, xpath=".//button[@class='card']/span/img"):
    """Return the embedded images that `xpath` selects in `element`, as 8x4 RGB arrays."""
    jpegs = [base64.b64decode(image.get("src").split(",")[1]) for image in element.xpath(xpath)]
    return [
        downsample_image(cv2.imdecode(np.frombuffer(jpeg, np.uint8), cv2.IMREAD_COLOR)[..., ::-1]) for jpeg in jpegs
    ]


def downsample_image(rgb):
    return cv2.resize(rgb, (8, 4), interpolation=cv2.INTER_AREA).astype(int)


def read_downsampled_frames(seconds, video=tour.VIDEO_PATH):
    return np.array(extract_stills(video, seconds, lambda _, rgb: downsample_image(rgb)))


def write_viewing_copy(path, frame_range):
    """Write a small, low-quality copy of the tour's frames in `frame_range`."""
    with av.open(str(tour.VIDEO_PATH)) as source, av.open(str(path), "w") as copy:
        stream = copy.add_stream("libx264", 25, {"preset": "ultrafast", "crf": "33"}, width=160, height=90)
        for frame_number, frame in enumerate(source.decode(video=0)):
            if frame_number in frame_range:
                resized_frame = frame.reformat(160, 90)
                resized_frame.pts -= round(frame_range.start / 25 / frame.time_base)
                copy.mux(stream.encode(resized_frame))
        copy.mux(stream.encode())
    return path


def test_report_command_embeds_frames_of_the_video(run_cli, tmp_path):
    tour.write_description(tmp_path / "store")
    result = run_cli("report", "store/tour.xml", "-o", "page.html", "--video", "store/tour.mp4", cwd=tmp_path)
    assert (result.returncode, result.stdout, result.stderr) == (0, b"", b"")
    page = parse_html(tmp_path / "page.html")
    images = np.array(decode_thumbnails(page))
    assert len(images) == 11
    assert np.abs(images[[2, 3, 7]] - read_downsampled_frames([7.48, 9.2, 21.2])).max() < 6
    assert get_video_urls(page) == ["store/tour.mp4"]
    assert str(tmp_path) not in (tmp_path / "page.html").read_text(encoding="utf-8")


def test_placeholders_resemble_the_offline_video(run_cli, tmp_path):
    result = run_cli("report", tour.write_description(tmp_path, is_online=False), "-o", tmp_path / "page.html")
    assert result.returncode == 0 and b"offline" in result.stderr
    page = parse_html(tmp_path / "page.html")
    placeholders = np.array(decode_thumbnails(page, ".//button[@class='card']/span/img[@class='placeholder']"))
    assert np.abs(placeholders[[2, 3, 7]] - read_downsampled_frames([7.48, 9.2, 21.2])).mean() < 10


def test_another_video_of_the_same_name_is_not_shown(tmp_path, samples_directory):
    description_path = tour.write_description(tmp_path, is_online=False)
    shutil.copy(samples_directory / "specimens.mp4", tmp_path / "tour.mp4")
    (warning,) = mp7gen.write_report(description_path, tmp_path / "page.html")
    assert "not the video that was described" in warning
    page = parse_html(tmp_path / "page.html")
    assert get_video_urls(page) == [None] and not page.xpath("//span/img[not(@class='placeholder')]")


@pytest.mark.slow
def test_viewing_copy_is_accepted_unless_it_is_trimmed(tmp_path):
    description_path = tour.write_description(tmp_path, is_online=False)
    full_copy = write_viewing_copy(tmp_path / "a.mp4", range(999))
    assert mp7gen.write_report(description_path, tmp_path / "page.html", video=full_copy) == []
    original_bytes = (tmp_path / "page.html").read_bytes()
    with pytest.raises(VideoError, match="not the video that was described"):
        mp7gen.write_report(
            description_path, tmp_path / "page.html", video=write_viewing_copy(tmp_path / "b.mp4", range(50, 999))
        )
    assert (tmp_path / "page.html").read_bytes() == original_bytes


def test_video_beside_a_moved_description_is_found(tmp_path):
    description = tour.build_description()
    description_path = tour.write_description(
        tmp_path, description=replace(description, media=replace(description.media, uri="incoming/tour.mp4"))
    )
    assert mp7gen.write_report(description_path, tmp_path / "page.html") == []


@pytest.mark.parametrize("name", ["tour.xml", "tour.mp4"])
def test_report_never_overwrites_its_input_files(tmp_path, name):
    description_path = tour.write_description(tmp_path)
    original_bytes = (tmp_path / name).read_bytes()
    with pytest.raises(OptionError, match=r"would replace|the suffix"):
        mp7gen.write_report(description_path, tmp_path / name)
    assert (tmp_path / name).read_bytes() == original_bytes


def test_timecodes_groups_metadata_and_lost_spans_are_shown(tmp_path):
    mp7gen.write_report(examples.make_full_description(), tmp_path / "page.html")
    page = parse_html(tmp_path / "page.html")
    assert page.xpath("//h1/text()") == ["Le Havre, été"]
    assert page.xpath("//span[@class='line']/span/text()")[:2] == ["10:00:00;00", "10:00:01;20"]
    assert page.xpath("//details[@class='group']//b/text()") == ["Group 1.1: Nets", "Shot 2", "Shot 3"]
    assert page.xpath("//@data-card-indexes") == ["0 1 3", "2 4"]
    assert "could not be read: 10:00:00;05 to 10:00:00;20" in page.find_class("warnings")[0].text_content()


def test_only_groups_that_divide_a_scene_get_a_section(tmp_path):
    description = examples.make_description_with_cuts(range(0, 250, 10))
    shots = description.shots

    def make_group(*children):
        span = Span(children[0].span.start, children[-1].span.end_exclusive)
        return Group(f"group-{children[0].id}", span, children)

    scene = make_group(shots[0], make_group(make_group(*shots[1:4]), make_group(*shots[4:14]), make_group(*shots[14:])))
    mp7gen.write_report(replace(description, scenes=(scene,)), tmp_path / "page.html")
    sections = parse_html(tmp_path / "page.html").find_class("group")
    assert [section.xpath(".//b/text()")[:2] for section in sections] == [
        ["Group 1.1", "Shot 5"],
        ["Group 1.2", "Shot 15"],
    ]


def test_shots_without_keyframes_show_their_middle_frame(tmp_path):
    description = tour.build_description()
    scenes = [
        replace(scene, children=tuple(replace(shot, keyframes=()) for shot in scene.children))
        for scene in description.scenes
    ]
    minimal_description = replace(description, media=Media(), scenes=tuple(scenes), index=())
    mp7gen.write_report(minimal_description, tmp_path / "page.html", video=tour.VIDEO_PATH)
    assert np.abs(decode_thumbnails(parse_html(tmp_path / "page.html"))[5] - read_downsampled_frames([14.96])).max() < 6


def test_third_party_descriptions_render_or_raise_description_error(shared_directory, tmp_path):
    card_count_by_file = {}
    for description_path in (shared_directory / "mpeg7" / "other-tools").glob("*.xml"):
        try:
            mp7gen.write_report(description_path, tmp_path / "page.html")
        except DescriptionError:
            continue
        card_count_by_file[description_path.name] = len(parse_html(tmp_path / "page.html").find_class("card"))
    assert card_count_by_file["opencast-segments.xml"] > 0 == card_count_by_file["mediainfo-mp4-ntsc.xml"]


@pytest.mark.parametrize("thumbnail_count", [10, 2000, 20000])
def test_thumbnails_of_noise_fit_the_page_size_budget(thumbnail_count):
    budget = embedded_thumbnails.ThumbnailBudget(thumbnail_count)
    noise = np.random.default_rng(1).integers(256, size=(budget.longest_side, budget.longest_side, 3), dtype=np.uint8)
    assert thumbnail_count * len(budget.encode_thumbnail(noise, 0).uri) < 15_000_000


def test_match_page_aligns_query_frames_with_source_frames(tmp_path, samples_directory):
    description_path, image_path = tour.write_description(tmp_path), tmp_path / "still.png"
    extract_stills(tour.VIDEO_PATH, [21.2], lambda _, rgb: cv2.imwrite(str(image_path), rgb[..., ::-1]))
    answers = [
        Answer(
            str(samples_directory / "specimens.mp4"),
            Verdict.MATCH,
            (Match("", description_path, 0.9, 7.2, 10.2, 13.36, 16.36, True),),
        ),
        Answer(str(image_path), Verdict.MATCH, (Match("", description_path, 0.8, 0, 0, 21.2, 21.2),)),
        Answer(str(description_path), Verdict.MATCH, (Match("", description_path, 1, 0, 24, 0, 24),)),
        Answer(str(samples_directory / "clip.mp4"), Verdict.TOO_LITTLE_DETAIL),
    ]
    mp7gen.write_match_report(answers, tmp_path / "page.html")
    page = parse_html(tmp_path / "page.html")
    for comparison, expected_count in zip(page.find_class("comparison")[:3], (6, 1, 6), strict=True):
        query, source = (np.array(decode_thumbnails(strip, ".//img")) for strip in comparison.find_class("strip"))
        assert len(query) == expected_count
        assert np.abs(query - source).max() < 6
    verdicts = [element.text for element in page.find_class("verdict")]
    assert verdicts == ["1 match", "by video", "mirrored", *["1 match", "by video"] * 2, "too little detail"]


def test_search_page_keeps_hit_order_and_reports_its_limit(tmp_path, monkeypatch):
    monkeypatch.setattr(search_view, "MAX_HITS_PER_PAGE", 3)
    first_path, second_path = tour.write_description(tmp_path / "a"), tour.write_description(tmp_path / "b")
    search_hits = [
        tour.make_shot_hit(first_path, 8),
        tour.make_shot_hit(second_path, 3),
        tour.make_shot_hit(first_path, 4),
        tour.make_shot_hit(first_path, 1),
    ]
    mp7gen.write_search_report(search_hits, tmp_path / "page.html", question="fixed <shots>")
    page = parse_html(tmp_path / "page.html")
    assert page.xpath("//h1/text()") == ["fixed <shots>"]
    video_urls = [
        get_video_urls(page)[int(source_index)]
        for source_index in page.xpath("//button[@class='card']/@data-source-index")
    ]
    assert video_urls == ["a/tour.mp4", "b/tour.mp4", "a/tour.mp4"]
    assert np.abs(decode_thumbnails(page) - read_downsampled_frames([21.2, 7.48, 9.2])).max() < 6
    assert "first 3 hits" in page.find_class("warnings")[0].text_content()


def test_match_page_sorts_by_query_time_and_reports_coverage(tmp_path, samples_directory):
    description_path = tour.write_description(tmp_path)
    query_matches = (
        Match("", description_path, 0.99, 3, 4.5, 20, 21.5),
        Match("", description_path, 0.8, 0, 1, 5, 6),
        Match("", description_path, 0.7, 0.6, 1, 9, 9.4),
    )
    mp7gen.write_match_report(
        [Answer(str(samples_directory / "clip.mp4"), Verdict.MATCH, query_matches)], tmp_path / "page.html"
    )
    page = parse_html(tmp_path / "page.html")
    assert [float(start) for start in page.xpath("//div[@class='strip'][1]/button[1]/@data-start")] == [0, 0.6, 3]
    assert page.find_class("message")[0].text == "2.5 s of its 5.0 s identified (50%)."


def test_the_match_page_names_a_query_that_cannot_be_read(run_cli, tmp_path, samples_directory):
    mp7gen.ingest([samples_directory / "tour.mp4.xml"], tmp_path / "store")
    (tmp_path / "broken.mp4").write_text("no video")
    result = run_cli(
        "match", "broken.mp4", samples_directory / "clip.mp4", "--store", "store", "--report", "page.html", cwd=tmp_path
    )
    unreadable_text, matched_text = (
        query.text_content() for query in parse_html(tmp_path / "page.html").find_class("query")
    )
    assert result.returncode == 3
    assert "unreadable" in unreadable_text and "not a video" in unreadable_text and "1 match" in matched_text


def test_recognised_text_is_marked_and_manual_text_is_not(tmp_path):
    cues = (
        Cue("cue-1", tour.make_frame_span(0, 50), "Lift of"),
        Cue("cue-2", tour.make_frame_span(90, 120), "Go at throttle up"),
    )
    speech = record_cue_digests(Track("speech", TrackKind.SPEECH, cues, "en", settings=(("model", "whisper-base"),)))
    subtitles = Track(
        "subtitles", TrackKind.SUBTITLES, (Cue("cue-3", tour.make_frame_span(90, 120), "Plein gaz"),), "fr"
    )
    description_path = tour.write_description(
        tmp_path, description=replace(tour.build_description(), tracks=(subtitles, speech))
    )
    mp7gen.edit(description_path, "text", "cue-1", "Lift-off")
    mp7gen.edit(description_path, "confirm", "shot-3")
    mp7gen.write_report(description_path, tmp_path / "page.html")
    page = parse_html(tmp_path / "page.html")
    assert {element.text for element in page.xpath("//*[@class='track-text machine']")} == {"Go at throttle up"}
    assert {element.text for element in page.xpath("//*[@class='track-text']")} == {"Lift-off", "Plein gaz"}
    assert "whisper-base" in page.find_class("track")[0].text_content()
    assert page.xpath("//button[.//*[@class='boundary-badge person']]/@data-id") == ["shot-3"]


def test_end_timecode_before_a_jump_continues_from_the_last_frame(tmp_path):
    description = tour.build_description()
    jumps = ((description.shots[3].span.start, "05:00:00:00"),)
    media = replace(description.media, start_timecode="01:00:00:00", timecode_jumps=jumps)
    mp7gen.write_report(replace(description, media=media), tmp_path / "page.html", video=tour.VIDEO_PATH)
    times = parse_html(tmp_path / "page.html").xpath("//template/h2/span/text()")
    assert times[2:4] == ["01:00:06:15 \N{EN DASH} 01:00:08:10", "05:00:00:00 \N{EN DASH} 05:00:01:15"]


def test_search_page_shows_the_matched_frame_even_at_time_zero(tmp_path):
    hit = replace(tour.make_shot_hit(tour.write_description(tmp_path), 1), moment=Fraction(0))
    mp7gen.write_search_report([hit], tmp_path / "page.html")
    assert parse_html(tmp_path / "page.html").xpath("//img/@data-seconds") == ["0.0"]
