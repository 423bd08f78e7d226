"""Test the PBCore, EBUCore and IIIF exports."""

import json
from dataclasses import replace
from fractions import Fraction
from pathlib import Path

import cv2
import jsonschema
import pytest
from lxml import etree

import mp7gen
from mp7gen.errors import OptionError
from mp7gen.model import Cue, Description, Media, Metadata, Track, TrackKind
from tests.export.formats.test_shot_content import DESCRIPTION as RECOGNISED_DESCRIPTION
from tests.mpeg7.examples import make_full_description
from tests.store.builders import make_span, write_block_video

BASE_URL = "https://example.org/a%20site/"
MINIMAL_DESCRIPTION = Description(Media(), make_span(0, 7))
EDGE_CASE_DESCRIPTION = replace(
    make_full_description(),
    metadata=Metadata(
        title="<b>&\0",
        date="before 1960",
        rights="CC BY: https://creativecommons.org/licenses/by/4.0/.",
        summary="<i>x</i>",
        fields=(("Series", "Ports"), ("Alternative title 2", "Le Port"), ("Working title", "Project X")),
    ),
    media=Media("a b#[1].mov", "ab", frame_rate=Fraction(120), start_timecode="25:00:00:1", rate_assumed=True),
    tracks=(Track("audio", TrackKind.AUDIO, settings=(("integrated-loudness", "-23.0"), ("true-peak", "-1.0"))),),
)


class LocalSchemaResolver(etree.Resolver):
    """Resolves a schema's HTTP imports to the files of the same name in `directory`."""

    def __init__(self, directory):
        self.directory = directory

    def resolve(self, url, _, context):
        return self.resolve_filename(str(self.directory / url.rpartition("/")[2]), context) if "http" in url else None


@pytest.mark.parametrize(
    ("to", "schema_path"), [("pbcore", "pbcore/pbcore-2.1.xsd"), ("ebucore", "ebucore/ebucore.xsd")]
)
def test_records_are_valid(shared_directory, samples_directory, to, schema_path):
    parser = etree.XMLParser()
    parser.resolvers.add(LocalSchemaResolver((shared_directory / "exchange" / schema_path).parent))
    schema = etree.XMLSchema(etree.parse(shared_directory / "exchange" / schema_path, parser))
    for source in (
        make_full_description(),
        MINIMAL_DESCRIPTION,
        EDGE_CASE_DESCRIPTION,
        RECOGNISED_DESCRIPTION,
        samples_directory / "tour.mp4.xml",
        *shared_directory.glob("mpeg7/other-tools/mediainfo*.xml"),
    ):
        for level in "shot", "scene":
            schema.assertValid(etree.fromstring(mp7gen.export_as(source, to, level=level)))


def test_manifests_are_valid(shared_directory):
    schema = json.loads((shared_directory / "exchange/iiif/iiif_3_0.json").read_text("utf-8"))
    for source in make_full_description(), MINIMAL_DESCRIPTION, EDGE_CASE_DESCRIPTION:
        jsonschema.Draft7Validator(schema).validate(json.loads(mp7gen.export_as(source, "iiif", base_url=BASE_URL)))


def find_values(root, path):
    """Return the text, or else the attributes, of each element that matches `path`."""
    namespaces = {None: root.nsmap[None], "dc": "http://purl.org/dc/elements/1.1/"}
    return [
        (element.text and element.text.strip()) or dict(element.attrib) for element in root.iterfind(path, namespaces)
    ]


def test_pbcore_has_metadata_and_timed_parts():
    description = make_full_description()
    description = replace(description, metadata=replace(description.metadata, date="1950s"))
    root = etree.fromstring(mp7gen.export_as(description, "pbcore", publish_field="Shelf & box"))
    assert find_values(root, "pbcoreAssetDate") == ["1950/1959"]
    assert find_values(root, "pbcoreAnnotation") == ["1950s", "港", "B4"]
    assert find_values(root, "pbcoreCreator/*") == ["Roe, A. <B>", "Director", "Port Film Unit", "Production Company"]
    assert find_values(root, ".//instantiationLanguage") == ["fre"]
    assert find_values(root, ".//essenceTrackFrameRate") == ["29.97"]
    assert find_values(root, "pbcorePart/pbcorePart")[-1] == {
        "partType": "shot",
        "startTime": "00:00:06.673",
        "endTime": "00:00:10.010",
        "timeAnnotation": "source timecode 10:00:06;20 to 11:00:00;10",
    }


def test_ebucore_has_metadata_and_timed_parts():
    root = etree.fromstring(mp7gen.export_as(make_full_description(), "ebucore", level="scene"))
    assert find_values(root, "*/date/created") == [{"startDate": "1956-07-01", "endDate": "1956-07-31"}]
    assert find_values(root, "*/subject/dc:subject") == ["boats", "gulls"]
    assert find_values(root, ".//location/name") == ["Le Havre, France", "Leith"]
    rate = root.find(".//{*}frameRate")
    assert (rate.text, rate.get("factorNumerator"), rate.get("factorDenominator")) == ("30", "1000", "1001")
    assert find_values(root, "*/part/partStartTime/*") + find_values(root, "*/part/part") == ["PT0S", "PT6.673333S"]


@pytest.mark.parametrize("to", ["pbcore", "ebucore"])
def test_record_declares_namespaces_once_and_replaces_invalid_characters(to):
    lines = mp7gen.export_as(EDGE_CASE_DESCRIPTION, to).decode().splitlines()
    assert [line_index for line_index, line in enumerate(lines) if "xmlns" in line] == [2]
    assert any(">&lt;b&gt;&amp;\ufffd<" in line for line in lines)


def test_manifest_escapes_markup_and_rounds_range_starts_up():
    manifest = json.loads(mp7gen.export_as(EDGE_CASE_DESCRIPTION, "iiif", base_url=BASE_URL))
    assert manifest["summary"] == {"none": ["<span>&lt;i&gt;x&lt;/i&gt;</span>"]}
    assert manifest["rights"] == "http://creativecommons.org/licenses/by/4.0/"
    last_shot_range = manifest["structures"][0]["items"][1]["items"][0]
    assert last_shot_range["items"][0]["id"] == manifest["items"][0]["id"] + "#t=6.674,10.010"
    with pytest.raises(OptionError, match="base URL"):
        mp7gen.export_as(EDGE_CASE_DESCRIPTION, "iiif", base_url="javascript:alert(1)")


def test_manifest_references_the_files_written_next_to_it(store):
    track = Track("subtitles-1", TrackKind.SUBTITLES, (Cue("cue-1", make_span(0.5, 1), "A <tug>"),), "en")
    mp7gen.write(replace(mp7gen.describe(write_block_video(Path("a b.mp4"), 1, 2)), tracks=(track,)), "a.xml")
    assert mp7gen.write_export("a.xml", "a.json", base_url=BASE_URL) == []
    manifest = json.loads(Path("a.json").read_bytes())
    canvas, scenes = manifest["items"][0], manifest["structures"][0]["items"]
    assert canvas["items"][0]["items"][0]["body"]["id"] == BASE_URL + "a%20b.mp4"
    thumbnail_paths = [shot["thumbnail"][0]["id"].removeprefix(BASE_URL) for scene in scenes for shot in scene["items"]]
    assert [cv2.imread(name).shape for name in thumbnail_paths] == [(80, 128, 3)] * 2
    captions_annotation, cue_annotation = (page["items"][0] for page in canvas["annotations"])
    captions_path = Path(captions_annotation["body"]["id"].removeprefix(BASE_URL))
    assert "00:00:00.500 --> 00:00:01.000\nA &lt;tug&gt;" in captions_path.read_text()
    assert (cue_annotation["body"]["value"], cue_annotation["target"]) == ("A <tug>", canvas["id"] + "#t=0.500,1.000")
    Path("a b.mp4").unlink()
    assert "no thumbnails" in mp7gen.write_export("a.xml", "a.json")[0]
    assert "thumbnail" not in Path("a.json").read_text()


def test_export_does_not_overwrite_a_record_from_another_source(tmp_path):
    (tmp_path / "a.pbcore.xml").write_text('<?xml version="1.0"?>\n<pbcoreDescriptionDocument/>')
    with pytest.raises(OptionError, match="would replace"):
        mp7gen.write_export(make_full_description(), tmp_path / "a.pbcore.xml")


def test_manifest_has_every_subtitle_language_unless_a_track_is_selected(tmp_path):
    tracks = tuple(
        Track(f"subtitles-{language}", TrackKind.SUBTITLES, (Cue(f"cue-{language}", make_span(1, 2), text),), language)
        for language, text in [("de", "Die Fähre"), ("pt-BR", "A balsa")]
    )
    description = replace(MINIMAL_DESCRIPTION, tracks=tracks)
    mp7gen.write_export(description, tmp_path / "a.json", base_url=BASE_URL)
    file_page, *cue_pages = json.loads((tmp_path / "a.json").read_bytes())["items"][0]["annotations"]
    bodies = [annotation["body"] for annotation in file_page["items"]]
    assert [(body["language"], *body["label"]["none"]) for body in bodies] == [
        ("de", "Subtitles (German)"),
        ("pt-BR", "Subtitles (Portuguese, BR)"),
    ]
    for body, cue_page, track in zip(bodies, cue_pages, tracks, strict=True):
        assert track.cues[0].text in (tmp_path / body["id"].removeprefix(BASE_URL)).read_text("utf-8")
        assert cue_page["items"][0]["body"]["value"] == track.cues[0].text
    assert len({page["id"] for page in cue_pages}) == 2
    assert b"Die F" not in mp7gen.export_as(description, "iiif", track="pt")


@pytest.mark.parametrize(("video_url", "expected_type"), [(None, "video/mp2t"), ("copy.webm", "video/webm")])
def test_manifest_has_the_media_type_of_the_linked_file(video_url, expected_type):
    description = replace(MINIMAL_DESCRIPTION, media=Media("a.ts", container="mpegts"))
    manifest = json.loads(mp7gen.export_as(description, "iiif", video_url=video_url))
    assert manifest["items"][0]["items"][0]["items"][0]["body"]["format"] == expected_type


def test_other_titles_have_their_type_and_a_working_title_is_private():
    root = etree.fromstring(mp7gen.export_as(EDGE_CASE_DESCRIPTION, "pbcore"))
    titles = [(title.get("titleType"), title.text) for title in root.iterfind("{*}pbcoreTitle")]
    assert titles[1:] == [("Series", "Ports"), ("Alternative", "Le Port")]
    assert not {"Ports", "Project X"} & set(find_values(root, "pbcoreAnnotation"))
    root = etree.fromstring(mp7gen.export_as(EDGE_CASE_DESCRIPTION, "ebucore", publish_field="working title"))
    titles = [(title.get("typeLabel"), title[0].text) for title in root.iterfind("*/{*}alternativeTitle")]
    assert titles == [("Series", "Ports"), ("Alternative", "Le Port"), ("Working", "Project X")]


def test_records_name_the_container_and_convert_an_edtf_date():
    description = Description(Media("a.mp4", container="mov"), make_span(0, 7), metadata=Metadata(date="1956-XX"))
    pbcore, ebucore = (etree.fromstring(mp7gen.export_as(description, to)) for to in ("pbcore", "ebucore"))
    paths = "*/instantiationStandard", "*/instantiationDigital", "pbcoreAssetDate", "pbcoreAnnotation"
    assert [find_values(pbcore, path) for path in paths] == [["MP4"], ["video/mp4"], ["1956"], ["1956-XX"]]
    assert [find_values(ebucore, f".//{tag}") for tag in ("containerFormat", "mimeType", "created")] == [
        [{"containerFormatName": "MP4"}],
        [{"typeLabel": "video/mp4"}],
        [{"startDate": "1956-01-01", "endDate": "1956-12-31"}],
    ]
