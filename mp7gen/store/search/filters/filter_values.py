"""Parse and validate the values of search filters."""

import math
from collections.abc import Iterable, Mapping
from enum import StrEnum
from typing import Any

from mp7gen.errors import OptionError

Choices = str | Iterable[str]

_ALTERNATIVE_SPELLINGS = {"color-bars": "colour-bars", "microsegment": "micro-segment"}
_MAX_BOUND = 1e30  # Finite as a 32-bit float, which is the type of the catalog's values.


def split_values(values: int | Choices | Iterable[int]) -> list[str]:
    """Split `values` at commas into lower-case tokens, with hyphens for spaces and underscores."""
    raw_values = [values] if isinstance(values, str | int) else values
    tokens = [token for value in raw_values for token in str(value).split(",")]
    return [token.strip().lower().replace("_", "-").replace(" ", "-") for token in tokens]


def parse_enum_members[Member: StrEnum](
    values: Mapping[str, Any], name: str, enum_type: type[Member], groups: Mapping[str, list[Member]] | None = None
) -> list[Member]:
    """Return the members of `enum_type` that `values[name]` lists. `groups` adds names for several members at once."""
    members_by_token = {member.value: [member] for member in enum_type} | dict(groups or {})
    tokens = [_ALTERNATIVE_SPELLINGS.get(token, token) for token in split_values(values.get(name) or ())]
    for token in tokens:
        if token not in members_by_token:
            raise OptionError(f"{name} must be one of {', '.join(members_by_token)}, got {token!r}")
    return [member for token in tokens for member in members_by_token[token]]


def parse_bound(values: Mapping[str, Any], name: str) -> float | None:
    """Return the number `values[name]`, made finite, or None if it is not given. It must be at least 0."""
    bound: float | None = values.get(name)
    if bound is None:
        return None
    if math.isnan(bound) or bound < 0:
        raise OptionError(f"{name} must be at least 0, got {bound:g}")
    return min(bound, _MAX_BOUND)


def parse_range(values: Mapping[str, Any], minimum_name: str, maximum_name: str) -> tuple[float, float] | None:
    """Return the finite, inclusive (minimum, maximum) that two of `values` give, or None if neither is given."""
    minimum, maximum = parse_bound(values, minimum_name), parse_bound(values, maximum_name)
    if minimum is None and maximum is None:
        return None
    if minimum is not None and maximum is not None and minimum > maximum:
        raise OptionError(f"{minimum_name} must be at most {maximum_name} ({maximum:g}), got {minimum:g}")
    return minimum or 0, _MAX_BOUND if maximum is None else maximum
