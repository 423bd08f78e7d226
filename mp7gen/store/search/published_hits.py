"""Remove the directories from search hits."""

from dataclasses import replace
from pathlib import Path
from urllib.parse import unquote

from mp7gen.publication import get_base_name, publish_uri
from mp7gen.store.search.search_results import Hit


def publish_hit(hit: Hit, description_path: Path) -> Hit:
    """Return `hit`, which was found in a `PublishedStore`, without the paths of its video and models.

    The result refers to its description as `description_path`.
    """
    uri = publish_uri(hit.media.uri)
    return replace(
        hit,
        video=unquote(uri) if uri else description_path.stem,
        video_path=None,
        description=description_path,
        media=replace(hit.media, uri=uri),
        model=hit.model and get_base_name(hit.model),
        words=tuple(replace(cue, model=cue.model and get_base_name(cue.model)) for cue in hit.words),
    )
