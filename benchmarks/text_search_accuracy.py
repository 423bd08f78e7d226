"""Measure whether recognised sentences find their own time, and whether names are found as people spelt them.

    mp7gen ingest ../shared/footage/{talk,archive,transcribed/telephone-call-en.opus} --store STORE --recognise speech
    python benchmarks/text_search_accuracy.py ../shared/footage STORE

A name's mention is found if a hit overlaps the cue in which an alignment of the true and the recognised transcripts
puts it. A hit is wrong if it overlaps no mention. The last line printed is the metrics as JSON.
"""

import argparse
import json
import re
from collections import Counter
from difflib import SequenceMatcher
from pathlib import Path

import mp7gen
from mp7gen.model import TrackKind
from mp7gen.store.text.tokenizer import tokenize_text

CALL_NAME = "telephone-call-en.opus"
# Model-labelled: the names of people, organisations, products, events and places in the call's true transcript.
NAMES = (
    *("Cumulus", "Collin", "Jones", "Mary", "Berner", "Frank", "Lopez-Balboa", "Michael", "Mike", "Nashville"),
    *("American Public Media", "Marketplace Minute", "Novo Capital Market", "March Madness", "CARES Act"),
    *("FCC", "NCAA", "NFL"),
)


def read_speech_cues(path):
    return [cue for track in mp7gen.read(path).tracks if track.kind is TrackKind.SPEECH for cue in track.cues]


def iter_sentences(cues):
    """Yield (text, first cue, last cue) for each sentence."""
    words = []
    for cue in cues:
        for word in cue.text.split():
            words.append((word, cue))
            if re.search(r"""[.?!]["']?$""", word) and word not in ("Mr.", "Mrs.", "Dr."):
                yield " ".join(text for text, _ in words), words[0][1], cue
                words = []
    if words:
        yield " ".join(text for text, _ in words), words[0][1], words[-1][1]


def has_overlap(hit, first_cue, last_cue):
    return hit.span.start < last_cue.span.end_exclusive and hit.span.end_exclusive > first_cue.span.start


def measure_sentences(store):
    """Count the sentences, and those whose first hit is their own. A sentence said n times may be among the first n."""
    paths = [path for path in sorted(store.glob("*.xml")) if not path.name.startswith(CALL_NAME)]
    sentences = [(path, *sentence) for path in paths for sentence in iter_sentences(read_speech_cues(path))]
    counts, found_count = Counter(text.lower() for _, text, _, _ in sentences), 0
    for path, text, *cues in sentences:
        hits = mp7gen.search(store, said=text, limit=counts[text.lower()])
        if any(hit.description == path and has_overlap(hit, *cues) for hit in hits):
            found_count += 1
        else:
            print(f"not first: {text}")
    return {"sentences": len(sentences), "first": found_count, "repeated": sum(n for n in counts.values() if n > 1)}


def measure_names(footage, store):
    path = store / f"{CALL_NAME}.xml"
    true_text = json.loads((footage / "transcribed" / f"{CALL_NAME}.truth.json").read_bytes())["text"]
    true_words = [token.word for token in tokenize_text(true_text)]
    tokens = [(token.word, cue) for cue in read_speech_cues(path) for token in tokenize_text(cue.text)]
    matcher = SequenceMatcher(a=true_words, b=[word for word, _ in tokens], autojunk=False)
    cue_ranges = []  # The first and last cue in which each true word may be.
    for operation, true_start, true_end, start, end in matcher.get_opcodes():
        for offset in range(true_end - true_start):
            indices = (start + offset,) * 2 if operation == "equal" else (start, max(start, end - 1))
            cue_ranges.append([tokens[min(index, len(tokens) - 1)][1] for index in indices])
    totals = Counter()
    for name in NAMES:
        words = [token.word for token in tokenize_text(name)]
        starts = [index for index in range(len(true_words)) if true_words[index : index + len(words)] == words]
        mentions = [(cue_ranges[start][0], cue_ranges[start + len(words) - 1][1]) for start in starts]
        hits = mp7gen.search(store, said=name)
        source_hits = [
            hit for hit in hits if hit.description == path and any(has_overlap(hit, *cues) for cues in mentions)
        ]
        found_count = sum(any(has_overlap(hit, *cues) for hit in source_hits) for cues in mentions)
        totals.update(names=1, names_found=bool(found_count), mentions=len(mentions), mentions_found=found_count)
        totals.update(names_found_exactly=any(not hit.is_variant for hit in source_hits))
        totals.update(hits=len(hits), wrong_hits=len(hits) - len(source_hits))
        if found_count < len(mentions) or len(source_hits) < len(hits):
            wrong_words = [hit.matched for hit in hits if hit not in source_hits]
            print(f"{name}: {found_count} of {len(mentions)}, first in {mentions[0][0].text!r}; wrong: {wrong_words}")
    return totals


def main():
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("footage", type=Path)
    parser.add_argument("store", type=Path)
    arguments = parser.parse_args()
    print(json.dumps(measure_sentences(arguments.store) | measure_names(arguments.footage, arguments.store)))


if __name__ == "__main__":
    main()
