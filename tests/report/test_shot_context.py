"""Test that a report shows each shot's scene, audio classes and subjects, and marks what a model wrote."""

from dataclasses import replace

from lxml import html

import mp7gen
from mp7gen.model import Cue, TrackKind
from mp7gen.model.derived_title import DerivedTitle, TitleEvidence
from tests.audio_recordings import make_span
from tests.titled_scenes import make_description, make_track


def test_report_shows_scene_audio_classes_and_subjects(tmp_path):
    subjects = make_track(TrackKind.SUBJECTS, (30, 45, "boat"), (30, 45, "person"), confidence=0.5)
    subjects = replace(subjects, cues=(*subjects.cues, Cue("subjects.cue-3", make_span(30, 45), "harbour")))
    description = make_description(make_track(TrackKind.AUDIO, (0, 45, "speech"), (30, 60, "music")), subjects)
    first, second, third = description.scenes
    second = replace(second, derived_title=DerivedTitle("Boats leave", TitleEvidence.SPEECH), confidence=0.625)
    scenes = replace(first, confidence=0.9), second, replace(third, title="The quay", confirmed=True)
    mp7gen.write_report(replace(description, scenes=scenes), tmp_path / "page.html")
    page = html.parse(tmp_path / "page.html")

    assert page.xpath("//summary//*[@class='machine']/text()") == ["Boats leave"]
    assert [summary.text_content() for summary in page.xpath("//*[@id='contents']/details/summary")] == [
        "Scene 1 2 shots · 30.0 s",
        "Scene 2: Boats leave 2 shots · 30.0 s · start confidence 0.62 · machine title, from speech",
        "Scene 3: The quay 2 shots · 30.0 s · start confirmed by a person",
    ]
    (card,) = page.xpath("//*[@data-id='shot-3']")
    details = {term.text: term.getnext().text_content() for term in card.iter("dt")}
    assert (details["Sound"], details["Scene"]) == ("speech and music", "2, start confidence 0.62")
    assert card.xpath(".//dt[.='Scene title']/following-sibling::dd[1]/span/@class") == ["track-text machine"]
    subject_labels = card.xpath("span[contains(@class, 'subjects')]/span")
    assert [(label.text, label.get("class")) for label in subject_labels] == [("harbour", None), ("boat", "machine")]
