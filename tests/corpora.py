"""Small generated texts."""

import numpy as np


def written(path, text):
    path.write_bytes(text if isinstance(text, bytes) else text.encode())
    return path


def random_text(seed, *, lines=300, letters="abcdeéжह😀", longest=9):
    """Words over few letters, with Zipfian frequencies, so that merges overlap and tie."""
    random = np.random.default_rng(seed)
    words = ["".join(random.choice(list(letters), random.integers(1, longest + 1))) for _ in range(400)]
    return "".join(" ".join(words[n % len(words)] for n in random.zipf(1.2, 12)) + "\n" for _ in range(lines))


def topic_text(seed=0, *, topics=6, lines=3000, prefix="t"):
    """Each line draws its words, such as `t3w7`, from one topic of ten words."""
    random = np.random.default_rng(seed)
    rows = zip(random.integers(topics, size=lines), random.integers(10, size=(lines, 10)), strict=True)
    return "".join(" ".join(f"{prefix}{topic}w{word}" for word in words) + "\n" for topic, words in rows)


def share_in_own_topic(table):
    """The share of a table's rows whose nearest other row starts with the same topic."""
    unit = table.vectors / np.linalg.norm(table.vectors, axis=1, keepdims=True)
    nearest = (unit @ unit.T - 2 * np.eye(len(unit))).argmax(axis=1)
    return np.mean([word[:2] == table.words[row][:2] for word, row in zip(table.words, nearest, strict=True)])
