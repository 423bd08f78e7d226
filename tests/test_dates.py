"""Tests of parsing free-text dates into date spans."""

from datetime import date

import pytest
from hypothesis import given
from hypothesis import strategies as st

from mp7gen.dates import DateSpan, span_of

TEXTS_BY_ISO_SPAN = {
    "1956": ["1956", "[1956]", "1956?", "[1956?]", "Summer 1956", "1956-00-00", "©1956"],
    "1956-07": ["1956-07", "1956/07", "July 1956", "07/1956"],
    "1956-07-14": ["14 Jul. 1956", "July 14th, 1956", "14.07.1956", "1956-07-14T10:15:00"],
    "1919/1923": ["c. 1921", "ca.1921", "circa 1921", "1921~", "[c1921]"],
    "1950/1959": ["1950s", "1950's", "195-", "[195?]", "195X"],
    "1956/1959": ["late 1950s"],
    "1953/1961": ["1953-1961", "1953\u20131961", "1953-61", "1953/1961", "between 1953 and 1961", "1953 to 1961"],
    "1911/1912": ["1911/12", "[1911 or 1912]"],
    "1999/2000": ["1999-2000"],
    "1950/1969": ["1950s-60s", "1950s-1960s"],
    "1900/1999": ["20th century", "19--"],
    "1956-06/1956-07": ["June-July 1956", "1956-06/1956-07"],
    "1956-07-14/1956-07-16": ["14-16 July 1956", "1956-07-14 to 1956-07-16"],
    "0001/1959": ["before 1960", "pre-1960"],
    "1946/9999": ["after 1945"],
    None: [
        "XXXX-07-14",
        "1956-2X",
        "195X-02-30",
        "1956-42",
        "../..",
        "1956, wartime",
        "1956-XX-XX-XX",
        "",
        "n.d.",
        "wartime",
        "1961-1953",
        "01/02/1956",
        "1956-13-40",
        "20650",
        "0000",
    ],
}
EDTF_TEXTS_BY_ISO_SPAN = {
    "1956": ["1956-XX", "1956-XX-XX", "1956-uu", "1956-21", "1956-~07-14"],
    "1956-07": ["1956-07-XX", "1956?-07", "1956-?07"],
    "1956-10/1956-12": ["1956-1X", "1956-36"],
    "1956-02-20/1956-02-29": ["1956-02-2X"],
    "1952-02-29/1956-02-29": ["195X-02-29"],
    "1954/1958": ["1956%", "1956-XX~", "~1956-07", "1956~-07"],
    "1900/1999": ["19XX", "1950S2"],
    "1956/1960": ["[1956,1958..1960]", "{1956,1960}", "1956-XX/1960-XX"],
    "1956/9999": ["1956/..", "1956/", "[1956..]", "1956-XX/unknown"],
    "0001/1956": ["../1956", "/1956", "[..1956]"],
    "1911/1921": ["1911-21"],
}


@pytest.mark.parametrize(
    ("text", "expected_iso"),
    [(text, iso) for iso, texts in (*TEXTS_BY_ISO_SPAN.items(), *EDTF_TEXTS_BY_ISO_SPAN.items()) for text in texts],
)
def test_date_text_parses_to_the_expected_span(text, expected_iso):
    span = span_of(text)
    assert (span and span.to_iso()) == expected_iso


@given(st.lists(st.dates(date(1800, 1, 1), date(2100, 1, 1)), min_size=2, max_size=2))
def test_a_span_is_read_back_from_its_iso_form(days):
    span = DateSpan(*sorted(days))
    assert span_of(span.to_iso()) == span


@given(
    st.lists(
        st.sampled_from([*"-/.?~%X, 0s²٣", "c.", "1956", "12", "9999", "0001", "before ", "after ", "may", " to "])
    )
)
def test_any_text_is_a_span_or_none(fragments):
    span = span_of("".join(fragments))
    assert span is None or span.earliest <= span.latest
