"""Tests of text decoding."""

import pytest

from mp7gen.filesystem.paths import decode_text


@pytest.mark.parametrize("byte_order_mark", ["", "\ufeff"], ids=["without-bom", "with-bom"])
@pytest.mark.parametrize("encoding", ["utf-8", "utf-16-le", "utf-16-be", "utf-32-le", "utf-32-be"])
def test_unicode_encodings_are_detected(encoding, byte_order_mark):
    text = "file,title\na.mp4,Łódź"
    assert decode_text((byte_order_mark + text).encode(encoding)) == text


def test_a_legacy_code_page_is_not_guessed():
    data = "Café".encode("cp1252")
    with pytest.raises(UnicodeDecodeError):
        decode_text(data)
    assert decode_text(data, "cp1252") == "Café"
