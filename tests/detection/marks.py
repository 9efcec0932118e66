"""Test text with its expected findings marked in place: 「⟦person_name:田中⟧さん」."""

import json
import re
from pathlib import Path
from typing import NamedTuple

from lc_middleware_kit.detection import scan

SAMPLES = Path(__file__).with_name("samples")
MARK = re.compile(r"⟦(\w+):(.*?)⟧", re.DOTALL)


def parse(marked):
    """The plain text, and the (type, start, end) of each mark in it."""
    spans, removed = [], 0
    for mark in MARK.finditer(marked):
        start = mark.start() - removed
        spans.append((mark[1], start, start + len(mark[2])))
        removed += len(mark[0]) - len(mark[2])
    return MARK.sub(r"\2", marked), spans


def show(text, findings):
    for found in reversed(findings):
        text = f"{text[: found.start]}⟦{found.type}:{text[found.start : found.end]}⟧{text[found.end :]}"
    return text


def rescan(marked, find=scan):
    """Take the marks out and put them back where the findings are."""
    text, _ = parse(marked)
    return show(text, find(text))


def read_records(path):
    lines = map(json.loads, path.read_text("utf-8").rstrip("\n").split("\n"))
    return [
        (line["text"], [(span["type"], span["start"], span["end"]) for span in line["spans"]])
        for line in lines
    ]


def load_sample(name):
    """The (text, spans) records of a set in `samples`: JSON lines, or marked texts between `===` lines."""
    if (path := SAMPLES / f"{name}.jsonl").exists():
        return read_records(path)
    return [parse(record) for record in path.with_suffix(".txt").read_text("utf-8").split("\n===\n")]


class Score(NamedTuple):
    spans: int
    precision: float  # findings that overlap a span of their type
    recall: float  # spans whose every non-space character is covered
    f1: float  # from precision and the spans that a finding of their type overlaps
    flagged: float  # records with any finding


def overlaps(span, others):
    return any(span[0] == other[0] and span[1] < other[2] and other[1] < span[2] for other in others)


def score(records, find, types):
    right, covered, touched, flagged = [], [], [], []
    for text, spans in records:
        findings = [found for found in find(text) if found[0] in types]
        hidden = {offset for found in findings for offset in range(found[1], found[2])}
        flagged.append(bool(findings))
        right += [overlaps(found, spans) for found in findings]
        for span in spans:
            if span[0] in types:
                touched.append(overlaps(span, findings))
                covered.append(all(offset in hidden or text[offset].isspace() for offset in range(*span[1:])))
    precision, recall, reach, share = (
        sum(hits) / (len(hits) or 1) for hits in (right, covered, touched, flagged)
    )
    return Score(len(covered), precision, recall, 2 * precision * reach / (precision + reach or 1), share)
