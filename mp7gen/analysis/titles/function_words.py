"""The words that carry no topic, by language. A key phrase may contain them, but they add nothing to its score."""

from collections import Counter
from collections.abc import Sequence
from typing import NamedTuple


class FunctionWords(NamedTuple):
    """The function words of one language, in lower case."""

    conjunctions: frozenset[str]  # these start a clause, and are dropped from the start of a title
    negations: frozenset[str]  # omitting one of these would reverse a phrase's meaning
    all_words: frozenset[str]


def _parse_word_lists(conjunctions: str, negations: str, others: str) -> FunctionWords:
    return FunctionWords(
        frozenset(conjunctions.split()),
        frozenset(negations.split()),
        frozenset(f"{conjunctions} {negations} {others}".split()),
    )


_WORDS_BY_LANGUAGE = {
    "en": _parse_word_lists(
        "and but or so then because when while if though although before after until since where whether as "
        "oh um uh er ah hey okay ok yes yeah",
        "no not never nor neither nobody nothing none cannot without hardly instead",
        "a an the this that these those i me my mine myself we us our you your yours yourself he him his himself she "
        "her herself it its itself they them their who whom whose what which why how there here am is are was were be "
        "been being do does did done have has had having will would shall should can could may might must of in on at "
        "to for from with by about into onto over under up down out off through than too very just only also even "
        "still again always ever now well all any some each every both other another such more most much many own "
        "same one something anything everything someone anyone everyone thing things way lot lots get got gets go "
        "goes going gonna went come came know knew think thought say said see saw want wanted like make made let "
        "really maybe actually right good sure please thank thanks hello hi bye sorry mean kind sort bit mr mrs ms dr",
    ),
    "de": _parse_word_lists(
        "und aber oder denn dann weil wenn als dass ob obwohl während bevor nachdem sondern also ja ach äh",
        "nicht nichts nie niemals niemand kein keine keinen keinem keiner nein ohne weder",
        "der die das den dem des ein eine einen einem einer eines ich du er sie es wir ihr mich dich sich uns euch "
        "mir dir ihm ihn ihnen mein meine dein deine sein seine ihre unser unsere man dies diese dieser dieses was "
        "wer wie wo warum ist sind bin bist war waren hat habe haben hast hatte wird werden wurde wurden kann können "
        "muss soll will in im an am auf aus bei mit nach von vom vor zu zum zur für über unter um durch auch noch "
        "nur schon sehr so da hier jetzt doch mal alle alles gut danke bitte",
    ),
    "fr": _parse_word_lists(
        "et mais ou donc car alors quand lorsque si puis parce oui euh ah oh",
        "ne n pas non jamais rien aucun aucune sans ni",
        "le la les l un une des du de d ce c cet cette ces ça cela je j tu il elle on nous vous ils elles me m te t "
        "se s moi toi lui leur mon ma mes ton ta tes son sa ses notre votre qui que qu quoi dont où y en est sont "
        "suis es était été être a ai as ont avons avez avait fait va à au aux dans sur sous avec pour par chez plus "
        "très bien tout tous aussi comme ici là merci",
    ),
    "es": _parse_word_lists(
        "y e pero o u pues entonces porque cuando si aunque mientras sí bueno ah oh",
        "no nunca nada nadie ni sin jamás ningún ninguna tampoco",
        "el la los las lo un una unos unas de del a al en con por para sobre entre hasta desde yo tú él ella usted "
        "nosotros ellos me te se nos le les mi mis tu su sus este esta esto ese esa eso que qué quien como cómo donde "
        "es son soy era fue ser está están estoy ha han he hay va muy más ya también todo todos aquí bien gracias",
    ),
    "it": _parse_word_lists(
        "e ed ma o però allora poi perché quando se mentre quindi sì ah oh",
        "non no mai niente nulla nessuno né senza",
        "il lo la i gli le l un uno una di del della dei delle dell a al alla ai all da dal dalla in nel nella con "
        "su sul sulla per tra io tu lui lei noi voi loro mi ti si ci vi ne mio mia tuo suo sua questo questa quello "
        "che chi cosa come dove è sono sei era ho ha hanno molto più già anche tutto tutti qui bene grazie",
    ),
    "pt": _parse_word_lists(
        "e mas ou então porque quando se embora enquanto pois sim ah oh",
        "não nunca nada ninguém nem sem nenhum nenhuma",
        "o a os as um uma de do da dos das em no na nos nas ao à com por pelo pela para eu tu você ele ela nós eles "
        "me te lhe meu minha seu sua este esta isto esse essa isso que quem como onde é são sou era foi ser está "
        "estão tem há vai muito mais já também tudo todos aqui bem obrigado obrigada",
    ),
    "nl": _parse_word_lists(
        "en maar of want dus omdat als toen terwijl hoewel ja nou eh oh",
        "niet niets nooit niemand geen nee zonder",
        "de het een dit dat deze die ik jij je u hij zij ze wij we jullie mij me hem haar ons hun mijn jouw zijn wie "
        "wat waar hoe is ben bent was waren heb heeft hebben had wordt worden kan zal moet in op aan bij met naar van "
        "voor uit over om te door ook nog al wel zo dan er hier daar nu heel goed",
    ),
    "ru": _parse_word_lists(
        "и а но или если когда потому чтобы хотя да ну",  # noqa: RUF001 - Cyrillic
        "не нет ни никогда ничего никто без",
        "я ты он она оно мы вы они меня мне тебя тебе его её ее нас вас их мой наш это этот эта то тот что кто "  # noqa: RUF001
        "как где в во на с со к у о об от до из за по для был была было были есть будет бы же ли вот так там тут "  # noqa: RUF001
        "уже ещё еще очень все всё только спасибо",
    ),
}
# The list of a language covers about half of its running text, and under a tenth of an unrelated language's.
_MIN_LISTED_RATIO = 0.2
_MAX_INFERRED_WORD_LENGTH = 3


def select_function_words(language: str | None, words: Sequence[str]) -> FunctionWords:
    """Return the function words for a text of `words`, which are in lower case.

    Without a `language`, the list that covers most of `words` is used. For a language that has no list, the short
    words that recur in `words` are used, and `negations` is empty.
    """
    if listed_words := _WORDS_BY_LANGUAGE.get((language or "").lower().partition("-")[0]):
        return listed_words
    counts = Counter(words)

    def count_listed(function_words: FunctionWords) -> int:
        return sum(counts[word] for word in function_words.all_words)

    best_words = max(_WORDS_BY_LANGUAGE.values(), key=count_listed)
    if not language and count_listed(best_words) >= _MIN_LISTED_RATIO * len(words):
        return best_words
    inferred_words = (word for word, count in counts.items() if count > 1 and len(word) <= _MAX_INFERRED_WORD_LENGTH)
    return FunctionWords(frozenset(), frozenset(), frozenset(inferred_words))
