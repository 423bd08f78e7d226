"""Whisper's tokenizer and special tokens."""

import re
from typing import Any

import numpy as np
from tokenizers import Tokenizer

from mp7gen.recognition.model_files import ModelFiles

LANGUAGES_WITHOUT_SPACES = "ja", "zh", "yue", "th", "lo", "my", "km", "bo"
MIN_MULTILINGUAL_VOCABULARY_SIZE = 51865
_ANNOTATION_CHARACTERS = '"#()*+/:;<=>@[\\]^_`{|}~\u266a\u266b'  # They start annotations such as "[Music]".


class WhisperTokens:
    """Converts between text and tokens.

    The special tokens come from the tokenizer, because fine-tuned models often omit them from `generation_config`.
    """

    def __init__(self, model_files: ModelFiles, vocabulary_size: int, generation_config: dict[str, Any]) -> None:
        self._tokenizer = Tokenizer.from_file(str(model_files.directory / "tokenizer.json")).compile()
        ids = {token["content"]: token["id"] for token in model_files.read_json("tokenizer.json")["added_tokens"]}
        self.end, self.start = ids["<|endoftext|>"], ids["<|startoftranscript|>"]
        no_timestamps, self._transcribe = ids["<|notimestamps|>"], ids["<|transcribe|>"]
        # The name of the former differs between models, and older tokenizers omit the timestamps.
        self.no_speech, self.first_timestamp = no_timestamps - 1, no_timestamps + 1
        is_multilingual = vocabulary_size >= MIN_MULTILINGUAL_VOCABULARY_SIZE
        self.id_by_language = {
            tag[2:-2]: token for tag, token in ids.items() if is_multilingual and re.fullmatch(r"<\|[a-z]{2,3}\|>", tag)
        }
        suppressed = generation_config.get("suppress_tokens") or [
            self.encode_text(prefix + character)[0] for character in _ANNOTATION_CHARACTERS for prefix in ("", " ")
        ]
        self.suppressed = np.array([token for token in suppressed if token < self.end], int)

    def build_prompt(self, language: str) -> list[int]:
        task = [self.id_by_language[language], self._transcribe] if self.id_by_language else []
        return [self.start, *task]

    def encode_text(self, text: str) -> list[int]:
        """Return the tokens of `text`, without special tokens."""
        return [token for token in self._tokenizer.encode(text).ids if token < self.end]

    def decode_tokens(self, tokens: list[int]) -> str:
        return str(self._tokenizer.decode(tokens))

    def find_word_boundaries(self, tokens: list[int], language: str) -> list[int]:
        """Return the index of each word's first token, followed by `len(tokens)`."""
        boundaries = [0]
        for index in range(1, len(tokens)):
            # A token may hold only part of a UTF-8 character.
            ends_on_character = not self.decode_tokens(tokens[boundaries[-1] : index]).endswith("\ufffd")
            if self.decode_tokens(tokens[index : index + 1]).startswith(" ") or (
                ends_on_character and language in LANGUAGES_WITHOUT_SPACES
            ):
                boundaries.append(index)
        return [*boundaries, len(tokens)]
