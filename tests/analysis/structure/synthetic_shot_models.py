"""Generate shot models directly, without frames."""

import numpy as np

from mp7gen.analysis.structure.shot_models import ShotModel


def make_shot_model(location, setup=0, *, is_greyscale=False):
    """Return a model whose layout depends on `setup`, and whose colours and texture depend mainly on `location`."""
    location_rng, setup_rng = np.random.default_rng(location), np.random.default_rng([location, setup, 1])
    colour = (
        (120, 128, 128)
        if is_greyscale
        else location_rng.uniform((40, 70, 70), (200, 190, 190)) + setup_rng.normal(0, (8, 2, 2))
    )
    thumbnail = np.clip(
        colour + setup_rng.normal(0, (25, 3 * (not is_greyscale), 3 * (not is_greyscale)), (10, 16, 3)), 0, 255
    )
    histograms = np.float32([np.bincount(np.uint8(plane).ravel() // 8, minlength=32) / 160 for plane in thumbnail.T])
    texture = np.float32(setup_rng.dirichlet(1 + 500 * location_rng.dirichlet(np.ones(50))))
    return ShotModel(
        np.float32(thumbnail), histograms, np.full((2, 7), 1 / 7, np.float32), np.uint8([thumbnail] * 6), texture
    )
