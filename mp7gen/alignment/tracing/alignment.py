"""The result of aligning a query window with a stored video: the transform, and the sketches that it pairs."""

from dataclasses import dataclass

from mp7gen.alignment.tracing.time_fitting import LinearTimeMap
from mp7gen.alignment.tracing.view_geometry import SourceView
from mp7gen.common.arrays import AnyFloats, Booleans, Integers


@dataclass(frozen=True, slots=True)
class SourceTransform:
    """The spatial and temporal position of a source in a query. `view` locates the source's image inside `bars`."""

    view: SourceView
    bars: tuple[int, int]
    time_map: LinearTimeMap

    @property
    def orientation(self) -> tuple[bool, int, bool]:
        """Whether the copy is mirrored, its clockwise rotation in degrees, and whether it runs backwards."""
        return self.view.is_mirrored, self.view.rotation_degrees, self.time_map.speed < 0


@dataclass(frozen=True, slots=True, eq=False)
class Alignment:
    """A transform, and the query and source sketches that it pairs.

    Each array except `frame_gains` has one row per stored sample that falls in the window.
    """

    video_id: int
    transform: SourceTransform
    query_times: AnyFloats  # in seconds
    sample_indices: Integers  # in the source's fingerprint
    pan_columns: AnyFloats  # how far a moving crop has shifted from `transform.view`
    query_sketches: AnyFloats  # zero where the query does not show the source, or a caption occludes it
    source_sketches: AnyFloats  # zero in the same cells
    visible_masks: Booleans  # the cells that are not zeroed
    unmasked_similarity: AnyFloats  # with no cells masked as a caption
    flatness: AnyFloats
    informative_mask: Booleans
    frame_gains: AnyFloats  # per window frame: positive supports the alignment, negative contradicts it
    is_continuation: bool = False  # it continues an adjacent window's alignment, and did not come from the index
