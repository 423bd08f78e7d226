"""Show a video's scenes at another level of detail, without saving them."""

from dataclasses import dataclass

from mp7gen.editing.merge.scene_refresh import has_scene_scores
from mp7gen.editing.scene_detail import apply_scene_detail
from mp7gen.model import Description
from mp7gen.model.chapters import has_chapter_scenes
from mp7gen.settings import Settings

_LABEL_BY_DETAIL = {0.25: "Fewest", 0.5: "Fewer", 1.0: "Standard", 2.0: "More", 4.0: "Most"}


@dataclass(frozen=True)
class SceneDetailMenu:
    """The view model of the menu of scene details. `shown_detail` and `saved_detail` are keys of `label_by_detail`."""

    label_by_detail: dict[float, str]
    shown_detail: float
    saved_detail: float
    saved_scene_count: int

    @property
    def is_preview(self) -> bool:
        return self.shown_detail != self.saved_detail


def preview_scene_detail(description: Description, detail: float | None) -> tuple[Description, SceneDetailMenu | None]:
    """Return `description` at `detail`, and its menu. If no detail can change its scenes, there is no menu."""
    if not has_scene_scores(description) or has_chapter_scenes(description):
        return description, None
    saved_detail = Settings.from_pairs(description.settings).scene_detail
    shown_detail = saved_detail if detail is None else detail
    label_by_detail = {
        level: _LABEL_BY_DETAIL.get(level, f"Level {level:g}")
        for level in sorted({*_LABEL_BY_DETAIL, saved_detail, shown_detail})
    }
    menu = SceneDetailMenu(label_by_detail, shown_detail, saved_detail, len(description.scenes))
    return apply_scene_detail(description, shown_detail) if menu.is_preview else description, menu
