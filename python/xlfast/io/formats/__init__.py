"""One module for each vector file format."""
