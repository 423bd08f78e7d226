"""Precompute the default image model's embeddings of the fixed sentences: python -m training.sentences

Run it when a sentence or the general vocabulary changes. Until then, each machine computes and caches the embeddings
itself.
"""

import argparse

import numpy as np

from mp7gen.recognition.embeddings import keywords, query_correction
from mp7gen.recognition.embeddings.siglip import load_siglip_model
from mp7gen.recognition.registry import DEFAULT_IMAGE_MODEL
from mp7gen.recognition.subjects import term_embeddings
from mp7gen.recognition.subjects.subject_selection import list_general_prompts


def main() -> None:
    argparse.ArgumentParser(description=__doc__).parse_args()
    model, codes_by_key = load_siglip_model(DEFAULT_IMAGE_MODEL), {}
    for sentence_list in (query_correction.SENTENCE_BANK, keywords.KEYWORD_PROMPTS):
        embeddings = model.load_text_embeddings(sentence_list, query_correction.PRECOMPUTED_EMBEDDINGS_PATH)
        quantisation_steps = np.abs(embeddings).max(axis=1, keepdims=True) / 127
        codes_by_key[model.compute_cache_key(sentence_list)] = np.rint(embeddings / quantisation_steps).astype(np.int8)
    np.savez_compressed(query_correction.PRECOMPUTED_EMBEDDINGS_PATH, **codes_by_key)
    prompts = list_general_prompts()
    codes = map(
        term_embeddings.quantise_embedding, term_embeddings.load_prompt_embeddings(prompts, model.name, model.digest)
    )
    keys = (term_embeddings.compute_prompt_key(model.digest, prompt) for prompt in prompts)
    term_embeddings.PRECOMPUTED_PATH.write_bytes(term_embeddings.encode_codes(dict(zip(keys, codes, strict=True))))


if __name__ == "__main__":
    main()
