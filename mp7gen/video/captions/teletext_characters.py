"""Teletext's character sets and error-correcting codes, from ETSI EN 300 706."""

# ruff: noqa: RUF001

import unicodedata
from functools import cache

_NATIONAL_CODES = b"#$@[\\]^_`{|}~"
_ENGLISH, _GERMAN, _SWEDISH = "£$@←½→↑#—¼‖¾÷", "#$§ÄÖÜ^_°äöüß", "#¤ÉÄÖÅÜ_éäöåü"
_ITALIAN, _FRENCH, _SPANISH = "£$é°ç→↑#ùàòèì", "éïàëêùî#èâôûç", "ç$¡áéíóú¿üñèà"
_CZECH, _POLISH, _TURKISH = "#ůčťžýířéáěúš", "#ńąŻŚŁćóężśłź", "₺ğİŞÖÇÜĞışöçü"
_CROATIAN, _ROMANIAN = "#ËČĆŽĐŠëčćžđš", "#¤ȚÂȘĂÎıțâșăî"
_ESTONIAN, _LATVIAN = "#õŠÄÖŽÜÕšäöžü", "#$ŠėęŽčūšąųžį"
# A designation code has a region in its upper four bits, and a national option in its lower three.
_LATIN_SUBSETS = {
    **dict(enumerate((_ENGLISH, _GERMAN, _SWEDISH, _ITALIAN, _FRENCH, _SPANISH, _CZECH))),
    **{8: _POLISH, 22: _TURKISH, 29: _CROATIAN, 31: _ROMANIAN, 34: _ESTONIAN, 35: _LATVIAN, 54: _TURKISH},
}
SERBIAN, RUSSIAN, UKRAINIAN, GREEK, HEBREW = 32, 36, 37, 55, 85
ARABIC_DESIGNATIONS = 71, 87
_UPPERCASE_CYRILLIC = {  # Codes 0x40 to 0x5F. The lowercase letters follow, and the last of them is at 0x26.
    SERBIAN: "ЧАБЦДЕФГХИЈКЛМНОПЌРСТУВЃЉЊЗЋЖЂШЏ",
    RUSSIAN: "ЮАБЦДЕФГХИЙКЛМНОПЯРСТУЖВЬЪЗШЭЩЧЫ",
    UKRAINIAN: "ЮАБЦДЕФГХИЙКЛМНОПЯРСТУЖВЬІЗШЄЩЧЇ",
}
# The region that a receiver sold for this language assumes if the broadcaster designates none.
REGION_BY_LANGUAGE = {
    "pl": 8,
    "tr": 16,
    **dict.fromkeys(("bs", "hr", "ro", "sl"), 24),
    **dict.fromkeys(("bg", "et", "lt", "lv", "mk", "ru", "sr", "uk"), 32),
    "el": 48,
    "ar": 64,
    "he": 80,
}
_LATIN_SUPPLEMENT = " ¡¢£$¥#§¤‘“«←↑→↓°±²³×µ¶·÷’”»¼½¾¿ `´ˆ˜¯˘˙¨.˚¸_˝˛ˇ—¹®©™♪€‰α   ⅛⅜⅝⅞ΩÆĐªĦ ĲĿŁØŒºÞŦŊŉĸæđðħıĳŀłøœßþŧŋ■"
_CYRILLIC_SUPPLEMENT = f"{_LATIN_SUPPLEMENT[:57]}Łłß⅛⅜⅝⅞DEFGIJKLNQRSUVWZdefgijklnqrsuvwz"
_GREEK_SUPPLEMENT = (
    f" ab£ehi§:‘“k←↑→↓°±²³xmnp÷’”t¼½¾x{_LATIN_SUPPLEMENT[32:48]}?¹®©™♪€‰αΊΎΏ⅛⅜⅝⅞CDFGJLQRSUVWYZΆΉcdfgjlqrsuvwyzΈ■"
)
_COMBINING_MARKS = "\u0300\u0301\u0302\u0303\u0304\u0306\u0307\u0308\u0323\u030a\u0327\u0332\u030b\u0328\u030c"
_HAMMING_CODEWORDS = bytes.fromhex("1502495e6473382fd0c78c9ba1b6fdea")
# The value of each Hamming 8/4 byte with at most one wrong bit, and -1 for the other bytes.
HAMMING_VALUES = tuple(
    next((value for value, codeword in enumerate(_HAMMING_CODEWORDS) if (codeword ^ byte).bit_count() <= 1), -1)
    for byte in range(256)
)
_TRIPLET_PARITY_MASKS = 0x555555, 0x666666, 0x787878, 0x007F80, 0x7F8000


def decode_triplet(data: bytes) -> int | None:
    """Return the 18 data bits of the three Hamming 24/18 bytes `data`, or None if more than one bit is wrong."""
    word = int.from_bytes(data, "little")
    position = sum((1 - (word & mask).bit_count() % 2) << bit for bit, mask in enumerate(_TRIPLET_PARITY_MASKS))
    if position:
        if word.bit_count() % 2 or position > 23:
            return None
        word ^= 1 << position - 1
    return word >> 2 & 1 | word >> 3 & 0x0E | word >> 4 & 0x7F0 | word >> 5 & 0x3F800


def is_known_designation(designation: int) -> bool:
    return designation in (*_LATIN_SUBSETS, *_UPPERCASE_CYRILLIC, GREEK, HEBREW, *ARABIC_DESIGNATIONS)


@cache
def build_primary_set(designation: int) -> str:
    """Return the G0 set of `designation`, indexed by the seven-bit code. Control codes are spaces."""
    characters = dict(enumerate([*" " * 32, *map(chr, range(32, 127)), "■"]))
    if letters := _UPPERCASE_CYRILLIC.get(designation):
        characters |= dict(enumerate(letters + letters[:-1].lower(), 0x40))
        characters[0x26] = "&" if designation == SERBIAN else letters[-1].lower()
    elif designation == GREEK:
        characters |= {code: chr(0x350 + code) for code in range(0x40, 0x7F)} | {0x3C: "«", 0x3E: "»", 0x52: "΄"}
    elif designation == HEBREW:
        characters |= {code: chr(0x570 + code) for code in range(0x60, 0x7B)} | {0x23: "£", 0x7B: "₪"}
    elif subset := _LATIN_SUBSETS.get(designation) or _LATIN_SUBSETS.get(designation & 7):
        characters |= dict(zip(_NATIONAL_CODES, subset, strict=True))
    return "".join(characters.values())


def decode_enhancement(designation: int, mode: int, code: int) -> str | None:
    """Return the character that a column triplet of packet X/26 puts in a cell, or None if it puts none."""
    if code < 0x20:
        return None
    is_cyrillic, is_greek = designation in _UPPERCASE_CYRILLIC, designation == GREEK
    if mode == 0x0F:
        return (_CYRILLIC_SUPPLEMENT if is_cyrillic else _GREEK_SUPPLEMENT if is_greek else _LATIN_SUPPLEMENT)[
            code - 32
        ]
    letter = build_primary_set(designation)[code] if is_cyrillic or is_greek or designation == HEBREW else chr(code)
    if mode in (0x09, 0x10):
        return "@" if (mode, code) == (0x10, 0x2A) else letter
    return unicodedata.normalize("NFC", letter + _COMBINING_MARKS[mode - 0x11]) if mode > 0x10 else None
