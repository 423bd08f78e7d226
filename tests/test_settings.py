from dataclasses import fields
from fractions import Fraction

import pytest

from mp7gen.errors import OptionError
from mp7gen.settings import Settings


def test_every_field_round_trips_under_its_stored_name():
    settings = Settings(
        motion_detail=0.5,
        scene_detail=2,
        scene_gap=10,
        stream=1,
        rate=Fraction(25, 2),
        every_frame=False,
        shots="watershed",
        audio_streams="3,4",
    )
    assert all(getattr(settings, field.name) != field.default for field in fields(Settings))
    assert settings.as_pairs() == (
        ("motion-detail", "0.5"),
        ("scene-detail", "2.0"),
        ("scene-gap", "10.0"),
        ("stream", "1"),
        ("audio-streams", "3,4"),
        ("rate", "25/2"),
        ("every-frame", "false"),
        ("shots", "watershed"),
    )
    assert Settings.from_pairs(settings.as_pairs()) == settings


def test_invalid_or_unknown_stored_setting_is_ignored():
    pairs = ("scene-gap", "-1"), ("rate", "1/0"), ("stream", "first"), ("format", "2"), ("motion-detail", "1")
    assert Settings.from_pairs(pairs) == Settings(motion_detail=1)


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"shots": "guess"}, "shots must be network or watershed, got 'guess'"),
        ({"scene_gap": -1}, "scene-gap must be finite and 0 or more, got -1"),
        ({"motion_detail": float("nan")}, "motion-detail must be finite and 0 or more, got nan"),
        ({"rate": 0}, "rate must be from 1 to 1000, got 0"),
    ],
)
def test_error_names_the_setting_and_its_value(options, message):
    with pytest.raises(OptionError, match=message):
        Settings(**options)
