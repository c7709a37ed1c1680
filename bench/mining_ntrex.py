"""Mine NTREX translations that are hidden among other sentences, and report F1.

python bench/mining_ntrex.py DATA CACHE     # Needs transformers and torch. CACHE keeps the vectors.
"""

import argparse
from pathlib import Path

import numpy as np

import xlfast

ENCODER = "sentence-transformers/paraphrase-multilingual-MiniLM-L12-v2"
EUROPARL_LINES = 250


def lines(path):
    return [line for _, line in xlfast.io.read_lines(path)]


def half(data, number):
    """Return French and English sentences, and how many pairs lie at their start. The halves share no sentence.

    A quarter of NTREX's lines appear in both languages and the rest in one, so the decoys come from the same articles.
    """
    french, english = lines(data / "ntrex/test.fr"), lines(data / "ntrex/test.en")
    rows = np.random.default_rng(number).permutation(np.array_split(np.arange(len(french)), 2)[number])
    pairs, french_only, english_only = np.split(rows, [len(rows) // 4, len(rows) * 5 // 8])
    unrelated = slice(number * EUROPARL_LINES, (number + 1) * EUROPARL_LINES)
    source = [french[row] for row in (*pairs, *french_only)] + lines(data / "europarl/dev.fr")[unrelated]
    target = [english[row] for row in (*pairs, *english_only)] + lines(data / "europarl/test.en")[unrelated]
    return source, target, len(pairs)


def encode(texts, path):
    import torch
    from transformers import AutoModel, AutoTokenizer

    tokeniser = AutoTokenizer.from_pretrained(ENCODER)
    model = AutoModel.from_pretrained(ENCODER, use_kernels=False)
    vectors = np.empty((len(texts), model.config.hidden_size), np.float32)
    by_length = np.argsort([len(ids) for ids in tokeniser(texts)["input_ids"]])
    for batch in np.array_split(by_length, len(texts) // 24):
        tokens = tokeniser([texts[row] for row in batch], padding=True, truncation=True, return_tensors="pt")
        with torch.inference_mode():
            mask = tokens["attention_mask"][..., None]
            vectors[batch] = ((model(**tokens).last_hidden_state * mask).sum(1) / mask.sum(1)).numpy()
    np.save(path, vectors)


def quality(found, hidden, threshold):
    kept = found.scores > threshold
    right = np.count_nonzero(kept & (found.sources == found.targets) & (found.sources < hidden))
    return right / max(kept.sum(), 1), right / hidden, 2 * right / (kept.sum() + hidden)


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path)
    parser.add_argument("cache", type=Path)
    arguments = parser.parse_args()
    halves = [half(arguments.data, number) for number in range(2)]
    sides = [side for source, target, _ in halves for side in (source, target)]
    if not (path := arguments.cache / "ntrex.npy").exists():
        arguments.cache.mkdir(exist_ok=True)
        encode([text for side in sides for text in side], path)
    vectors = np.split(np.load(path), np.cumsum([len(side) for side in sides])[:-1])
    print("sentences:", [len(side) for side in sides], "hidden pairs:", [hidden for *_, hidden in halves])

    for margin in ("ratio", "distance", "absolute"):
        tuning, test = xlfast.mine(*vectors[:2], margin=margin), xlfast.mine(*vectors[2:], margin=margin)
        candidates = (tuning.scores[1:] + tuning.scores[:-1]) / 2
        threshold = candidates[np.argmax([quality(tuning, halves[0][2], value)[2] for value in candidates])]
        precision, recall, f1 = quality(test, halves[1][2], threshold)
        print(f"{margin:9} threshold {threshold:.3f}  precision {precision:.1%}  recall {recall:.1%}  F1 {f1:.1%}")


if __name__ == "__main__":
    main()
