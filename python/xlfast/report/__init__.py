"""Pictures of an alignment. They need the `plot` extra."""
