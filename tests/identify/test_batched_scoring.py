"""The batched calculations of `compare`, with those for a single item as the reference."""

from types import SimpleNamespace

import numpy as np
import pytest

from mp7gen.alignment.versions.offset_gains import compute_block_gains, compute_offset_gains
from mp7gen.alignment.versions.sketch_table import SketchTable
from mp7gen.alignment.versions.version_pair import VersionPair
from mp7gen.fingerprint.binary_format import Fingerprint
from mp7gen.fingerprint.sketch import CELL_COUNT


@pytest.mark.parametrize("speed", [1, 0.5, 25 / 24, 2])
def test_block_gains_equal_single_gains_even_beyond_the_ends(speed):
    sketches = np.random.default_rng(1).integers(-1, 2, (40, CELL_COUNT))
    sketches[20:24] = 0
    fingerprint = Fingerprint.from_sketches(0, sketches, np.zeros((40, 2), int), np.linspace(0.5, 1, 40))
    pair = VersionPair.__new__(VersionPair)
    pair.a = pair.b = SimpleNamespace(sketches=SketchTable(fingerprint), flatness=fingerprint.unpack_flatness())
    pair.speed, pair.visible_fraction, pair.other_take_mask = speed, 1.0, np.zeros(40, bool)
    samples, offsets = np.arange(12, 28), np.arange(-120, 120) / 3
    expected = np.transpose([compute_offset_gains(pair, samples, offset) for offset in offsets])
    assert expected.max() > 1
    assert compute_block_gains(pair, samples, offsets) == pytest.approx(expected, abs=1e-3)
