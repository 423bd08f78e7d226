"""Test that the colour filter depends on an image's colours, and not on how they were clustered."""

import numpy as np
import pytest

import mp7gen
from mp7gen.store import colour_names
from tests.store.builders import make_static_description


def is_match(colour, *dominant_colours):
    palettes = np.array([[colour_names.pack_colour(*dominant_colour)] for dominant_colour in dominant_colours], "<u4")
    name_flags, memberships = colour_names.parse_colour_filter([colour])
    if memberships is None:
        return bool(colour_names.compute_colour_flags(palettes)[0] & name_flags)
    return colour_names.is_colour_dominant(memberships, palettes)[0]


@pytest.mark.parametrize(
    ("name", "rgb"),
    {
        "black": (0, 0, 0),
        "grey": (128, 128, 128),
        "white": (255, 255, 255),
        "red": (220, 20, 20),
        "orange": (255, 140, 0),
        "brown": (120, 75, 30),
        "yellow": (250, 240, 20),
        "green": (30, 160, 40),
        "cyan": (0, 230, 230),
        "blue": (30, 60, 220),
        "purple": (130, 20, 160),
        "pink": (255, 150, 200),
    }.items(),
)
def test_a_typical_colour_has_exactly_its_name(name, rgb):
    assert [other for other in colour_names.COLOUR_NAMES if is_match(other, (31, *rgb))] == [name]


def test_no_grey_level_is_named_as_a_hue():
    for level in range(0, 256, 5):
        assert not any(is_match(name, (31, level, level, level)) for name in colour_names.COLOUR_NAMES[3:])


def test_copies_on_either_side_of_a_name_boundary_give_the_same_hits(store):
    store.mkdir()
    description = make_static_description("a", (240, 74, 16), (240, 82, 16), (20, 40, 220))
    (store / "a.xml").write_bytes(mp7gen.to_xml(description))
    for colour in ("red", "orange"):
        assert [hit.segment for hit in mp7gen.search(store, colour=colour)] == ["shot-1", "shot-2"]


@pytest.mark.parametrize("colour", ["blue", "#1e40e0"])
def test_a_colour_matches_however_it_is_split_into_clusters(colour):
    background = [(5, level, level, level) for level in (0, 80, 160, 240)]
    assert is_match(colour, *background, (11, 30, 64, 224))
    assert is_match(colour, *background, (4, 30, 64, 224), (4, 25, 54, 214), (3, 35, 74, 234))
    assert not is_match(colour, *background, (6, 30, 64, 224), (5, 200, 0, 0))
