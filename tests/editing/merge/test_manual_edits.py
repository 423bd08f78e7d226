"""Test that manual edits survive later edits, ingests and descriptions of the video."""

import html
import os
import random
import re
import shutil
from dataclasses import replace
from pathlib import Path

import cv2
import pytest
from lxml import etree

import mp7gen
from mp7gen.errors import OptionError
from mp7gen.model import Metadata
from mp7gen.model.baseline import find_manual_boundary_ids, has_manual_edits
from mp7gen.mpeg7.validate.validator import Validator
from tests import synthetic_video
from tests.conftest import PROJECT_ROOT
from tests.store.builders import write_block_video

pytestmark = pytest.mark.usefixtures("recorded_jobs")
STORED_XML = Path("store/a.mp4.xml")
CREATOR_XML = (
    '<Creator><Role href="urn:x:DIRECTOR"/><Agent xsi:type="OrganizationType"><Name>{}</Name></Agent></Creator>'
)


def replace_in_file(path, old, new, count=-1):
    text = Path(path).read_text(encoding="utf-8")
    assert old in text
    Path(path).write_text(text.replace(old, new, count), encoding="utf-8")


def read_cut_times(path=STORED_XML):
    return [float(shot.span.start) for shot in mp7gen.read(path).shots[1:]]


@pytest.fixture
def ingested_video(store):
    """Ingest a video of four 1 s shots, whose description is then at `STORED_XML`."""
    mp7gen.ingest(write_block_video(Path("films/a.mp4"), 1, 2, 3, 4), store)


@pytest.mark.slow
@pytest.mark.usefixtures("ingested_video")
@pytest.mark.parametrize(
    ("old", "new"),
    [
        (
            "T00:00:01:0F25</MediaTimePoint><MediaDuration>PT1S0N",
            "T00:00:01:5F25</MediaTimePoint><MediaDuration>PT0S20N",
        ),
        (
            "T00:00:00:0F25</MediaTimePoint><MediaDuration>PT1S0N",
            "T00:00:00:0F25</MediaTimePoint><MediaDuration>PT1S5N",
        ),
    ],
)
def test_cut_moved_in_xml_is_preserved_even_if_only_one_shot_was_changed(old, new):
    replace_in_file(STORED_XML, old, new)
    assert "shot-2" in find_manual_boundary_ids(mp7gen.read(STORED_XML))
    for _ in range(2):
        mp7gen.ingest("films", "store", force=True)
        assert (read_cut_times(), mp7gen.validate(STORED_XML)) == ([1.2, 2, 3], [])
        manual_ids = find_manual_boundary_ids(mp7gen.read(STORED_XML))
        assert {segment_id for segment_id in manual_ids if "shot" in segment_id} == {"shot-2"}


@pytest.mark.usefixtures("ingested_video")
def test_camera_motion_edited_in_xml_is_preserved_and_the_rest_is_reanalysed():
    detected_moves = [synthetic_video.get_motion_names(shot) for shot in mp7gen.read(STORED_XML).shots]
    pan_left_xml = "<FractionalPresence><PanLeft>127</PanLeft></FractionalPresence>"
    text = STORED_XML.read_text(encoding="utf-8")
    text = re.sub("<FractionalPresence>.*?</FractionalPresence>", pan_left_xml, text, count=1)
    STORED_XML.write_text(text, encoding="utf-8")
    mp7gen.edit(STORED_XML, "join", "shot-4")
    for _ in range(2):
        mp7gen.ingest("films", "store", force=True)
        assert [synthetic_video.get_motion_names(shot)[0] for shot in mp7gen.read(STORED_XML).shots] == [
            "pan-left",
            *detected_moves[1],
            *detected_moves[2],
        ]
    assert not has_manual_edits(mp7gen.edit(STORED_XML, "reset"))
    assert synthetic_video.get_motion_names(mp7gen.read(STORED_XML).shots[0]) == detected_moves[0]


@pytest.mark.usefixtures("ingested_video")
def test_edits_follow_their_footage_into_an_extended_version():
    mp7gen.edit(STORED_XML, "split", 1.4)
    mp7gen.edit(STORED_XML, "join", "shot-4")
    mp7gen.ingest(write_block_video(Path("films/a.mp4"), 8, 9, 1, 2, 3, 4), "store")
    assert read_cut_times() == [1, 2, 3, 3.4, 4]


@pytest.mark.usefixtures("ingested_video")
def test_unknown_xml_is_preserved_with_its_segment():
    titles = '<Title xml:lang="fr" type="original">Été</Title><Title type="alternative">Summer</Title>'
    keywords = '<TextAnnotation relevance="0.5"><KeywordAnnotation><Keyword>tug</Keyword><Keyword>quay</Keyword>'
    keywords += "</KeywordAnnotation></TextAnnotation>"
    replace_in_file(STORED_XML, "<Title></Title>", titles + CREATOR_XML.format("Port Film Unit"))
    replace_in_file(STORED_XML, "<Mpeg7", "<!-- top --><Mpeg7")
    replace_in_file(STORED_XML, "<FileSize>", "<FileSize><!-- deep -->")
    head, tail = STORED_XML.read_text(encoding="utf-8").split('<VideoSegment id="shot-3">')
    tail = tail.replace("<MediaTime>", f"{keywords}<MediaTime>", 1)
    STORED_XML.write_text(f'{head}<!-- checked --><VideoSegment id="shot-3">{tail}', encoding="utf-8")
    Path("sheet.csv").write_text("file,summary,rights\na.mp4,Boats,CC0\n")
    mp7gen.edit(STORED_XML, "join", "shot-3")
    mp7gen.ingest("films", "store", metadata="sheet.csv", force=True)
    mp7gen.write(mp7gen.describe("films/a.mp4"), STORED_XML)
    text = STORED_XML.read_text(encoding="utf-8")
    for fragment in (
        *titles.replace("><", ">\n<").split("\n"),
        CREATOR_XML.format("Port Film Unit"),
        keywords,
        "top",
        "deep",
    ):
        assert text.count(fragment) == 1, fragment
    assert re.search(r'<!-- checked -->\s*<VideoSegment id="shot-2">', text)
    assert mp7gen.validate(STORED_XML) == []
    description = mp7gen.edit(STORED_XML, "unnote", "shot-2", "tug")
    assert (description.shots[1].annotations, mp7gen.read(STORED_XML)) == (("quay",), description)
    assert description.metadata == Metadata(
        title="Été", summary="Boats", rights="CC0", annotations=("Summer",), creators=(("Port Film Unit", "director"),)
    )


OTHER_TOOL_XML = f"""<?xml version="1.0"?><mets xmlns="urn:mets"><!-- wrapper -->
<m:Mpeg7 xmlns:m="urn:mpeg:mpeg7:schema:2001" xmlns:xsi="http://www.w3.org/2001/XMLSchema-instance"
 xmlns="urn:mpeg:mpeg7:schema:2001" xmlns:x="urn:x"><Description xsi:type="ContentEntityType">
<MultimediaContent xsi:type="AudioVisualType"><AudioVisual x:shelf="B4"><MediaLocator><MediaUri>a.mp4</MediaUri>
</MediaLocator><CreationInformation><Creation><Title xml:lang="de">Hafen</Title>{CREATOR_XML.format("UFA")}</Creation>
<Classification><Form href="urn:x:newsreel"/></Classification></CreationInformation>
<MediaTime><MediaTimePoint>T00:00:00</MediaTimePoint><MediaDuration>PT10S</MediaDuration></MediaTime>
<TemporalDecomposition criteria="speech"><AudioVisualSegment id="s"><TextAnnotation confidence="0.8">
<FreeTextAnnotation xml:lang="de">Guten Morgen</FreeTextAnnotation></TextAnnotation>
<MediaTime><MediaTimePoint>T00:00:02</MediaTimePoint><MediaDuration>PT6S</MediaDuration></MediaTime>
</AudioVisualSegment></TemporalDecomposition><TemporalDecomposition criteria="shots"><!-- first -->
<AudioVisualSegment id="a"><MediaTime><MediaTimePoint>T00:00:00</MediaTimePoint><MediaDuration>PT4S</MediaDuration>
</MediaTime><x:Grade value="2"/></AudioVisualSegment><AudioVisualSegment id="b"><MediaTime>
<MediaTimePoint>T00:00:04</MediaTimePoint><MediaDuration>PT6S</MediaDuration></MediaTime></AudioVisualSegment>
</TemporalDecomposition></AudioVisual></MultimediaContent></Description>
<Description xsi:type="m:SummaryDescriptionType"><Summarization/></Description></m:Mpeg7></mets>"""


def test_other_tool_description_preserves_all_content(store):
    Path("other-tool.xml").write_text(OTHER_TOOL_XML)
    Path("sheet.csv").write_text("file,identifier\na.mp4,F/1\n")
    mp7gen.ingest("other-tool.xml", store, metadata="sheet.csv")
    mp7gen.edit(store / "other-tool.xml", "split", 7)
    shutil.rmtree(store / ".mp7gen")
    assert [outcome.action for outcome in mp7gen.ingest("other-tool.xml", store).outcomes] == ["unchanged"]
    text = (store / "other-tool.xml").read_text()
    expected_fragments = (
        "<mets",
        "wrapper",
        'x:shelf="B4"',
        '<Title xml:lang="de">Hafen',
        CREATOR_XML.format("UFA"),
        "urn:x:newsreel",
        "<!-- first -->",
        '<x:Grade value="2"/>',
        '"SummaryDescriptionType"',
        "Guten Morgen",
        "F/1",
    )
    for fragment in expected_fragments:
        assert text.count(fragment) == 1, fragment
    assert read_cut_times(store / "other-tool.xml") == [4, 7]
    [hit] = mp7gen.search(store, text="morgen")
    assert (hit.level, hit.start, hit.end) == ("cue", 2, 8)
    assert mp7gen.export_as(store / "other-tool.xml", "srt") == b"1\n00:00:02,000 --> 00:00:08,000\nGuten Morgen\n\n"


def test_rewriting_real_other_tool_files_preserves_text_and_comments(shared_directory):
    def extract_texts(xml):
        text_tags = ("{*}CreationInformation", "{*}TextAnnotation", "{*}Semantic", "{*}Text", etree.Comment)
        containers = etree.fromstring(xml).iter(*text_tags)
        return {
            text for container in containers for element in container.iter() if (text := (element.text or "").strip())
        }

    checked_count = 0
    iso_validator = Validator(shared_directory / "mpeg7/iso-schemas/mpeg7-v2.xsd")
    for path in sorted((shared_directory / "mpeg7/other-tools").glob("*.xml")):
        if path.stem not in ("opencast-empty-stub", "dvb-classification-scheme", "ffmpeg-video-signature"):
            description = mp7gen.read(path)
            rewritten = mp7gen.to_xml(replace(description, metadata=replace(description.metadata, uri="urn:x:1")))
            rewritten_text = html.unescape(rewritten.decode())
            assert [text for text in extract_texts(path.read_bytes()) if text not in rewritten_text] == [], path.name
            rewritten_spans = [shot.span for shot in mp7gen.read(rewritten).shots]
            assert rewritten_spans == [shot.span for shot in description.shots], path.name
            # A valid file stays valid.
            assert iso_validator.find_violations(path) or not iso_validator.find_violations(rewritten), path.name
            checked_count += 1
    assert checked_count >= 12


def test_describe_preserves_edits_and_refuses_to_overwrite_edits_of_another_video(store, run_cli):
    mp7gen.write(mp7gen.describe(write_block_video(Path("a.mp4"), 1, 2)), "out.xml")
    assert run_cli("describe", write_block_video(Path("b.mp4"), 3, 4, 5), "-o", "out.xml").returncode == 0
    mp7gen.edit("out.xml", "title", "shot-2", "Tug")
    assert run_cli("describe", "b.mp4", "-o", "out.xml").returncode == 0
    with pytest.raises(OptionError, match="describes another video"):
        mp7gen.write(mp7gen.describe("a.mp4"), "out.xml")
    assert [shot.title for shot in mp7gen.read("out.xml").shots] == [None, "Tug", None]


def test_unchanged_sidecar_never_overrides_the_store_and_changed_sidecar_is_merged(store):
    sidecar = Path("films/a.mp4.xml")
    mp7gen.write(mp7gen.describe(write_block_video(Path("films/a.mp4"), 1, 2, 3, 4), uri="a.mp4"), sidecar)
    mp7gen.edit(sidecar, "split", 0.4)
    mp7gen.edit(sidecar, "note", "video", "wrong")
    mp7gen.ingest("films", store)
    mp7gen.edit(STORED_XML, "join", "shot-5")
    mp7gen.edit(STORED_XML, "unnote", "video", "wrong")
    mp7gen.edit(STORED_XML, "move", "shot-2", 1.2)
    shutil.rmtree(store / ".mp7gen")
    os.utime(sidecar)
    mp7gen.ingest(Path("films").rename("reels"), store)
    assert (read_cut_times(), mp7gen.read(STORED_XML).metadata.annotations) == ([1.2, 2, 3], ())
    mp7gen.edit("reels/a.mp4.xml", "split", 3.6)
    mp7gen.ingest("reels", store)
    assert read_cut_times() == [1.2, 2, 3, 3.6]


def test_another_take_from_the_same_camera_position_is_another_video(store):
    def write_take(seed, frame_slice=slice(None), **options):
        """Write a static shot in which a white square moves randomly."""
        rng = random.Random(seed)
        frames = synthetic_video.make_shot_frames(1, 100)
        x, y = 100, 60
        for frame in frames:
            x = min(max(x + rng.randint(-9, 9), 0), 220)
            y = min(max(y + rng.randint(-9, 9), 0), 124)
            frame[y : y + 36, x : x + 36] = 255
        return synthetic_video.write_video(Path("a.mp4"), frames[frame_slice], **options)

    mp7gen.ingest(write_take(1), store)
    mp7gen.edit(STORED_XML, "title", "video", "First take")
    mp7gen.ingest(write_take(1, slice(0, 80), options={"crf": "32"}), store)
    assert [hit.title for hit in mp7gen.search(store, level="video")] == ["First take"]
    mp7gen.ingest(write_take(2), store)
    assert {hit.title: bool(hit.video_path) for hit in mp7gen.search(store, level="video")} == {
        "First take": False,
        None: True,
    }


@pytest.mark.slow
def test_only_recheck_decodes_a_format_1_video_again(store, samples_directory, run_cli):
    shutil.copytree(PROJECT_ROOT / "tests/store/format-1", store)
    shutil.copy(samples_directory / "specimens.mp4", ".")
    command = ("ingest", "specimens.mp4", "--store", store)
    assert b"cannot be combined" in run_cli(*command, "--recheck", "--skip-frames").stderr
    for option, is_checked in (("--every-frame", False), ("--recheck", True)):
        assert run_cli(*command, option).returncode == 0
        assert mp7gen.read(store / "specimens.mp4.xml").fully_checked == is_checked


@pytest.mark.slow
def test_format_1_structure_is_replaced_only_with_force_and_a_warning(store, samples_directory):
    shutil.copytree(PROJECT_ROOT / "tests/store/format-1", store)
    shutil.copy(samples_directory / "specimens.mp4", ".")
    path = store / "specimens.mp4.xml"
    replace_in_file(
        path,
        "T00:00:00:0F25</MediaTimePoint><MediaDuration>PT3S0N",
        "T00:00:00:0F25</MediaTimePoint><MediaDuration>PT3S5N",
    )
    replace_in_file(
        path,
        "T00:00:03:0F25</MediaTimePoint><MediaDuration>PT3S0N",
        "T00:00:03:5F25</MediaTimePoint><MediaDuration>PT2S20N",
    )
    second_hit = mp7gen.search(store, text="specimens", level="shot")[1]
    assert (second_hit.title, second_hit.start) == ("Specimens", 3.2)
    assert mp7gen.ingest("specimens.mp4", store).outcomes[0].action == "updated"  # Its captions are read.
    original_xml = path.read_bytes()
    assert read_cut_times(path)[0] == 3.2
    report = mp7gen.ingest("specimens.mp4", store, settings=mp7gen.Settings(scene_gap=1))
    assert "until --force" in report.outcomes[0].message
    assert path.read_bytes() == original_xml
    mp7gen.ingest("specimens.mp4", store, recheck=True)
    assert (mp7gen.read(path).fully_checked, read_cut_times(path)[0]) == (True, 3.2)
    mp7gen.edit(path, "split", 8)
    assert "until --force" in mp7gen.write(mp7gen.describe("specimens.mp4", uri="../specimens.mp4"), path)[0]
    assert read_cut_times(path)[:3] == [3.2, 6, 8]
    assert "were replaced" in mp7gen.ingest("specimens.mp4", store, force=True).outcomes[0].message
    assert (read_cut_times(path)[:3], mp7gen.read(path).metadata.title) == ([3, 6, 8], "Specimens")


def test_edit_stays_on_its_frame_when_the_rate_of_an_image_sequence_changes(store):
    Path("scan").mkdir()
    for frame_index, frame in enumerate(synthetic_video.make_shot_frames(1, 60)):
        cv2.imwrite(f"scan/{frame_index:06}.tif", frame)
    (xml_path,) = (outcome.description for outcome in mp7gen.ingest("scan", store).outcomes)
    mp7gen.edit(xml_path, "split", "00:00:01:06")
    mp7gen.edit(xml_path, "title", "shot-2", "Quay")
    mp7gen.ingest("scan", store, settings=mp7gen.Settings(rate=16))
    shots = mp7gen.read(xml_path).shots
    assert [(shot.span.end_exclusive * 16, shot.title) for shot in shots] == [(30, None), (60, "Quay")]
