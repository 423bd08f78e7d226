"""Test the rules that decide what is published."""

import dataclasses
import re

import pytest

from mp7gen.ingestion.spreadsheet import parse_sheet
from mp7gen.model import Description, Media, SoundStream, Track
from mp7gen.publication import (
    PublicationPolicy,
    is_restricted,
    publish_message,
    publish_metadata,
    publish_name,
    publish_uri,
)


def parse_metadata(headings, values):
    return parse_sheet(f"file,{headings}\na.mp4,{values}\n".encode(), "catalogue.csv").rows[0].metadata


@pytest.mark.parametrize(
    ("headings", "values", "expected"),
    [
        ("access", "", False),
        (" ACCESS ", "\u00a0Open ", False),
        ("access", "PUBLIC; open", False),
        ("accession number,access copy", "12,a.mov", False),
        ("access", "closed until 2040", True),
        ("access", "open to staff", True),
        ("access", "open; closed", True),
        ("access", "#N/A", True),
        ("Access,access", "open,closed", True),
        ("access 1,access 2", "open,closed", True),
        ("dcterms:accessRights", "closed", True),
        ("Conditions governing access", "closed", True),
    ],
)
def test_access_column_restricts_unless_it_is_open(headings, values, expected):
    assert is_restricted(parse_metadata(headings, values)) is expected


def test_only_standard_and_named_columns_are_published():
    metadata = parse_metadata(
        "title,language,Film Gauge,donor,path,link", r"Quay,silent,16 mm,Roe,/mnt/a,\\nas\roe\a.mp4"
    )
    published = publish_metadata(metadata, PublicationPolicy.from_options("film_gauge"))
    assert published.fields == (("language", "silent"), ("Film Gauge", "16 mm"))
    assert (published.title, published.uri) == ("Quay", "a.mp4")


@pytest.mark.parametrize(
    ("uri", "expected"),
    [
        ("../donors/Mrs%20Private/reel%201.mp4", "reel%201.mp4"),
        ("file://nas/donors/reel.mp4", "reel.mp4"),
        ("smb://user:secret@nas/donors/reel.mp4", "reel.mp4"),
        (r"D:\donors\reel #1.mp4", "reel%20%231.mp4"),
        ("donors/%E9.mp4", "%E9.mp4"),
        ("donors/disc/", "disc"),
        ("https://user:secret@example.org/films/reel.mp4", "https://example.org/films/reel.mp4"),
        ("urn:sha256:00", "urn:sha256:00"),
    ],
)
def test_published_uri_has_no_directory(uri, expected):
    assert publish_uri(uri) == publish_uri(expected) == expected


@pytest.mark.parametrize(
    ("uri", "expected"),
    [
        ("donors/Mrs Private/reel.MOV", "reel.MOV"),
        (r"donors\Mrs Private\reel 1", "reel%201"),
        ("donors/Mrs Private/scan/", "scan"),
        ("https://user:secret@example.org/films/12", "https://example.org/films/12"),
        ("ftp://user:secret@nas/donors/reel.mp4", "reel.mp4"),
        ("s3://masters/donors/reel.mp4", "reel.mp4"),
        *((uri, uri) for uri in ("www.example.org/films/reel.mp4", "F/1956/12", "10.1000/a.mp4", "ark:/12025/6x")),
    ],
)
def test_published_uri_column_has_no_directory_or_password(uri, expected):
    assert publish_metadata(parse_metadata("uri", uri), PublicationPolicy()).uri == expected


def test_published_names_are_distinct_and_have_no_directory():
    names = "a (1).mp4.xml", "roe/a (1).mp4.xml", "a (1).mp4 (roe).xml", "a (1).mp4 (roe (2) 2).xml"
    published_names = list(map(publish_name, names))
    assert (published_names[0], len(set(published_names))) == (names[0], len(names))
    assert all(name.startswith("a (1).mp4") and "roe" not in name for name in published_names)


@pytest.mark.parametrize(
    ("message", "expected"),
    [
        ("/mnt/Mrs Private/a.mp4: no such file", "a.mp4: no such file"),
        (r"cannot open (C:\Mrs Private\a.mp4)", "cannot open (a.mp4)"),
        ("no model at '../Mrs Private/siglip'", "no model at 'siglip'"),
        ("request `/copy` instead, at 30000/1001 fps", "request `/copy` instead, at 30000/1001 fps"),
    ],
)
def test_published_message_has_no_directory(message, expected):
    assert publish_message(message) == expected


@pytest.mark.parametrize(
    ("model_type", "reviewed_names"),
    [
        (Description, {"settings", "tool"}),
        (Media, {"uri", "sha256", "container", "codec", "start_timecode", "reel", "timecode_jumps"}),
        (SoundStream, {"codec", "language", "file", "sha256"}),
        (Track, {"id", "language", "tool", "settings", "digests"}),
    ],
)
def test_every_text_field_has_been_reviewed_for_paths(model_type, reviewed_names):
    """A new text field is published unchanged. If it may hold a path, handle it in `publish_description`."""
    text_fields = (field for field in dataclasses.fields(model_type) if re.search(r"\bstr\b", str(field.type)))
    assert {field.name for field in text_fields} == reviewed_names
