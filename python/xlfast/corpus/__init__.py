"""Text corpora: tokenising, casing, cleaning, subwords and phrases."""
