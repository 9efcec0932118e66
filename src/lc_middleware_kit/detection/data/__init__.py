"""Reference data, with the script that builds it."""


def read_lines(name: str) -> list[str]:
    """Read one of the compressed files in this folder."""
    import gzip  # both are slow to import, and needed only on first use
    from importlib.resources import files

    return gzip.decompress((files(__name__) / name).read_bytes()).decode().split("\n")
