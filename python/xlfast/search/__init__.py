"""Exact nearest-neighbour search, and what is built directly on it."""
