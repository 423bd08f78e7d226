"""Run a SigLIP model, which embeds images and text as unit vectors that are close if the text describes the image."""

import hashlib
import json
import math
from collections.abc import Callable, Sequence
from functools import cached_property, lru_cache
from pathlib import Path
from threading import Lock
from typing import Any

import cv2
import numpy as np

from mp7gen.common.arrays import Floats
from mp7gen.common.frames import Bytes
from mp7gen.descriptors.frame_embeddings import normalise_rows
from mp7gen.errors import ModelError
from mp7gen.filesystem.paths import format_path
from mp7gen.recognition.model_files import (
    ModelFiles,
    get_converted_model_directory,
    resolve_model_files,
    translate_model_errors,
)

_MAX_CACHED_SENTENCES = 1024
REQUIRED_FILE_PATTERNS = "config.json", "tokenizer.json", "tokenizer_config.json", "model*.safetensors"
# Values for the keys that a model's config.json omits.
CONFIG_DEFAULTS = {
    "hidden_size": 768,
    "num_hidden_layers": 12,
    "num_attention_heads": 12,
    "layer_norm_eps": 1e-6,
    "image_size": 224,
    "patch_size": 16,
    "max_position_embeddings": 64,
}
MAX_BAR_LEVEL = 24  # the highest 8-bit green value that counts as part of a black bar


def crop_black_bars(rgb: Bytes) -> Bytes:
    """Crop black bars equally from opposite sides of `rgb`, by at most a quarter of its size on each side."""
    is_bright: Any = rgb[..., 1] > MAX_BAR_LEVEL
    bar_height, bar_width = (
        min(int(profile.argmax()), int(profile[::-1].argmax()), len(profile) // 4)
        for profile in (is_bright.any(axis=1), is_bright.any(axis=0))
    )
    return rgb[bar_height : len(rgb) - bar_height, bar_width : rgb.shape[1] - bar_width]


class SiglipModel:
    """A thread-safe SigLIP model. The image and text encoders are each loaded on first use."""

    def __init__(self, model_files: ModelFiles, thread_count: int | None) -> None:
        self._model_files, self._thread_count = model_files, thread_count
        name = self.name = model_files.name
        with translate_model_errors(name):
            config = self._model_files.read_json("config.json")
            if config.get("model_type") != "siglip":
                raise ModelError(f"{format_path(name)}: not a fixed-resolution SigLIP model")
            self._vision_config, self._text_config = (
                CONFIG_DEFAULTS | config.get(f"{modality}_config", {}) for modality in ("vision", "text")
            )
            directory = get_converted_model_directory(self._model_files, "siglip-facts-1", self._write_metadata)
            self.digest, self._logit_scale, self._logit_bias = json.loads((directory / "facts.json").read_text())
        self.image_size = int(self._vision_config["image_size"])
        # A search page embeds its sentence again for each change of a filter, and this is most of that search's time.
        self.embed_text = lru_cache(_MAX_CACHED_SENTENCES)(self._embed_uncached_text)

    def _write_metadata(self, directory: Path) -> None:
        """Cache the weights' digest, logit scale and logit bias, so that later loads need not read the weights."""
        scale, bias = (self._model_files.make_tensor_reader()(f"logit_{name}").item() for name in ("scale", "bias"))
        (directory / "facts.json").write_text(json.dumps([self._model_files.compute_digest(), math.exp(scale), bias]))

    def compute_logits(self, cosines: Floats) -> Floats:
        """Convert image-text cosine similarities to the log odds of a match, with the learned scale and bias."""
        return np.asarray(cosines * self._logit_scale + self._logit_bias, np.float32)

    def load_text_embeddings(self, sentences: Sequence[str], precomputed_path: Path) -> Floats:
        """Return the embeddings of a fixed list of `sentences`, shape (n, width).

        Computing them takes about a minute, so they are cached on disk. `precomputed_path` has those of the default
        model.
        """
        cache_key = self.compute_cache_key(sentences)
        with np.load(precomputed_path) as file:
            if cache_key in file:
                return normalise_rows(file[cache_key])

        def write_embeddings(directory: Path) -> None:
            np.save(directory / "vectors.npy", list(map(self.embed_text, sentences)))

        directory = get_converted_model_directory(self._model_files, f"sentences-{cache_key}", write_embeddings)
        return normalise_rows(np.load(directory / "vectors.npy"))

    def compute_cache_key(self, sentences: Sequence[str]) -> str:
        return hashlib.sha256(json.dumps([self.digest, *sentences]).encode()).hexdigest()[:16]

    def _load_encoder(self, modality: str, config: dict[str, Any]) -> tuple[Path, Any]:
        """Return the cache directory and ONNX session of the "picture" or "text" encoder. Convert it if needed."""
        from mp7gen.recognition import gpu_providers, onnx_session

        is_quantised = not gpu_providers.list_gpu_providers()

        def convert_weights(directory: Path) -> None:
            import onnx

            from mp7gen.recognition.embeddings import siglip_graph

            read_tensor = self._model_files.make_tensor_reader()
            build_encoder = siglip_graph.build_text_encoder if modality == "text" else siglip_graph.build_image_encoder
            onnx_model = build_encoder(read_tensor, config, is_quantised=is_quantised)
            onnx.save(onnx_model, directory / "tower.onnx", save_as_external_data=True, location="tower.data")
            if modality == "text":
                token_embeddings = read_tensor("text_model.embeddings.token_embedding.weight")
                np.save(directory / "tokens.npy", token_embeddings.astype(np.float16))

        with translate_model_errors(self.name):
            directory = get_converted_model_directory(
                self._model_files, f"siglip-{modality}-{'int8' if is_quantised else 'float'}-1", convert_weights
            )
            return directory, onnx_session.create_session(directory / "tower.onnx", self._thread_count)

    @cached_property
    def _image_encoder(self) -> Any:
        return self._load_encoder("picture", self._vision_config)[1]

    @cached_property
    def _text_encoder(self) -> tuple[Any, Callable[[str], Floats]]:
        """The ONNX session, and a function that converts a sentence to the session's input."""
        from tokenizers import Tokenizer

        directory, session = self._load_encoder("text", self._text_config)
        with translate_model_errors(self.name):
            tokenizer = Tokenizer.from_file(str(self._model_files.directory / "tokenizer.json")).compile()
            pad_token = self._model_files.read_json("tokenizer_config.json")["pad_token"]
            pad_token = pad_token if isinstance(pad_token, str) else pad_token["content"]
            pad_token_id = tokenizer.encode(pad_token, add_special_tokens=False, padding=None).ids[-1]
            token_embeddings = np.load(directory / "tokens.npy", mmap_mode="r")
            max_token_count = self._text_config["max_position_embeddings"]

        def embed_tokens(sentence: str) -> Floats:
            token_ids = list(tokenizer.encode(sentence.lower(), padding=None).ids)
            if len(token_ids) > max_token_count:
                raise ModelError(
                    f"the sentence is too long: the model accepts {max_token_count} tokens, got {len(token_ids)}"
                )
            padded_ids = token_ids + [pad_token_id] * (max_token_count - len(token_ids))
            return np.asarray(token_embeddings[padded_ids][None], np.float32)

        return session, embed_tokens

    def load_image_encoder(self) -> None:
        _ = self._image_encoder

    def preprocess_image(self, rgb: Bytes) -> Bytes:
        """Crop black bars from `rgb`, and resize it to the model's square input regardless of its aspect ratio."""
        rgb = crop_black_bars(rgb)
        interpolation = cv2.INTER_AREA if min(rgb.shape[:2]) >= self.image_size else cv2.INTER_CUBIC
        return np.asarray(cv2.resize(rgb, (self.image_size, self.image_size), interpolation=interpolation), np.uint8)

    def embed_image(self, image: Bytes) -> Floats:
        """Return the unit-length embedding of `image`, which must come from `preprocess_image`."""
        patch_size = self._vision_config["patch_size"]
        patches_per_side = self.image_size // patch_size
        cropped_side = patches_per_side * patch_size
        grid_shape = patches_per_side, patch_size, patches_per_side, patch_size, 3
        patch_grid = image[:cropped_side, :cropped_side].reshape(grid_shape).swapaxes(1, 2)
        patches = patch_grid.reshape(1, patches_per_side**2, -1).astype(np.float32)
        return _run_encoder(self._image_encoder, patches / 127.5 - 1)

    def _embed_uncached_text(self, sentence: str) -> Floats:
        """Return the unit-length embedding of `sentence`. It is read-only, because `embed_text` caches it."""
        session, embed_tokens = self._text_encoder
        embedding = _run_encoder(session, embed_tokens(sentence))
        embedding.flags.writeable = False
        return embedding


def _run_encoder(session: Any, tokens: Any) -> Floats:
    embedding: Floats = session.run(None, {"input": tokens})[0].ravel()
    return embedding / np.linalg.norm(embedding)


_load_cached_model, _load_lock = lru_cache(maxsize=2)(SiglipModel), Lock()


def load_siglip_model(name: str, thread_count: int | None = None, *, download: bool = True) -> SiglipModel:
    """Return the SigLIP model `name`. It stays in memory for the next video or search."""
    with _load_lock:
        return _load_cached_model(resolve_model_files(name, REQUIRED_FILE_PATTERNS, download=download), thread_count)
