"""A sentence as a query, corrected by a bank of general ones.

Some pictures lie near every sentence, and would come first in every search. So what the bank's sentences have in
common is mostly taken off a query, and the directions in which they vary most count for less. All of that is done to
the query: stored vectors stay as the model gave them. The bank is the project's own, with no sentence of any test set.
"""

from functools import lru_cache
from itertools import cycle
from pathlib import Path

import numpy as np

from mp7gen.common.arrays import Floats
from mp7gen.recognition.embeddings.siglip import Siglip

SHIPPED = Path(__file__).with_name("sentences.npz")  # made by training/sentences.py
# Chosen on 200 clips of MSR-VTT, where values near these do about as well.
COMMON_KEPT, DAMPED_VARIANCE = 0.3, 0.01

_PEOPLE = "a man|a woman|a girl|a boy|people|two men|two women|a group of children|an old man|a young woman|someone"
_DOINGS = (
    "talking to the camera|giving a speech|being interviewed|reading the news|having a conversation|arguing|laughing|"
    "crying|kissing|singing a song|dancing|playing a guitar|playing the piano|performing on a stage|cooking a meal|"
    "eating at a table|drinking in a bar|walking down a street|running|swimming|riding a bicycle|riding a horse|"
    "driving a car|repairing an engine|working in a factory|working in a field|building a house|painting a picture|"
    "writing at a desk|using a computer|talking on the telephone|teaching a class|explaining something|shopping|"
    "playing football|playing basketball|playing tennis|boxing|doing exercises|playing a game|fighting|firing a gun|"
    "marching|praying|sleeping|sitting on a sofa|standing in a room|looking out of a window|opening a door|"
    "holding a baby|playing with a dog|putting on make-up|showing a product|making something by hand|fishing|"
    "climbing a mountain|waving|shaking hands|receiving a prize|watching television|taking photographs|sewing|"
    "wearing a suit|wearing a red dress|carrying a load|waiting in a queue|playing outside|cleaning"
)
_SIGHTS = (
    "an aeroplane in the sky|a helicopter landing|a rocket on its launch pad|a steam train|a railway station|"
    "a ship at sea|boats in a harbour|traffic on a road|a motor race|a bus in a town|a tractor ploughing|a lorry|"
    "a bridge over a river|a city skyline|an aerial view of a town|a village street|a church|a castle|a market|"
    "a building site|ruined buildings|a house and its garden|a living room|a kitchen|an office|a classroom|a shop|"
    "a hospital ward|a laboratory|a courtroom|a parliament in session|machines in a factory|a coal mine|a museum|"
    "a crowd cheering|a protest march|a parade|a wedding|a funeral|a party|a concert|an orchestra|a fashion show|"
    "soldiers at war|tanks and guns|police officers|an explosion|a building on fire|a flood|a storm|fireworks|"
    "a match in a stadium|an athletics race|winter sports|a beach|waves on rocks|mountains|a forest|a desert|a lake|"
    "a waterfall|fields and farms|a snowy landscape|clouds|a sunset|streets at night|stars and planets|flowers|"
    "a dog|a cat|horses|cattle and sheep|birds flying|fish under water|wild animals|an insect|food on a plate|"
    "a face|hands|toys|a clock|money|a book|a newspaper|a map|a chart|a flag|a statue|a painting|an old photograph|"
    "a title with words|closing credits|a logo|a slide of a lecture|a computer screen|a black screen|a cartoon|"
    "animated characters talking|a video game being played|a scene from a film|a film trailer|a music video|"
    "a television show|a talk show|a quiz show|a news report|an advertisement|a documentary|a home movie|"
    "old black and white footage|a slideshow of pictures|sports highlights|a comedy sketch|a weather forecast"
)


def _bank() -> tuple[str, ...]:
    people, forms = cycle(_PEOPLE.split("|")), cycle(("a video of {}", "there is {}", "a clip showing {}"))
    sentences = []
    for doing in _DOINGS.split("|"):
        for verb in (False, True, True):
            who = next(people)
            is_many = who.startswith(("people", "two"))
            sentences.append(" ".join([who, *["are" if is_many else "is"] * verb, doing]))
    for sight in _SIGHTS.split("|"):
        sentences += [sight, next(forms).format(sight)]
    return tuple(sentences)


BANK = _bank()


@lru_cache(maxsize=2)
def _spread(model: Siglip) -> tuple[Floats, Floats, Floats]:
    """The bank's mean, its principal directions, and the share of each that a query loses."""
    bank = model.vectors_of(BANK, SHIPPED)
    centred = bank - bank.mean(axis=0)
    squares, mixtures = np.linalg.eigh(centred @ centred.T)
    squares = squares.clip(1e-6)
    directions = (mixtures / np.sqrt(squares)).T @ centred
    return bank.mean(axis=0), directions, 1 - (1 + squares / len(bank) / DAMPED_VARIANCE) ** -0.25


def as_query(model: Siglip, vector: Floats) -> Floats:
    """A sentence's vector, corrected. Its product with a picture's is the score."""
    mean, directions, losses = _spread(model)
    own = vector - mean
    query = own - (directions @ own * losses) @ directions + COMMON_KEPT * mean
    return np.asarray(query / np.linalg.norm(query), np.float32)
