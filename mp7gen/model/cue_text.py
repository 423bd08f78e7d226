"""Combine the texts of cues for display."""

import re
from collections.abc import Iterable

from mp7gen.model.tracks import Cue

# Chinese and Japanese. Thai and its neighbours have no spaces between words either, but have them between clauses.
CJK_CHARACTERS = "\u2e80-\u2fff\u3001-\u312f\u3190-\u9fff\uf900-\ufaff\uff00-\uffef\U00020000-\U0003ffff"
_CJK_PAIR_PATTERN = re.compile(f"[{CJK_CHARACTERS}]{{2}}")


def get_separator(first: str, second: str) -> str:
    """Return what stands between two consecutive texts: a space, except in Chinese and Japanese."""
    return "" if _CJK_PAIR_PATTERN.match(first[-1:] + second[:1]) else " "


def join_texts(texts: Iterable[str]) -> str:
    parts: list[str] = []
    for text in filter(None, texts):
        parts += [get_separator(parts[-1], text), text] if parts else [text]
    return "".join(parts)


def format_text_with_speaker(cue: Cue) -> str:
    return f"{cue.speaker}: {cue.text}" if cue.speaker else cue.text
