def contents(folder):
    """Return all that lies under a folder, hidden files and empty folders included."""
    return {str(path.relative_to(folder)): path.is_file() and path.read_bytes() for path in folder.rglob("*")}
