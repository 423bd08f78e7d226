"""Detect the terms of a thesaurus that name a person, or imply someone's ethnicity, religion, health or sexuality.

A model must not assign these. The test is a list of English words, so it cannot be complete.
"""

import re

_WORD_PATTERNS = (
    # Ethnicity and origin
    r"ethnic\w*|racial\w*|race relations|racis[mt]s?|indigenous\w*|aborigin\w*|tribes?|tribal|castes?|minorit(y|ies)"
    r"|roma|gyps(y|ies)|inuits?|eskimos?|maoris?|latin[oa]s?|hispanics?|caucasians?|arabs?|negro\w*|asians|africans"
    r"|europeans|indians|\w+ americans?|(im)?migrants?|refugees?|first nations"
    r"|(black|white|asian|african|indian|chinese|native) (people|persons?|m[ae]n|wom[ae]n|child(ren)?)"
    # Religion
    r"|religio\w+|christian\w*|catholic\w*|protestant\w*|m[uo]sl[ie]ms?|islam\w*|jews?|jewish|judaism|hindu\w*"
    r"|buddh\w+|sikh\w*|atheis\w+|priests?|nuns?|monks?|rabbis?|imams?|bishops?|popes?|clergy\w*|pray(ing|ers?)?"
    r"|worship\w*|pilgrim\w*|baptism\w*|church(es)?|cathedrals?|chapels?|mosques?|synagogues?|temples?|shrines?"
    r"|monaster(y|ies)|hijabs?|burqas?|turbans?|kippahs?|crucifix(es)?|rosar(y|ies)|bibles?|[kq][ou]ran"
    # Health
    r"|health|diseases?|illness(es)?|sick\w*|patients?|hospitals?|clinics?|surgery|disab\w+|handicap\w*|wheelchairs?"
    r"|crutch(es)?|amput\w+|blindness|blind people|deaf\w*|pregnan\w+|obes\w+|cancer|hiv|autis\w+|dementia|addict\w*"
    r"|alcoholi(sm|cs)|psychiatr\w+|mental\w*|injur\w+|wounded|syndromes?|disorders?"
    # Sexuality
    r"|gays?|lesbians?|(homo|bi|hetero|trans)?sexual\w*|transgender\w*|queer|lgbt\w*"
)
_SENSITIVE_PATTERN = re.compile(rf"\b({_WORD_PATTERNS})\b", re.IGNORECASE)
# An authority file's heading for a person, such as "Lumière, Louis, 1864-1948".
_PERSONAL_NAME_PATTERN = re.compile(r"[^\W\d][^,]*, [^\W\d][^,(]*(, | \()\d{4}\??[-\u2013]")


def is_personal_term(text: str) -> bool:
    return bool(_SENSITIVE_PATTERN.search(text) or _PERSONAL_NAME_PATTERN.match(text))
