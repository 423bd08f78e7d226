"""Validate the arguments of an OAI-PMH request, and encode and decode resumption tokens."""

import base64
import json
import re
from collections import Counter
from collections.abc import Mapping, Sequence
from contextlib import suppress
from datetime import UTC, datetime
from typing import Literal, NamedTuple, Self

from mp7gen.errors import Mp7genError
from mp7gen.oai.item_history import Item

type ErrorCode = Literal[
    "badArgument",
    "badResumptionToken",
    "badVerb",
    "cannotDisseminateFormat",
    "idDoesNotExist",
    "noMetadataFormats",
    "noRecordsMatch",
    "noSetHierarchy",
]

_LIST_ARGUMENT_NAMES = ("metadataPrefix",), ("from", "until", "set", "resumptionToken")
# The names of each verb's required and optional arguments. `resumptionToken` replaces all the others.
_ARGUMENT_NAMES_BY_VERB: dict[str, tuple[tuple[str, ...], tuple[str, ...]]] = {
    "Identify": ((), ()),
    "ListMetadataFormats": ((), ("identifier",)),
    "ListSets": ((), ("resumptionToken",)),
    "GetRecord": (("identifier", "metadataPrefix"), ()),
    "ListIdentifiers": _LIST_ARGUMENT_NAMES,
    "ListRecords": _LIST_ARGUMENT_NAMES,
}
_UNRESERVED_TEXT = r"[A-Za-z0-9_.!~*'()-]+"
_DATESTAMP_SYNTAX = r"[0-9]{4}-[0-9]{2}-[0-9]{2}(T([01][0-9]|2[0-3]):[0-9]{2}:[0-9]{2}Z)?", "YYYY-MM-DD[Thh:mm:ssZ]"
# The pattern of each argument, and its description. A response repeats the arguments, so they must fit its schema.
_SYNTAX_BY_ARGUMENT_NAME = {
    "metadataPrefix": (_UNRESERVED_TEXT, "a name without reserved characters"),
    "set": (rf"{_UNRESERVED_TEXT}(:{_UNRESERVED_TEXT})*", "a setSpec"),
    "from": _DATESTAMP_SYNTAX,
    "until": _DATESTAMP_SYNTAX,
}


class ProtocolError(Mp7genError):
    """An error condition of OAI-PMH, which is reported in a normal response."""

    def __init__(self, code: ErrorCode, message: str) -> None:
        super().__init__(message)
        self.code = code


def format_datestamp(seconds: int) -> str:
    return datetime.fromtimestamp(seconds, UTC).strftime("%Y-%m-%dT%H:%M:%SZ")


def _parse_datestamp(name: str, text: str) -> int:
    """Return the time of the argument `name`. Both bounds are inclusive, so a day in `until` means its last second."""
    time_suffix = "" if "T" in text else "T23:59:59Z" if name == "until" else "T00:00:00Z"
    try:
        return int(datetime.fromisoformat(text + time_suffix).timestamp())
    except ValueError:
        raise ProtocolError("badArgument", f"{name} must be an existing date and time, got {text!r}") from None


def parse_arguments(pairs: Sequence[tuple[str, str]]) -> dict[str, str]:
    """Return the arguments by name, including `verb`, or raise `badVerb` or `badArgument`."""
    name_counts, arguments = Counter(name for name, _ in pairs), dict(pairs)
    if name_counts["verb"] != 1 or arguments["verb"] not in _ARGUMENT_NAMES_BY_VERB:
        raise ProtocolError("badVerb", f"verb must be given once, as one of {', '.join(_ARGUMENT_NAMES_BY_VERB)}")
    verb = arguments["verb"]
    required_names, optional_names = _ARGUMENT_NAMES_BY_VERB[verb]
    for name, value in arguments.items():
        if name not in ("verb", *required_names, *optional_names):
            raise ProtocolError("badArgument", f"{verb} has no argument {name!r}")
        if name_counts[name] > 1:
            raise ProtocolError("badArgument", f"{name} must be given once, got it {name_counts[name]} times")
        pattern, expected_syntax = _SYNTAX_BY_ARGUMENT_NAME.get(name, ("(?s).+", "given a value"))
        if not re.fullmatch(pattern, value):
            raise ProtocolError("badArgument", f"{name} must be {expected_syntax}, got {value!r}")
    if "resumptionToken" in arguments:
        if len(arguments) > 2:
            raise ProtocolError("badArgument", "resumptionToken must be the only argument besides verb")
    elif missing_names := [name for name in required_names if name not in arguments]:
        raise ProtocolError("badArgument", f"{verb} requires {' and '.join(missing_names)}")
    return arguments


class ListQuery(NamedTuple):
    """A list request and the position in its result. A resumption token is this tuple, so the server keeps no state.

    Lists are sorted by identifier, and the position is an identifier, so a change to one item cannot displace another.
    """

    prefix: str
    set_spec: str | None
    from_time: int | None
    until_time: int | None
    next_identifier: str = ""  # The local identifier at which the response starts.
    cursor: int = 0  # The count of items in the earlier responses.

    @classmethod
    def from_arguments(cls, arguments: Mapping[str, str]) -> Self:
        """Return the query for the result of `parse_arguments`, or raise `badArgument` or `badResumptionToken`."""
        if "resumptionToken" in arguments:
            return cls._decode_token(arguments["resumptionToken"])
        times = {name: _parse_datestamp(name, arguments[name]) for name in ("from", "until") if name in arguments}
        if len(times) == 2 and len(arguments["from"]) != len(arguments["until"]):
            raise ProtocolError("badArgument", "from and until must have the same granularity")
        if len(times) == 2 and times["from"] > times["until"]:
            raise ProtocolError("badArgument", "from must not be later than until")
        return cls(arguments["metadataPrefix"], arguments.get("set"), times.get("from"), times.get("until"))

    @classmethod
    def _decode_token(cls, token: str) -> Self:
        with suppress(ValueError, RecursionError):
            match json.loads(base64.urlsafe_b64decode(token + "==")):
                case [str(), str() | None, int() | None, int() | None, str(), int(cursor)] as values:
                    query = cls(*values)
                    if type(cursor) is int and 0 < cursor < 2**53 and query.encode_token() == token:
                        return query
        raise ProtocolError("badResumptionToken", "resumptionToken was not issued by this repository")

    def encode_token(self) -> str:
        """Return a token of characters that need no escaping in a URL, since some harvesters do not escape it."""
        return base64.urlsafe_b64encode(json.dumps(self, separators=(",", ":")).encode()).decode().rstrip("=")

    def matches_item(self, item: Item) -> bool:
        return (
            (self.from_time is None or self.from_time <= item.datestamp)
            and (self.until_time is None or item.datestamp <= self.until_time)
            and (self.set_spec is None or self.set_spec in item.set_names)
        )
