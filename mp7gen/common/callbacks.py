"""The callback type through which long-running functions report progress."""

from collections.abc import Callable

# Arguments: the amount completed, and the total or None if it is unknown. Each function documents the unit.
ProgressCallback = Callable[[float, float | None], None]
