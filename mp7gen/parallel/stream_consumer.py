"""Stream items to a function in a child process, where it does not compete with this process for the GIL."""

import gc
import logging
import traceback
from collections.abc import Callable, Iterable, Iterator
from importlib import import_module
from typing import Any

from mp7gen.parallel.child_process import ChildProcess, ParentConnection

Listener = Callable[..., None]


class ProcessDiedError(Exception):
    """The child process died. The message is its signal or exit status."""


class ConsumerProcess(ChildProcess):
    """A child process that runs one function on a stream of items.

    It starts on construction, so that its imports overlap with the caller's next work.
    """

    def __init__(self, module_name: str) -> None:
        """Start the process and import `module_name`, the module of the function that it will run."""
        super().__init__(_run_consumer)
        self.send_message(module_name)

    def call_function[Item, Result](
        self,
        function: Callable[[Iterator[Item], Listener], Result],
        items: Iterable[Item],
        listener: Listener,
        display_path: str,
    ) -> Result:
        """Return `function(items, listener)`, run in the child process. Call this method only once.

        `function` must consume all items. `items` is iterated no faster than the child consumes it. That iteration and
        `listener` run on the calling thread. The child's log records are tagged with `display_path`.
        """
        try:
            self.send_message(function)
            for item in items:
                self.send_message([item])
                self.log.flush_records(display_path)
                while not self.messages.empty():
                    listener(*self._receive_message())
            self.send_message([])
            while isinstance(message := self._receive_message(), tuple):
                listener(*message)
        finally:
            self.log.flush_records(display_path)
        result: Result = message[0]
        return result

    def _receive_message(self) -> Any:
        """Return the next message: a tuple of the listener's arguments, or a one-element list with the result."""
        if (message := self.messages.get()) is None:
            cause = self.stop_process()
            self.log.wait_for_output()
            self.log.add_message(logging.ERROR, f"the process died ({cause})")
            raise ProcessDiedError(cause)
        if not isinstance(message, tuple):
            self.log.wait_for_output()
        if isinstance(message, Exception):
            raise message
        return message


def _run_consumer() -> None:
    """Receive a module name, a function and its items from the parent, and send back the result or the exception."""
    gc.set_threshold(100_000)  # Imports and results allocate many objects but hardly any reference cycles.
    parent = ParentConnection()
    try:
        import_module(parent.receive_message())
        function = parent.receive_message()
        items = (item for (item,) in iter(parent.receive_message, []))
        parent.send_result([function(items, lambda *arguments: parent.send_message(arguments))])
    except Exception as error:
        error.add_note(traceback.format_exc())
        parent.send_result(error)
