"""The app's only HTML. Every text is escaped here; anywhere else, text goes through `st.text`."""

import re
from collections.abc import Collection, Iterable, Mapping
from html import escape

import streamlit as st

PLACEHOLDER = re.compile(r"(?:[A-Z][A-Z_-]*_|u|0XX-)[0-9]{3}[0-9_]*[a-z]?(?:@hidden\.example|-XXXX)?")


def tagged_lines(lines: Iterable[tuple[str, str, str]]) -> None:
    """Each line is a tone from style.css, a tag and a text. Placeholders are highlighted."""
    rows = (
        f'<div class="line"><span class="tag {tone}">{escape(tag)}</span>'
        f'<span class="text">{_highlighted(text)}</span></div>'
        for tone, tag, text in lines
    )
    st.html(f"<div>{''.join(rows)}</div>")


def mail_card(subject: str, person: str, body: str, *, is_open: bool) -> None:
    st.html(
        f'<details class="mail"{" open" if is_open else ""}>'
        f"<summary>{escape(subject)}<small>{escape(person)}</small></summary><p>{escape(body)}</p></details>"
    )


def tool_tiles(labels: Mapping[str, str], chosen: Collection[str]) -> None:
    tiles = (
        f'<div class="tile{" chosen" if name in chosen else ""}">{"✓ " if name in chosen else ""}'
        f"{escape(label)}<small>{escape(name)}</small></div>"
        for name, label in labels.items()
    )
    st.html(f'<div class="tiles">{"".join(tiles)}</div>')


def _highlighted(text: str) -> str:
    return PLACEHOLDER.sub(r"<mark>\g<0></mark>", escape(text))
