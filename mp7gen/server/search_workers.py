"""Run the searches of a large store, their facet counts and the checks of its files in worker processes.

In the server process, each of their SQL queries and system calls would release the GIL, and then wait for any thread
that is rendering a page or applying an edit.
"""

from collections.abc import Callable
from contextlib import suppress
from functools import partial, wraps
from pathlib import Path
from threading import Semaphore, Thread
from typing import TYPE_CHECKING, Any, cast

from mp7gen.errors import Mp7genError
from mp7gen.parallel.threads import count_usable_cores
from mp7gen.store import store_paths
from mp7gen.store.catalog import run_with_catalog
from mp7gen.store.search import Hits, search
from mp7gen.store.search.facets import Facets, count_facets
from mp7gen.store.search.filters.filter_set import FilterSet
from mp7gen.store.shared_checks import FileListing, share_store_checks

if TYPE_CHECKING:  # Each worker imports this module, and needs none of the server's libraries.
    from mp7gen.server.state import ServerState

MAX_SEARCH_WORKERS = 4  # The server process renders the hits, and cannot keep more of them busy.

_SEARCH_WORKER_COUNT = min(count_usable_cores(), MAX_SEARCH_WORKERS)
_WORKER_SEMAPHORE = Semaphore(_SEARCH_WORKER_COUNT)


def _list_files(store: Path) -> FileListing:
    return list(store_paths.iter_description_files(store))


def search_in_worker(server_state: ServerState, search_options: dict[str, Any]) -> Hits:
    """Return `search` of the store with the keywords `search_options`."""
    with _WORKER_SEMAPHORE:
        return server_state.job_runner.run_function(partial(search, **search_options), server_state.store)


def count_facets_in_worker(
    server_state: ServerState, filter_set: FilterSet, description_ids: set[int] | None
) -> Facets:
    """Return `count_facets` of the store. The caller runs one count at a time."""
    callback = partial(count_facets, filter_set=filter_set, description_ids=description_ids)
    return server_state.job_runner.run_function(partial(run_with_catalog, callback=callback), server_state.store)


def preload_search_workers(server_state: ServerState) -> None:
    """Start the workers in the background if the store needs them. Errors are left for the first search to report."""

    def run_first_search() -> None:
        with suppress(Mp7genError, OSError, RuntimeError):
            server_state.job_runner.run_function(partial(search, limit=1), server_state.store)

    if server_state.is_large_store:
        for _ in range(_SEARCH_WORKER_COUNT + 2):  # A check and a count of facets may run beside the searches.
            Thread(target=run_first_search, daemon=True).start()


def share_request_checks[**Parameters, Result](route: Callable[Parameters, Result]) -> Callable[Parameters, Result]:
    """Decorate a `route` that writes nothing, and has the parameter `server_state`, with `share_store_checks`."""

    @wraps(route)
    def run_route(*arguments: Parameters.args, **keywords: Parameters.kwargs) -> Result:
        server_state = cast("ServerState", keywords["server_state"])
        list_files = partial(server_state.job_runner.run_function, _list_files)
        with share_store_checks(list_files if server_state.is_large_store else None):
            return route(*arguments, **keywords)

    return run_route
