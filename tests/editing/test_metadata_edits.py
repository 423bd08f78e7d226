"""Test `edit set`, and that its corrections outrank an unchanged catalogue."""

import shutil

import pytest

import mp7gen
from mp7gen.editing.merge.manual_edits import merge_manual_edits
from mp7gen.errors import OptionError
from mp7gen.model import Creator, Metadata
from mp7gen.publication import is_restricted

CATALOGUE = (
    "file,title,summary,description,date,director,producer,keywords,language,Access,donor\n"
    "tour.mp4,Tour,Short,Long,1956,Ann Roe,Bo Lee,boats; fishing,French; silent,closed,Mrs Private\n"
)


@pytest.fixture
def catalogued_file(tmp_path, samples_directory):
    (tmp_path / "store").mkdir()
    path = shutil.copy(samples_directory / "tour.mp4.xml", tmp_path / "store")
    load_catalogue(tmp_path, CATALOGUE)
    return path


def load_catalogue(directory, text):
    (directory / "catalogue.csv").write_text(text, encoding="utf-8")
    return mp7gen.ingest([], directory / "store", metadata=directory / "catalogue.csv")


def test_corrections_survive_the_same_catalogue_and_a_new_analysis(catalogued_file, tmp_path, samples_directory):
    for field_name, value in (
        ("title", ""),
        ("description", "Longer"),
        ("Year", "14.07.1957"),
        ("id", 7),
        ("director", "Roe, Anne; Cy Poe"),
        ("producer", None),
        ("creator", "Di Fox (editor)"),
        ("keywords", "boats, <nets>"),
        ("language", "German"),
        ("access", "open"),
        ("donor", ""),
        ("Can number", "007"),
    ):
        mp7gen.edit(catalogued_file, "set", field_name, value)
    expected = Metadata(
        identifier="7",
        summary="Short",
        date="1957-07-14",
        creators=(Creator("Roe, Anne", "director"), Creator("Cy Poe", "director"), Creator("Di Fox", "editor")),
        keywords=("boats", "<nets>"),
        languages=("de",),
        fields=(("description", "Longer"), ("Access", "open"), ("Can number", "007")),
    )
    assert mp7gen.read(catalogued_file).metadata == expected
    redescribed = merge_manual_edits(mp7gen.read(catalogued_file), mp7gen.read(samples_directory / "tour.mp4.xml"))
    mp7gen.write(redescribed, catalogued_file)
    load_catalogue(tmp_path, CATALOGUE)
    assert mp7gen.read(catalogued_file).metadata == expected


def test_changed_cell_fills_a_cleared_field(catalogued_file, tmp_path):
    for field_name in ("title", "keywords"):
        mp7gen.edit(catalogued_file, "set", field_name, "")
    load_catalogue(tmp_path, CATALOGUE.replace(",Tour,", ",Grand tour,").replace("fishing", "nets"))
    metadata = mp7gen.read(catalogued_file).metadata
    assert (metadata.title, metadata.keywords) == ("Grand tour", ("nets",))


def test_status_message_reveals_a_mistyped_field_and_an_unparsed_date(catalogued_file):
    messages = []
    for values in (("titel", "Tour"), ("acess", ""), ("date", "wartime")):
        mp7gen.edit(catalogued_file, "set", *values, notify=messages.append)
    assert messages[:2] == ["the custom field titel is set", "the custom field acess is already empty"]
    assert "cannot be parsed" in messages[2]


@pytest.mark.parametrize(
    ("field_name", "value", "message"),
    [("date", "01/02/1956", "YYYY-MM-DD"), (" ", "x", "FIELD must be"), ("File", "x", "FIELD must be")],
)
def test_invalid_field_or_value_is_rejected(catalogued_file, field_name, value, message):
    with pytest.raises(OptionError, match=message):
        mp7gen.edit(catalogued_file, "set", field_name, value)


def test_changed_cell_replaces_a_corrected_custom_field(catalogued_file, tmp_path):
    mp7gen.edit(catalogued_file, "set", "donor", "Mr Private")
    mp7gen.edit(catalogued_file, "set", "access", "closed until 2030")
    load_catalogue(tmp_path, "file,Access,donor\ntour.mp4,closed until 2040,Ms Private\n")
    metadata = mp7gen.read(catalogued_file).metadata
    assert sorted(field for field in metadata.fields if field[0] not in ("description", "language")) == [
        ("Access", "closed until 2040"),
        ("donor", "Ms Private"),
        ("former Access", "closed until 2030"),
        ("former donor", "Mr Private"),
    ]
    assert metadata.annotations == ()
    assert not load_catalogue(tmp_path, "file,Access\ntour.mp4,open\n").warnings
    assert not is_restricted(mp7gen.read(catalogued_file).metadata)


def test_changed_cell_does_not_lift_a_manual_restriction(catalogued_file, tmp_path):
    mp7gen.edit(catalogued_file, "set", "access", "takedown request")
    [warning] = load_catalogue(tmp_path, "file,Access\ntour.mp4,open\n").warnings
    assert "stays restricted" in warning
    assert is_restricted(mp7gen.read(catalogued_file).metadata)
