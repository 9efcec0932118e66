"""Finds the bare numbers of a JSON text, where a stand-in needs quotes if the text is to stay JSON."""

import json
import re
from bisect import bisect_right
from typing import NamedTuple

_STRING = re.compile(r'"[^"\\]*+(?:\\.[^"\\]*+)*+"')
_NUMBER = re.compile(r"(?:(?<=[:,\[ \t\n])|(?<=\\[nt]))-?[0-9][0-9.eE+]*+(?=(?:\s|\\+[nrt])*+[,\]}])")


class Number(NamedTuple):
    """Where a number ends, and how a quote is written there: escaped, in JSON inside a JSON string."""

    end: int
    quote: str


def json_numbers(text: str, starts: list[int]) -> dict[int, Number]:
    """The numbers that begin at any of `starts`, by their start."""
    spans = [number.span() for start in starts if (number := _NUMBER.match(text, start))]
    if not spans:
        return {}
    try:
        json.loads(text)
    except (ValueError, RecursionError):
        return {}
    edges = [edge for string in _STRING.finditer(text) for edge in string.span()]
    numbers: dict[int, Number] = {}
    in_strings: dict[int, list[int]] = {}
    for start, end in spans if edges else ():
        if (edge := bisect_right(edges, start)) % 2:
            in_strings.setdefault(edge, []).append(start)
        else:
            numbers[start] = Number(end, '"')
    for edge, inner in in_strings.items():
        numbers |= _in_string(text, edges[edge - 1] + 1, edges[edge] - 1, inner)
    return numbers


def _in_string(text: str, start: int, end: int, starts: list[int]) -> dict[int, Number]:
    if not text.startswith(("{", "["), start):
        return {}
    pieces, moved, length = [], {}, 0
    for left, right in zip([start, *starts], [*starts, end], strict=True):
        moved[length] = left
        pieces.append(piece := json.loads(f'"{text[left:right]}"'))
        length += len(piece)
    return {
        moved[at]: Number(moved[at] + number.end - at, json.dumps(number.quote)[1:-1])
        for at, number in json_numbers("".join(pieces), list(moved)).items()
    }
