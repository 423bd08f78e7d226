"""Test what the shot lists say about each shot, and how they mark a model's text."""

import base64
import csv
import io
from dataclasses import replace
from pathlib import Path

import cv2
import numpy as np
import pytest
from lxml import etree, html

import mp7gen
from mp7gen.analysis.titles.scene_titles import refresh_titles
from mp7gen.errors import MissingFileError
from mp7gen.model import Cue, Description, Group, Media, Metadata, Shot, TextType, Track, TrackKind, Word
from mp7gen.model.baseline import record_cue_digests
from tests.store.builders import make_span, write_block_video


def make_track(kind, *cues, model="a-model"):
    """Return a track as a pass writes it. Each of `cues` is (start, end, text), optionally followed by a dict."""
    cue_objects = tuple(
        Cue(f"{kind}-cue-{index}", make_span(start, end), text, **dict(*fields))
        for index, (start, end, text, *fields) in enumerate(cues)
    )
    settings = (("model", model),) if model else (("source", ".srt"),)
    return record_cue_digests(Track(kind.value, kind, cue_objects, settings=settings))


SHOTS = tuple(Shot(f"shot-{index + 1}", make_span(4 * index, 4 * index + 4)) for index in range(3))
WORDS = Word("The", 0, 400), Word("tide", 400, 900), Word("turns.", 1100, 2000)
SPEECH = make_track(TrackKind.SPEECH, (3, 5, "The tide turns.", {"words": WORDS}), (6, 7, "=Cast of <b>"))
CORRECTED_SPEECH = replace(SPEECH, cues=(SPEECH.cues[0], replace(SPEECH.cues[1], text="=Cast off <b>")))
DESCRIPTION = Description(
    Media("films/a.mp4"),
    make_span(0, 12),
    scenes=(Group("scene-1", make_span(0, 12), SHOTS),),
    tracks=(
        CORRECTED_SPEECH,
        make_track(TrackKind.PICTURES, (0, 8, "long shot"), (0, 4, "exterior"), (0, 4, "day")),
        make_track(
            TrackKind.SUBJECTS,
            (0, 4, "boat", {"term_uri": "https://example.org/boat", "confidence": 1}),
            (4, 8, "gull", {"confidence": 1}),
        ),
        make_track(
            TrackKind.WRITING, (0, 4.2, "LEITH"), (2, 3, "Leith"), (0, 2, "EXIT", {"text_type": TextType.SCENE})
        ),
        make_track(TrackKind.NOTES, (9, 10, "Splice"), model=None),
    ),
)


def export_rows(description, *columns, **options):
    rows = csv.DictReader(io.StringIO(mp7gen.export_as(description, "csv", **options).decode("utf-8-sig")))
    return [tuple(row[column] for column in columns) for row in rows]


def test_csv_has_each_shots_content_and_names_the_machine_generated_columns():
    columns = "framing", "setting", "subjects", "speech", "on_screen_text", "timed_notes", "machine_generated"
    assert export_rows(DESCRIPTION, *columns) == [
        (
            *("long shot", "exterior; day", "boat", "The tide…", "LEITH", ""),
            "framing; setting; subjects; speech; on_screen_text",
        ),
        ("long shot", "", "gull", "…turns. =Cast off <b>", "", "", "framing; subjects; speech (partly)"),
        ("", "", "", "", "", "Splice", ""),
    ]


def test_scene_has_whole_sentences_and_the_subjects_of_its_shots():
    assert export_rows(DESCRIPTION, "framing", "subjects", "speech", level="scene") == [
        ("", "boat; gull", "The tide turns. =Cast off <b>")
    ]


@pytest.mark.parametrize(("model", "expected_mark"), [(None, ""), ("an-ocr-model", "speech")])
def test_subtitle_stays_whole_and_is_marked_only_if_a_model_read_it(model, expected_mark):
    subtitles = make_track(TrackKind.SUBTITLES, (2, 8.5, "Cast\noff", {"speaker": "Mate"}), model=model)
    assert export_rows(replace(DESCRIPTION, tracks=(subtitles,)), "speech", "machine_generated") == [
        ("Mate: Cast off", expected_mark),
        ("Mate: Cast off", expected_mark),
        ("", ""),
    ]


def test_long_cue_without_word_times_is_divided_among_shots():
    description = replace(DESCRIPTION, tracks=(make_track(TrackKind.SUBTITLES, (0, 12, "一二三四五六"), model=None),))
    assert export_rows(description, "speech") == [("一二…",), ("…三四…",), ("…五六",)]


def test_derived_scene_title_is_marked():
    description = refresh_titles(DESCRIPTION)
    assert export_rows(description, "scene_title", "machine_generated")[2] == ("LEITH", "scene_title")
    assert b'<pbcoreTitle annotation="machine-generated">LEITH<' in mp7gen.export_as(description, "pbcore")
    description = replace(description, scenes=(replace(description.scenes[0], title="Docks"),))
    assert export_rows(description, "scene_title", "machine_generated")[2] == ("Docks", "")
    assert b"<pbcoreTitle>Docks<" in mp7gen.export_as(description, "pbcore")


def test_cell_is_truncated_to_what_a_spreadsheet_holds():
    description = replace(DESCRIPTION, tracks=(make_track(TrackKind.SPEECH, (0, 1, "word " * 9000)),))
    speech = export_rows(description, "speech")[0][0]
    assert len(speech) < 32_767 and speech.endswith("[truncated]")


@pytest.mark.parametrize("has_derived_titles", [False, True])
@pytest.mark.parametrize("level", ["shot", "scene"])
def test_applying_an_exported_list_changes_nothing(tmp_path, level, has_derived_titles):
    mp7gen.write(refresh_titles(DESCRIPTION) if has_derived_titles else DESCRIPTION, tmp_path / "a.xml")
    xml, messages = (tmp_path / "a.xml").read_bytes(), []
    mp7gen.write_export(tmp_path / "a.xml", tmp_path / "a.csv", level=level)
    mp7gen.edit(tmp_path / "a.xml", "apply", tmp_path / "a.csv", notify=messages.append)
    assert (messages, (tmp_path / "a.xml").read_bytes()) == (["nothing changed"], xml)


@pytest.mark.parametrize(
    ("to", "part_tag", "type_attribute", "mark_attribute"),
    [("pbcore", "pbcorePart", "descriptionType", "annotation"), ("ebucore", "part", "typeLabel", "note")],
)
def test_record_marks_only_machine_generated_text(to, part_tag, type_attribute, mark_attribute):
    data = mp7gen.export_as(DESCRIPTION, to)
    parts = etree.fromstring(data).findall(f".//{{*}}{part_tag}/{{*}}{part_tag}")
    texts = [
        [
            ("".join(element.itertext()).strip(), element.get(type_attribute), element.get(mark_attribute))
            for element in part
            if etree.QName(element).localname.lower().endswith(("subject", "description"))
            and element.get(type_attribute) != "transition"
        ]
        for part in parts[1:]
    ]
    assert texts == [
        [
            ("gull", None, "machine-generated"),
            ("long shot", "framing", "machine-generated"),
            ("…turns.", "speech", "machine-generated"),
            ("=Cast off <b>", "speech", None),
        ],
        [("Splice", "timed notes", None)],
    ]
    assert b"https://example.org/boat" in data


def test_printable_list_of_an_offline_video_has_text_but_no_directory(tmp_path):
    description = replace(DESCRIPTION, metadata=Metadata(title="<script>"))
    (warning,) = mp7gen.write_export(description, tmp_path / "a.html")
    page = html.fromstring((tmp_path / "a.html").read_bytes())
    assert "no pictures" in warning and "no pictures" in page.text_content()
    assert (page.findall(".//img"), page.findall(".//script"), page.findtext(".//h1")) == ([], [], "<script>")
    assert "films" not in page.text_content()
    row = page.get_element_by_id("shot-2")
    assert [element.text for element in row.find_class("machine")] == ["long shot", "gull", "…turns."]
    assert "…turns. =Cast off <b>" in row.text_content()


def test_printable_list_has_a_picture_of_each_shot(store):
    mp7gen.write(mp7gen.describe(write_block_video(Path("a.mp4"), 1, 2)), "a.xml")
    Path("a.mp4").rename("moved.mp4")
    assert mp7gen.write_export("a.xml", "a.html", video="moved.mp4") == []
    sources = html.fromstring(Path("a.html").read_bytes()).xpath("//tr/td/img/@src")
    first_image, second_image = (
        cv2.imdecode(np.frombuffer(base64.b64decode(source.partition(",")[2]), np.uint8), cv2.IMREAD_COLOR)
        for source in sources
    )
    assert first_image.shape == (80, 128, 3) and cv2.absdiff(first_image, second_image).mean() > 10
    with pytest.raises(MissingFileError):
        mp7gen.export_as("a.xml", "html", video="missing.mp4")
