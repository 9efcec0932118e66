"""Reference data and the name tagger's weights. The repository's `training` folder builds them."""

from typing import Any


def read_lines(name: str) -> list[str]:
    """Read one of the compressed text files in this folder."""
    import gzip  # these are slow to import, and needed only on first use
    from importlib.resources import files

    return gzip.decompress((files(__name__) / name).read_bytes()).decode().split("\n")


def read_arrays(name: str) -> dict[str, Any]:
    """Read one of the NumPy archives in this folder."""
    from importlib.resources import files

    import numpy as np

    with (files(__name__) / name).open("rb") as file, np.load(file, allow_pickle=False) as arrays:
        return dict(arrays)
