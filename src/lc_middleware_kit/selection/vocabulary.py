"""The bundled list of everyday concepts, which joins words that share no letters: 傘, 天気 and weather."""

from collections.abc import Callable
from importlib.resources import files

_RELATED = 0.7


class Vocabulary:
    """Maps a word or phrase to its concepts, each with how closely the word stands for it."""

    def __init__(self) -> None:
        self._by_spelling: dict[str, dict[str, float]] = {}
        self._by_form: dict[str, dict[str, float]] = {}

    def learn(self, normalise: Callable[[str], tuple[str, str]], *, japanese: bool) -> None:
        """Add one language's entries. `normalise` gives an entry's spelling and dictionary form."""
        for line in (
            files("lc_middleware_kit.selection").joinpath("concepts.txt").read_text("utf-8").splitlines()
        ):
            if not line or line.startswith("#"):
                continue
            same, _, related = line.partition("|")
            concept = f"concept:{same.split()[0]}"
            for entries, closeness in ((related, _RELATED), (same, 1.0)):
                for entry in entries.split():
                    if entry.isascii() != japanese:
                        spelling, form = normalise(entry)
                        self._by_spelling.setdefault(spelling, {})[concept] = closeness
                        self._by_form.setdefault(form, {})[concept] = closeness

    def concepts(self, spelling: str, form: str) -> dict[str, float]:
        """Look a word up. Its spelling goes first, as "train" and "training" have one stem."""
        return self._by_spelling.get(spelling) or self._by_form.get(form) or {}


def is_generic(concepts: dict[str, float]) -> bool:
    """Whether a word means only what almost any tool might do, such as "get" or 確認."""
    meanings = [concept for concept, closeness in concepts.items() if closeness == 1]
    return bool(meanings) and all(concept.startswith("concept:~") for concept in meanings)
