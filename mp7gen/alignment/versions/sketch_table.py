"""Hold all sketches of one version in memory, in half the space of floats."""

from functools import cached_property

import numpy as np

from mp7gen.common.arrays import AnyFloats, Booleans, Integers
from mp7gen.fingerprint.binary_format import Fingerprint, iter_batches
from mp7gen.fingerprint.sketch import CELL_COUNT

_SCALE = np.float32(1 << 13)  # Cells are 16-bit fixed-point numbers, and resampled ones stay well within 4.


class SketchTable:
    """The sketches of a fingerprint. Indexing returns float copies."""

    def __init__(self, fingerprint: Fingerprint) -> None:
        self._cells = np.empty((len(fingerprint), CELL_COUNT), np.int16)
        for batch in iter_batches(len(fingerprint)):
            self._cells[batch] = fingerprint.unpack_sketches(batch) * _SCALE

    def __len__(self) -> int:
        return len(self._cells)

    def __getitem__(self, samples: Integers | slice) -> AnyFloats:
        """Return the sketches of `samples`. An index beyond an end is clamped to it."""
        cells = self._cells[samples] if isinstance(samples, slice) else self._cells.take(samples, axis=0, mode="clip")
        sketches = cells.astype(np.float32)
        sketches *= 1 / _SCALE
        return sketches

    def compute_products(self, samples: Integers, sketches: AnyFloats) -> AnyFloats:
        """Return `self[samples] @ sketches.T`, faster if `sketches` are the fewer."""
        return np.asarray(self._cells.take(samples, axis=0, mode="clip").astype(np.float32) @ (sketches / _SCALE).T)

    def resample_cells(self, samples: Integers, matrix: AnyFloats) -> None:
        """Multiply the sketches of `samples` by `matrix`."""
        for batch in iter_batches(len(samples)):
            self._cells[samples[batch]] = np.rint(self[samples[batch]] @ matrix * _SCALE)

    def mask_cells(self, visible_mask: Booleans) -> None:
        self._cells[:, ~visible_mask] = 0

    @cached_property
    def energy_coefficients(self) -> AnyFloats:
        """The (3, samples) coefficients of the squared norm at a fraction `f` of the way to the next sample.

        They multiply 1, `f` and `f ** 2`. The table must not be modified after this is first read.
        """
        coefficients = np.empty((3, len(self)), np.float32)
        for batch in iter_batches(len(self)):
            samples = np.arange(*batch.indices(len(self)))
            sketches = self[samples]
            steps = self[samples + 1] - sketches
            coefficients[:, batch] = (
                np.vecdot(sketches, sketches),
                2 * np.vecdot(sketches, steps),
                np.vecdot(steps, steps),
            )
        return coefficients
