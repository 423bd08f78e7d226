"""Exception classes. Every message is one line that names the file and the cause."""


class Mp7genError(Exception):
    """Base class of all mp7gen exceptions."""


class FileAccessError(Mp7genError, OSError):
    """A file or directory cannot be read or written."""


class MissingFileError(FileAccessError, FileNotFoundError):
    """A file or directory does not exist."""


class VideoError(Mp7genError, ValueError):
    """A file cannot be decoded as a video."""


class NotAVideoError(VideoError):
    """A file lacks the expected video or audio. For example, it is empty, text, a still image or a playlist."""


class DescriptionError(Mp7genError, ValueError):
    """A document cannot be read or written as a description."""


class UnreadVideosWarning(UserWarning):
    """A document describes several videos, and only one of them was read."""


class StoreError(Mp7genError, RuntimeError):
    """A store cannot be opened, locked or updated."""


class ModelError(Mp7genError, RuntimeError):
    """A recognition model cannot be downloaded, loaded or run."""


class OptionError(Mp7genError, ValueError):
    """An option has an invalid value."""


class LimitError(Mp7genError, ValueError):
    """An input exceeds a documented limit on size or nesting depth."""
