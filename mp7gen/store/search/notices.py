"""The warnings of a search, which have one wording for the command line and another for the search page."""

from typing import Self


class SearchNotice(str):
    """A warning that may name options and commands. `page_text` has neither, for users who have only a browser."""

    page_text: str

    def __new__(cls, message: str, page_text: str = "") -> Self:
        notice = super().__new__(cls, message)
        notice.page_text = page_text or message
        return notice


def format_excluded_videos(excluded_count: int, total_count: int, reason: str) -> str:
    """Return the `page_text` for videos that were not searched. `reason` must not depend on grammatical number."""
    return f"Videos {reason} are left out ({excluded_count:,} of {total_count:,})."
