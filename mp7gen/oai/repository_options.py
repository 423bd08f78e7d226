"""The options of an OAI-PMH repository, with defaults that reveal nothing about the store or its host."""

import re
from collections.abc import Iterable
from dataclasses import dataclass
from typing import Self

from mp7gen.errors import OptionError
from mp7gen.fields import MULTI_VALUED_FIELDS, ROLES, SINGLE_VALUED_FIELDS, normalize_heading, resolve_field_name
from mp7gen.model import Metadata
from mp7gen.publication import PublicationPolicy, publish_metadata

# The syntax of `repositoryIdentifier` in the oai-identifier scheme, and of `adminEmail` in the protocol's schema.
_NAMESPACE_PATTERN = re.compile(r"[a-zA-Z][a-zA-Z0-9-]*(\.[a-zA-Z][a-zA-Z0-9-]*)+")
_EMAIL_PATTERN = re.compile(r"[^\s@]+@[^\s@.]+(\.[^\s@.]+)+")
_MAX_NAMESPACE_LENGTH = 200  # The namespace is also a file name.


@dataclass(frozen=True, kw_only=True)
class RepositoryOptions:
    name: str = "Archive"
    admin_email: str = "nobody@mp7gen.invalid"  # `.invalid` is reserved, so it is nobody's domain.
    namespace: str = "mp7gen.invalid"
    set_field: str = "genre"  # As `resolve_field_name` returns it.
    policy: PublicationPolicy = PublicationPolicy()  # noqa: RUF009 - frozen

    @property
    def record_settings(self) -> bytes:
        """A serialization of the options that affect the records and their sets."""
        return ascii((self.set_field, sorted(self.policy.field_names))).encode()

    @classmethod
    def from_options(
        cls,
        *,
        oai_name: str | None = None,
        oai_email: str | None = None,
        oai_namespace: str | None = None,
        oai_set_field: str | None = None,
        publish_field: str | Iterable[str] = (),
    ) -> Self:
        """Return the parsed options of `serve`, or raise `OptionError`."""
        policy = PublicationPolicy.from_options(publish_field)
        if oai_name is not None and not oai_name.strip():
            raise OptionError("oai_name must not be empty")
        if oai_email is not None and not _EMAIL_PATTERN.fullmatch(oai_email):
            raise OptionError(f"oai_email must be an address such as archive@example.org, got {oai_email!r}")
        if oai_namespace is not None and not (
            len(oai_namespace) <= _MAX_NAMESPACE_LENGTH and _NAMESPACE_PATTERN.fullmatch(oai_namespace)
        ):
            raise OptionError(f"oai_namespace must be a domain name such as films.example.org, got {oai_namespace!r}")
        if oai_set_field is not None and not _is_published_field(oai_set_field, policy):
            raise OptionError(
                f"oai_set_field {oai_set_field!r} is a private column, and sets would publish its values; "
                "name it with --publish-field too"
            )
        return cls(
            name=oai_name or cls.name,
            admin_email=oai_email or cls.admin_email,
            namespace=(oai_namespace or cls.namespace).lower(),
            set_field=resolve_field_name(oai_set_field or cls.set_field),
            policy=policy,
        )


def _is_published_field(heading: str, policy: PublicationPolicy) -> bool:
    if resolve_field_name(heading) in (*SINGLE_VALUED_FIELDS, *MULTI_VALUED_FIELDS, *ROLES):
        return True
    return bool(publish_metadata(Metadata(fields=((normalize_heading(heading), "value"),)), policy).fields)
