"""Classifiers for a few broad subjects, which the model can tell even where it is unsure of every specific term."""

import numpy as np

from mp7gen.common.arrays import Floats

ANIMATION_LABEL, PERSON_LABEL, TEXT_LABEL = "animation", "person", "text"
_NO_SUBJECT = ""
# Each classifier maps a term of the general vocabulary to prompts separated by "|". Prompts are never written.
_CLASSIFIERS = (
    {
        PERSON_LABEL: "a man|a woman|a boy|a girl|an old man|a young woman|two people|a group of people|a man's face"
        "|a woman's face|a man talking|a woman talking|an actor in a film|an actress in a film|children"
        "|a person standing|a person sitting at a table|people walking|people playing a sport"
        "|a person seen from behind|a person in the dark|a face in the dark|a woman in darkness|a man in darkness"
        "|a computer-animated woman|a computer-animated man|a person in a dark film scene|a blurred person",
        "animal": "an animal|a wild animal|a pet|a farm animal|a bird|a fish|an insect|a furry creature",
        "food": "food|a dish of food|food in a pan|ingredients in a bowl|fruit and vegetables",
        "vehicle": "a car|a vehicle on a road|a lorry or a bus|a motorcycle",
        "landscape": "a landscape|mountains|fields and trees|a coast|a valley with a river|a desert landscape",
        "building": "a building|the outside of a house|buildings in a city",
        "hand": "hands|a hand holding something",
        _NO_SUBJECT: "a black screen|a white screen|a blurred image|darkness|text on a plain background|a title card"
        "|a logo|a computer screenshot|a chart|an abstract pattern|an object|a machine|a toy|an empty room|the sky"
        "|water|a plant|the ground|a wall|a monster|a robot|a cartoon character|an aircraft|a boat|a train|lights"
        "|an empty street|smoke and fire|furniture|a video game",
    },
    {
        ANIMATION_LABEL: "a frame of an animated film|a 3D animated film|a cartoon|a computer-animated character|anime",
        _NO_SUBJECT: "a frame of a live-action film|a photograph|real people on television|a home video|a documentary"
        "|a black screen|text on a plain background|a computer screenshot|a video game|a toy|a blurred image|a logo"
        "|a real landscape|a real animal",
    },
    {
        TEXT_LABEL: "a title card with text|words on a plain background|an intertitle of a silent film"
        "|large letters on a blank screen|a list of credits on a black screen|a slide of text",
        _NO_SUBJECT: "people|actors in a film|a landscape|an object|a cartoon|a black screen|a video game"
        "|a person with a caption below|darkness|a computer screenshot|a blurred image|food|a car|a building",
    },
)
BROAD_CLASS_PROMPTS = tuple(
    f"a photo of {prompt}." for classes in _CLASSIFIERS for prompts in classes.values() for prompt in prompts.split("|")
)


def compute_class_probabilities(logits: Floats) -> dict[str, Floats]:
    """Return each class's probabilities, shape (n,), from the `logits` of the prompts, shape (n, prompt count)."""
    probabilities_by_label: dict[str, Floats] = {}
    start_index = 0
    for classes in _CLASSIFIERS:
        class_sizes = [prompts.count("|") + 1 for prompts in classes.values()]
        classifier_logits = logits[:, start_index : start_index + sum(class_sizes)]
        numerators = np.exp(classifier_logits - classifier_logits.max(axis=1, keepdims=True))
        class_sums = np.add.reduceat(numerators, np.cumsum([0, *class_sizes[:-1]]), axis=1)
        probabilities_by_label |= dict(zip(classes, class_sums.T / numerators.sum(axis=1), strict=True))
        start_index += sum(class_sizes)
    del probabilities_by_label[_NO_SUBJECT]
    return probabilities_by_label
