"""Read other people's text, from Git repositories at fixed commits. The model's NOTICE credits them."""

import gzip
import json
import re
import subprocess
from collections.abc import Iterable, Iterator
from importlib.util import find_spec
from pathlib import Path
from random import Random

from corpus import NAME, UNSURE, Record
from faker import Faker

from lc_middleware_kit.detection._folding import Folded

COMMITS = {
    "GateNLP/broad_twitter_corpus": "0c45ef7b1924a6b8115bceab388781590b1b553a",
    "Hironsan/IOB2Corpus": "80ae5c7480afb527d156cc1e0dab93d2cc2c7641",
    "ledmonster/japanese-law": "9d02cc5927cca11ed7dc60453460a416c8ba55cf",
    "megagonlabs/instruction_ja": "a72a5d05fd1486c1c3b1e51eb2f362d66e8589dc",
    "odashi/small_parallel_enja": "312408a11c5fbcbc09443bebb18121f7efdcd61e",
    "retarfi/economy-watchers-survey": "3a7c7194e2b19294fc4bdf7630177b1fd115f634",
    "rust-lang-ja/book-ja": "822ffbb7b5ecf28ff5393e4057c8b9189a5d3fe1",
    "tm4roon/jawikinews-headline-dataset": "cfdf15830a6bd3f734cd4bdac3b7692e23825988",
}
REMARK = "追加説明及び具体的状況の説明"
CREDIT = re.compile(r"(?i)author|copyright|et al|\(\d{4}\)|, [A-Z]\.|TODO")
TOKEN_GAP = re.compile(r"(?<![A-Za-z]) | (?![A-Za-z])")


class Sources:
    """Samples of each source. A repository that is not in `folder` yet is cloned there."""

    def __init__(self, folder: Path, random: Random) -> None:
        self._folder, self._random = folder, random

    def unlabelled(self) -> list[str]:
        """Japanese sentences, some with names: news, everyday talk and questions to an assistant."""
        [news] = self._files("tm4roon/jawikinews-headline-dataset", "raw/cleaned-data.tsv.gz")
        [talk] = self._files("odashi/small_parallel_enja", "train.ja")
        [chats] = self._files("megagonlabs/instruction_ja", "data/data.jsonl")
        turns = [turn["text"] for line in chats.splitlines() for turn in json.loads(line)["utterances"]]
        return [
            *self._sample(sentences(TOKEN_GAP.sub("", re.sub(r"(?m)^\d+\t", "", news))), 1_700_000),
            *self._sample(sentences(TOKEN_GAP.sub("", talk)), 350_000),
            *self._sample(sentences("\n".join(turns)), 120_000),
        ]

    def labelled_news(self) -> list[Record]:
        [news] = self._files("Hironsan/IOB2Corpus", "hironsan.txt")
        return list(tagged(news, "PSN", ""))

    def labelled_tweets(self) -> list[Record]:
        files = self._files("GateNLP/broad_twitter_corpus", r"[abefgh]\.conll")
        return [record for file in files for record in tagged(file, "PER", " ")]

    def nameless(self) -> list[Record]:
        """Text that names hardly anyone: statutes, shopkeepers' remarks, a manual, code and filler."""
        # Acts of the Heisei era. The benchmark's statute is older.
        laws = "\n".join(self._files("ledmonster/japanese-law", r"doc/4\d\d/4\d\dAC0000000\d\d[257]_.*\.rst"))
        surveys = self._files("retarfi/economy-watchers-survey", r"data/current/20[12]\d0[369]\.json")
        remarks = "\n".join(answer[REMARK] or "" for file in surveys for answer in json.loads(file))
        manual = "\n".join(self._files("rust-lang-ja/book-ja", r"src/.*\.md"))
        texts = [
            *self._sample(sentences(re.sub(r"<[^>]*>|(?m:^ +)", "", laws)), 2_500_000),
            *self._sample(sentences(remarks), 1_500_000),
            *self._sample(sentences(re.sub(r"(?s)```.*?```|<!--|-->", "", manual)), 800_000),
            *self._sample([*code_of("numpy"), *code_of("torch")], 2_500_000),
        ]
        for locale in ("zh_CN", "zh_CN", "zh_TW", "de_DE", "fr_FR", "es_ES", "ru_RU", "vi_VN", "th_TH", "la"):
            faker = Faker(locale)
            faker.seed_instance(self._random.random())
            texts += [faker.sentence(8) for _ in range(300)]
        return [[(text, "")] for text in texts]

    def _sample(self, texts: Iterable[str], characters: int) -> Iterator[str]:
        distinct = sorted({text for text in texts if 1 < len(text.strip()) < 300})
        self._random.shuffle(distinct)
        for text in distinct:
            if (characters := characters - len(text)) < 0:
                return
            yield Folded(text).text

    def _files(self, repository: str, paths: str) -> list[str]:
        clone, commit = self._folder / repository.replace("/", "+"), COMMITS[repository]
        if not clone.exists():
            address = f"https://github.com/{repository}"
            subprocess.run(["git", "clone", "--bare", "--filter=blob:none", address, clone], check=True)

        def git(*arguments: str) -> bytes:
            return subprocess.check_output(["git", "-C", clone, *arguments])

        listed = git("ls-tree", "-r", "--name-only", commit).decode().splitlines()
        files = [git("show", f"{commit}:{path}") for path in listed if re.fullmatch(paths, path)]
        return [(gzip.decompress(file) if paths.endswith(".gz") else file).decode() for file in files]


def code_of(package: str) -> Iterator[str]:
    """An installed package's source, four lines at a time, without the lines that credit someone."""
    for path in sorted(Path(find_spec(package).origin).parent.rglob("*.py"))[::5]:
        lines = path.read_text("utf-8").splitlines()
        for start in range(0, len(lines), 4):
            if not CREDIT.search(code := "\n".join(lines[start : start + 4])):
                yield code


def sentences(text: str) -> list[str]:
    return re.split(r"[\n\t]|(?<=。)(?![」)])", text)


def tagged(columns: str, person: str, gap: str) -> Iterator[Record]:
    """Read a word and its IOB tag from each line. A handle may or may not be a name, so it is left open."""
    for sentence in columns.strip().split("\n\n"):
        record, previous = [], ""
        for word, *_, tag in (line.split("\t") for line in sentence.split("\n") if "\t" in line):
            word = Folded(word).text
            space = "" if previous in ("", "@", "#", "(") or re.match("[,.!?:)]|'s$|n't$", word) else gap
            if word == "@" or previous in ("@", "#"):
                record += [(space, ""), (word, UNSURE)]
            elif tag == f"I-{person}" and record and record[-1][1] == NAME:
                record[-1] = (record[-1][0] + space + word, NAME)
            else:
                is_title = re.fullmatch(r"(?i)(?:mrs?|ms|dr|sir|president|prince|lord|pope)\.?", word)
                record += [(space, ""), (word, NAME if tag.endswith(person) and not is_title else "")]
            previous = word
        if record := [piece for piece in record if piece[0]]:
            yield record
