"""Load the model that produced stored image embeddings."""

from typing import TYPE_CHECKING

from mp7gen.errors import ModelError
from mp7gen.filesystem.paths import format_path
from mp7gen.recognition.registry import DEFAULT_IMAGE_MODEL

if TYPE_CHECKING:
    from mp7gen.recognition.embeddings.siglip import SiglipModel


def load_matching_model(name: str, weights_digest: str) -> SiglipModel:
    """Load the model `name`, and verify that its weights have `weights_digest`.

    `name` may come from an untrusted description, so only the default model is ever downloaded.
    """
    from mp7gen.recognition.model_files import require_recognition_libraries

    require_recognition_libraries()
    from mp7gen.recognition.embeddings.siglip import load_siglip_model

    try:
        model = load_siglip_model(name, download=name == DEFAULT_IMAGE_MODEL)
    except ModelError as error:
        hint = "the store's embeddings need this model, so give its directory with --pictures-model"
        raise ModelError(f"{error}; {hint}") from error
    if model.digest != weights_digest:
        raise ModelError(f"{format_path(name)}: the model's weights differ from those of the store's embeddings")
    return model
