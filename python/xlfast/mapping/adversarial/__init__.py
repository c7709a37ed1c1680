"""MUSE's adversarial training. Only `game` and `optimiser` need torch."""
