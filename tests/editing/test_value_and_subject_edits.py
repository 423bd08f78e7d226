"""The edit actions that change one value of a catalogue field, or one subject of a shot."""

from dataclasses import replace

import pytest

import mp7gen
from mp7gen.editing.edit_actions import apply_edit
from mp7gen.editing.editor import Editor
from mp7gen.errors import OptionError
from mp7gen.model import Creator, Metadata
from mp7gen.model.subjects import get_subjects_by_shot

METADATA = Metadata(
    title="Harbour",
    keywords=("boats", "nets"),
    creators=(Creator("Roe, Ann", "director"),),
    languages=("fr",),
    fields=(("Donor", "A"), ("Donor", "B"), ("title", "Port"), ("language", "silent")),
)


@pytest.fixture(scope="module")
def description(samples_directory):
    return replace(mp7gen.read(samples_directory / "tour.mp4.xml"), metadata=METADATA)


@pytest.mark.parametrize(
    ("values", "expected_changes"),
    [
        (("keyword", "boats", "ships, steam; sail"), {"keywords": ("ships, steam; sail", "nets")}),
        (("Subjects", "", "rope"), {"keywords": ("boats", "nets", "rope")}),
        (("keyword", "boats", ""), {"keywords": ("nets",)}),
        (("keyword", "", "nets"), {}),
        (("director", "", "Lee, Bo"), {"creators": (*METADATA.creators, Creator("Lee, Bo", "director"))}),
        (("language", "silent", "German"), {"languages": ("fr", "de"), "fields": METADATA.fields[:3]}),
        (("donor", "A", "C"), {"fields": (("Donor", "C"), *METADATA.fields[1:])}),
        (("Shelf", "", "7"), {"fields": (*METADATA.fields, ("Shelf", "7"))}),
        (("title", "Port", ""), {"fields": (*METADATA.fields[:2], METADATA.fields[3])}),
        (("title", "Harbour", "Quay"), {"title": "Quay"}),
    ],
)
def test_set_value_changes_only_one_value(description, values, expected_changes):
    editor = Editor(description)
    apply_edit(editor, "set-value", values)
    assert editor.description.metadata == replace(METADATA, **expected_changes)


@pytest.mark.parametrize(
    ("edit", "expected_message"),
    [
        (("set-value", "keyword", "rope", "twine"), "has no value 'rope'"),
        (("set-value", "Donor", "C", ""), "has no value 'C'"),
        (("set-value", "title", "", "Quay"), "takes one value"),
        (("remove-subject", "shot-1", "boat"), "has no subject"),
        (("add-subject", "scene-1", "boat"), "only a shot"),
        (("add-subject", "shot-1", " "), "must not be empty"),
    ],
)
def test_invalid_edit_is_refused(description, edit, expected_message):
    with pytest.raises(OptionError, match=expected_message):
        apply_edit(Editor(description), edit[0], edit[1:])


def test_subject_is_added_to_and_removed_from_one_shot(description):
    editor = Editor(description)
    apply_edit(editor, "add-cue", ["subjects", 0, description.shots[2].span.end_exclusive, "Rocket"])
    for edit in ("add-subject shot-4 sky", "add-subject shot-4 SKY", "remove-subject shot-2 rocket"):
        apply_edit(editor, edit.split()[0], edit.split()[1:])
    subjects_by_shot = get_subjects_by_shot(editor.description)
    labels = [[subject.label for subject in subjects_by_shot[f"shot-{number}"]] for number in range(1, 6)]
    assert labels == [["Rocket"], [], ["Rocket"], ["sky"], []]
    apply_edit(editor, "remove-subject", ["shot-4", "sky"])
    assert [cue.text for cue in editor.description.tracks[-1].cues] == ["Rocket", "Rocket"]
