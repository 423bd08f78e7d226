"""Run the encoder and the decoder of a Whisper model with ONNX Runtime."""

from functools import lru_cache, partial
from itertools import product
from typing import Any, NamedTuple

import numpy as np

from mp7gen.common.arrays import Floats, Integers
from mp7gen.errors import ModelError
from mp7gen.filesystem.paths import format_path
from mp7gen.recognition.model_files import get_converted_model_directory, resolve_model_files, translate_model_errors
from mp7gen.recognition.speech.mel_spectrogram import SAMPLE_RATE, compute_log_mel
from mp7gen.recognition.speech.token_merging import AudioTokens, compute_token_fraction, merge_similar_tokens

REQUIRED_FILE_PATTERNS = "config.json", "generation_config.json", "tokenizer.json", "model*.safetensors"
STEP_SAMPLES = 320  # The encoder has one token per 20 ms before merging.
STEP_SECONDS = STEP_SAMPLES / SAMPLE_RATE


class EncodedAudio(NamedTuple):
    """The encoder's output for one window."""

    decoder_inputs: dict[str, Any]  # the keys and values of each decoder layer, by input name
    step_counts: Integers  # the number of steps that each audio token represents
    audio_step_count: int  # before the padding

    @property
    def attention_bias(self) -> Floats:
        """The cross-attention bias with which a merged token weighs as much as its steps would. Shape (1, tokens)."""
        return np.log(self.step_counts[None], dtype=np.float32)


class DecoderOutput(NamedTuple):
    """The decoder's output at the last position of each sequence of a batch."""

    log_probabilities: Floats  # (batch, vocabulary)
    alignment_weights: Floats  # (batch, alignment head, audio token)
    caches: list[Floats]  # self-attention keys and values, each (batch, head, position, head width)


class WhisperModel:
    """A Whisper model, converted to ONNX on first use."""

    def __init__(self, name: str, thread_count: int | None) -> None:
        model_files = resolve_model_files(name, REQUIRED_FILE_PATTERNS)
        with translate_model_errors(name):
            from mp7gen.recognition import gpu_providers, onnx_session
            from mp7gen.recognition.speech.whisper_graph import HEAD_WIDTH, convert_whisper_model
            from mp7gen.recognition.speech.whisper_tokens import WhisperTokens

            config = model_files.read_json("config.json")
            if config.get("model_type") != "whisper":
                raise ModelError(f"{format_path(name)}: not a Whisper model")
            generation_config = model_files.read_json("generation_config.json")
            self.tokens = WhisperTokens(model_files, config["vocab_size"], generation_config)
            layer_count, head_count = config["decoder_layers"], config["decoder_attention_heads"]
            # A distilled model may list the heads of its deeper teacher.
            alignment_heads = [head for head in generation_config.get("alignment_heads") or () if head[0] < layer_count]
            alignment_heads = alignment_heads or [
                list(head) for head in product(range(layer_count // 2, layer_count), range(head_count))
            ]
            is_quantised = not gpu_providers.list_gpu_providers()
            directory = get_converted_model_directory(
                model_files,
                "whisper-int8-3" if is_quantised else "whisper-float-3",
                partial(convert_whisper_model, model_files, alignment_heads, is_quantised),
            )
            layer_names = [f"encoder-{index}" for index in range(config["encoder_layers"])]
            self._convolutions, *self._encoder_layers, self._projections, self._decoder = (
                onnx_session.create_session(directory / f"{graph_name}.onnx", thread_count, shares_arena=True)
                for graph_name in ("convolutions", *layer_names, "projections", "decoder")
            )
            self._token_embeddings = np.load(directory / "embed_tokens.npy", mmap_mode="r")
            self._position_embeddings = np.load(directory / "embed_positions.npy").astype(np.float32)
            self.name, self.digest = name, (directory / "digest").read_text()
            self._band_count, self._cache_count = config["num_mel_bins"], 2 * layer_count
        self._empty_cache_shape = head_count, 0, HEAD_WIDTH
        self._copy_to_device = onnx_session.copy_to_device
        self.languages = list(self.tokens.id_by_language or ["en"])

    def check_language(self, language: str) -> None:
        if language not in self.languages:
            valid_values = ", ".join(sorted(self.languages))
            raise ModelError(f"{format_path(self.name)} has no language {language!r}; valid values: {valid_values}")

    def encode_audio(self, samples: Floats) -> EncodedAudio:
        """Encode up to 30 seconds of audio."""
        (states,) = self._convolutions.run(None, {"input": compute_log_mel(samples, self._band_count)})
        step_count = len(samples) // STEP_SAMPLES
        window_step_count = states.shape[1]
        tokens = AudioTokens(states[0], np.ones(window_step_count, np.int64))
        for layer_index, layer in enumerate(self._encoder_layers):
            fraction = compute_token_fraction(layer_index, len(self._encoder_layers), step_count / window_step_count)
            tokens = merge_similar_tokens(tokens, round(fraction * window_step_count))
            (states,) = layer.run(None, {"input": tokens.states[None]})
            tokens = tokens._replace(states=states[0])
        projections = self._projections.run(None, {"input": tokens.states[None]})
        decoder_inputs = {f"audio{index}": self._copy_to_device(array) for index, array in enumerate(projections)}
        return EncodedAudio(decoder_inputs, tokens.step_counts, step_count)

    def run_decoder(
        self, audio: EncodedAudio, audio_bias: Floats, tokens: Integers, caches: list[Floats] | None = None
    ) -> DecoderOutput:
        """Decode `tokens`, shape (batch, length), after the positions in `caches`.

        `audio_bias` is added to the cross-attention scores. It has one row, or one per element of `tokens`.
        """
        batch_size, length = tokens.shape
        caches = caches or [np.zeros((batch_size, *self._empty_cache_shape), np.float32)] * self._cache_count
        offset = caches[0].shape[2]
        inputs = {
            "input": self._token_embeddings[tokens] + self._position_embeddings[offset : offset + length],
            "causal_mask": np.triu(np.full((length, offset + length), -np.inf, np.float32), offset + 1),
            "audio_bias": audio_bias,
            **{f"cache{index}": cache for index, cache in enumerate(caches)},
            **audio.decoder_inputs,
        }
        logits, weights, *caches = self._decoder.run(None, inputs)
        logits -= logits.max(axis=1, keepdims=True)
        logits -= np.log(np.exp(logits).sum(axis=1, keepdims=True))
        return DecoderOutput(logits, weights[:, length - 1 :: length].swapaxes(0, 1), caches)


@lru_cache(maxsize=1)
def load_whisper_model(name: str, thread_count: int | None = None) -> WhisperModel:
    """Return the Whisper model `name`. It stays in memory for the next video."""
    return WhisperModel(name, thread_count)
