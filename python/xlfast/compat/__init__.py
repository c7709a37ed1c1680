"""Drop-in commands: they translate a peer's flags and output, and leave the work to the library."""
