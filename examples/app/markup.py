"""The app's only HTML. Every text is escaped here; anywhere else, text goes through `st.text`."""

import json
import re
from collections.abc import Collection, Iterable, Mapping, Sequence
from html import escape
from pathlib import Path

import streamlit as st
from demo.placeholders import placeholders_in

from .labels import TYPES

HERE = Path(__file__).parent
REDACTION = r"\[REDACTED_[A-Z_]+\]"


def set_up() -> None:
    st.html(HERE / "style.css")
    _run("one_click.js")


def scroll_to(*keys: str, occasion: int = 0) -> None:
    """Bring the containers with these keys into view, once for each occasion. The last takes priority."""
    _run("follow.js", f"const keys = {json.dumps(keys)}; // {occasion}")


def label(text: str) -> None:
    st.html(f'<div class="label">{escape(text)}</div>')


def tagged_lines(lines: Iterable[tuple[str, str, str]]) -> None:
    """Each line is a tone from style.css, a tag and a text. Placeholders are highlighted."""
    rows = (
        f'<div class="line">{_tag(tone, tag)}<span class="text">{_highlighted(text)}</span></div>'
        for tone, tag, text in lines
    )
    st.html(f"<div>{''.join(rows)}</div>")


def mail_card(subject: str, person: str, body: str, *, is_open: bool) -> None:
    st.html(
        f'<details class="mail"{" open" if is_open else ""}>'
        f"<summary>{escape(subject)}<small>{escape(person)}</small></summary><p>{escape(body)}</p></details>"
    )


def record_card(tone: str, tag: str, subject: str, notes: Iterable[str], body: str) -> None:
    small = "".join(f"<small>{escape(note)}</small>" for note in notes)
    st.html(
        f'<details class="mail record"><summary>{_tag(tone, tag)} {escape(subject)}{small}</summary>'
        f"<p>{escape(body)}</p></details>"
    )


def document(text: str) -> None:
    st.html(f'<div class="document" tabindex="0">{_highlighted(text)}</div>')


def table(headings: Sequence[str], rows: Iterable[Sequence[str]]) -> None:
    head = "".join(f"<th>{escape(text)}</th>" for text in headings)
    body = "".join(f"<tr>{''.join(f'<td>{escape(cell)}</td>' for cell in row)}</tr>" for row in rows)
    st.html(f'<table class="values"><thead><tr>{head}</tr></thead><tbody>{body}</tbody></table>')


def tool_tiles(labels: Mapping[str, str], chosen: Collection[str]) -> None:
    tiles = (
        f'<div class="tile{" chosen" if name in chosen else ""}">{"✓ " if name in chosen else ""}'
        f"{escape(label)}<small>{escape(name)}</small></div>"
        for name, label in labels.items()
    )
    st.html(f'<div class="tiles">{"".join(tiles)}</div>')


def _run(script: str, setting: str = "") -> None:
    code = (HERE / script).read_text(encoding="utf-8")
    st.html(f"<script>{{{setting}\n{code}}}</script>", unsafe_allow_javascript=True)


def _tag(tone: str, text: str) -> str:
    return f'<span class="tag {tone}">{escape(text)}</span>'


def _highlighted(text: str) -> str:
    found = sorted((one for name in TYPES for one in placeholders_in(text, name)), key=len, reverse=True)
    return re.sub("|".join([*map(re.escape, found), REDACTION]), r"<mark>\g<0></mark>", escape(text))
