"""Favour given names and terms during decoding, by adding a bonus to the score of their tokens.

Unlike a prompt, which Whisper may copy into the transcript, the bonus is bounded. It decides between spellings that
sound alike, and cannot outweigh audio that says something else.
"""

from collections.abc import Callable, Iterable
from dataclasses import dataclass, field

# In nats. The bonus for a partial term is withdrawn if the term is not completed.
FIRST_TOKEN_BONUS, MAX_TERM_BONUS = 3.0, 6.0
FREQUENT_TOKEN_COUNT = 3000  # Tokens are numbered by frequency. Words such as "the" and "von" need no bonus.


@dataclass(eq=False)
class TermNode:
    """A node of the trie of the terms' tokens."""

    bonus: float = 0.0  # the total for the tokens from the root to this node
    is_complete: bool = False
    children: dict[int, TermNode] = field(default_factory=dict)


def build_term_trie(terms: Iterable[str], encode_text: Callable[[str], list[int]]) -> TermNode:
    """Return the root of a trie of the words of `terms`."""
    root = TermNode()
    for word in {word for term in terms for word in term.split()}:
        lowercase_tokens = encode_text(f" {word.lower()}")
        if len(lowercase_tokens) == 1 and lowercase_tokens[0] < FREQUENT_TOKEN_COUNT:
            continue
        # Chinese, Japanese and Thai have no space before a word.
        for text in (f" {word}", word) if word[0] >= "\u0e00" else (f" {word}",):
            node = root
            for token in encode_text(text):
                node = node.children.setdefault(token, TermNode(FIRST_TOKEN_BONUS if node is root else MAX_TERM_BONUS))
            node.is_complete = node is not root
    return root


def advance_term(root: TermNode, node: TermNode, token: int) -> tuple[TermNode, float]:
    """Return the node that follows `node` after `token`, and the change in the hypothesis's score."""
    if child := node.children.get(token):
        return child, child.bonus - node.bonus
    child = root.children.get(token, root)
    return child, child.bonus - (0.0 if node.is_complete else node.bonus)
