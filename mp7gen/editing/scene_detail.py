"""Change how finely a description is divided into scenes, without its video."""

from dataclasses import replace

from mp7gen.analysis.titles.scene_titles import refresh_titles
from mp7gen.editing.merge.scene_refresh import has_scene_scores, refresh_scenes
from mp7gen.editing.segment_mapping import rename_segments
from mp7gen.errors import OptionError
from mp7gen.model import Description
from mp7gen.settings import SCENE_DETAIL_SETTING, Settings


def apply_scene_detail(description: Description, detail: float) -> Description:
    """Return `description` with its scenes, and their derived titles, at `detail`. See `Settings.scene_detail`.

    Chapters, manually edited scenes and the sections of an audio recording stay as they are. Raises `OptionError` if
    `detail` is out of range, or if the description is of a video and has no scene scores.
    """
    detail = Settings(scene_detail=detail).scene_detail
    if not (has_scene_scores(description) or description.media.is_audio_only):
        raise OptionError("scene-detail cannot be changed, as the description has no scene scores; describe it again")
    settings = dict(description.settings) | {SCENE_DETAIL_SETTING: str(detail)}
    return refresh_titles(refresh_scenes(replace(description, settings=tuple(settings.items()))))


def renumber_scenes(description: Description) -> Description:
    """Return a new `description` with its scenes numbered in order. Links to a stored one need its ids to stay."""
    id_mapping = {scene.id: f"scene-{number}" for number, scene in enumerate(description.scenes, 1)}
    return rename_segments(description, {old_id: new_id for old_id, new_id in id_mapping.items() if old_id != new_id})
