"""The public view of a store, which has a catalog and indexes of its own."""

import os
from pathlib import Path
from typing import Any

from mp7gen.filesystem.paths import StrPath, translate_os_errors
from mp7gen.publication import PublicationPolicy
from mp7gen.store import store_paths


class PublishedStore(Path):
    """The path of a store, for which `Catalog` reads only what `publish_description` returns under `policy`.

    Pass it to any function that takes a store. Restricted videos and private fields never enter its catalog, so they
    cannot affect a search, a match or a count. The catalog keeps the paths of videos and models, in order to open them.
    It is a `Path` so that code which passes `catalog.store` on, even to a worker process, keeps the view.
    """

    def __init__(self, store: StrPath, policy: PublicationPolicy) -> None:
        super().__init__(store)
        self.policy = policy

    def with_segments(self, *segments: StrPath) -> Any:
        """Make every derived path, such as `store / name`, a plain `Path`."""
        return Path(*segments)

    def __reduce__(self) -> tuple[type[PublishedStore], tuple[str, PublicationPolicy]]:
        return PublishedStore, (os.fspath(self), self.policy)

    def create_cache_directory(self) -> Path:
        """Create and return the per-user directory for the catalog of this store and policy."""
        policy_key = repr((sorted(self.policy.field_names), self.policy.includes_restricted))
        policy_digest = store_paths.compute_digest(policy_key.encode()).hex()[:16]
        # Use a sibling of the private catalog's directory, which is emptied when that catalog is rebuilt.
        private_directory = store_paths.get_user_cache_directory(self)
        cache_directory = private_directory.with_name(f"{private_directory.name}-published-{policy_digest}")
        with translate_os_errors(cache_directory):
            cache_directory.mkdir(mode=0o700, parents=True, exist_ok=True)
        return cache_directory
