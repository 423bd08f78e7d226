"""Reuse the result of a pure function while its arguments stay equal."""

from collections.abc import Callable, Hashable, Iterable
from typing import Any


class ResultCache:
    """Holds the last result of each function. Callers must not modify the arguments or the results.

    Arguments are compared, not hashed. Comparing two sequences is fast if they share their items, as the descriptions
    before and after an edit do.
    """

    def __init__(self) -> None:
        self._last_call_by_key: dict[Hashable, tuple[object, Any]] = {}
        self._last_results_by_function: dict[Hashable, dict[int, tuple[object, Any]]] = {}

    def call_function[*Arguments, Result](
        self, function: Callable[[*Arguments], Result], *arguments: *Arguments, key: Hashable = None
    ) -> Result:
        """Return `function(*arguments)`. Each `key` has its own last result."""
        last_call = self._last_call_by_key.get((function, key))
        result: Result = last_call[1] if last_call and last_call[0] == arguments else function(*arguments)
        self._last_call_by_key[function, key] = arguments, result
        return result

    def map_function[Item, Result](self, function: Callable[[Item], Result], items: Iterable[Item]) -> list[Result]:
        """Return `function(item)` for each of `items`, reusing the results for the same objects in the last call."""
        last_results = self._last_results_by_function.get(function, {})
        # Each pair keeps its item alive, which prevents the reuse of its `id()`.
        pairs = [last_results.get(id(item)) or (item, function(item)) for item in items]
        self._last_results_by_function[function] = {id(pair[0]): pair for pair in pairs}
        return [result for _, result in pairs]
