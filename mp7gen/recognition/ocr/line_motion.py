"""Measure how a text line moves, and decide from that whether it is superimposed or a part of the scene.

The thresholds were chosen on a football match, a news bulletin, an advertisement and an educational film.
"""

from dataclasses import dataclass

from mp7gen.model import TextType
from mp7gen.recognition.ocr.ocr_frame import OcrFrame
from mp7gen.recognition.ocr.ocr_model import TextBox

# In frame heights. Film weave moves a title by less than this.
MAX_FIXED_TRAVEL = 0.012
MAX_LEVEL_ANGLE_DEGREES = 2  # for a line of eight heights or more; the angle of a shorter line is less precise
MAX_ENTRANCE_STEP_COUNT = 4  # sampled frames during which a caption may slide in or out
MIN_CLIPPED_OVERHANG = 0.1  # in line heights; the margin of a box extends outside the frame only if its text is cut off


@dataclass(slots=True)
class LineMotion:
    """Statistics of a line's steps, which are its displacements between two sightings."""

    step_count: int = 0
    still_count: int = 0
    still_over_motion_count: int = 0  # steps in which the line was still and most of the picture changed
    plain_count: int = 0  # steps that ended on a plain card
    sloped_count: int = 0
    clipped_count: int = 0  # steps that ended at the frame's left or right edge
    offset: complex = 0  # from the first sighting, in frame heights
    travel: float = 0  # the largest magnitude of `offset`
    horizontal_travel: float = 0

    def add_step(self, frame: OcrFrame, box: TextBox, shift: complex, *, is_backwards: bool) -> None:
        """Record that the line moved by `shift` pixels to `box`. A step back in time does not change `offset`."""
        frame_height, frame_width = frame.grey.shape
        is_still = abs(shift) < 0.75
        self.step_count += 1
        self.still_count += is_still
        self.still_over_motion_count += is_still and frame.is_changing
        self.plain_count += frame.is_plain
        self.sloped_count += abs(box.angle) > MAX_LEVEL_ANGLE_DEGREES * max(1, 8 * box.height / box.width)
        self.clipped_count += min(box.x, frame_width - box.x) - box.width / 2 < -MIN_CLIPPED_OVERHANG * box.height
        offset = self.offset + shift / frame_height
        self.travel = max(self.travel, abs(offset))
        self.horizontal_travel = max(self.horizontal_travel, abs(offset.real))
        if not is_backwards:
            self.offset = offset

    @property
    def is_fixed(self) -> bool:
        """Whether the line stays at one screen position, except perhaps while it slides in or out."""
        moving_count = self.step_count - self.still_count
        is_sliding = moving_count <= MAX_ENTRANCE_STEP_COUNT and self.still_count >= 2 * moving_count
        return self.travel <= MAX_FIXED_TRAVEL or is_sliding

    @property
    def is_mostly_still(self) -> bool:
        return 2 * self.still_count > self.step_count

    @property
    def is_clipped(self) -> bool:
        return 2 * self.clipped_count > self.step_count

    def classify(self) -> TextType | None:
        """Return the line's type, or None if there is no evidence, as for a still line in a still picture."""
        if self.still_over_motion_count >= 2 and 10 * self.still_count >= 9 * self.step_count and self.is_fixed:
            return TextType.SUPERIMPOSED
        if self.plain_count >= 2 and 2 * self.plain_count > self.step_count:
            return TextType.SUPERIMPOSED  # A title card, whose text may be animated.
        # An animated title often rises or sinks, but a camera seldom moves without any horizontal component.
        is_wandering = not self.is_fixed and self.horizontal_travel > MAX_FIXED_TRAVEL
        if is_wandering or self.is_clipped or 2 * self.sloped_count > self.step_count:
            return TextType.SCENE
        return None
