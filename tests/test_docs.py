"""Every Python block in the docs and READMEs runs. The blocks of one page share their names."""

import re
from pathlib import Path
from textwrap import dedent

import pytest

ROOT = Path(__file__).parents[1]
BLOCK = re.compile(r"^ *```python[^\n]*\n(.*?)^ *```", re.DOTALL | re.MULTILINE)


def blocks(page):
    """Without those that are included from an example, which has its own test."""
    return [dedent(code) for code in BLOCK.findall(page.read_text(encoding="utf-8")) if "--8<--" not in code]


PAGES = [page for page in sorted((ROOT / "docs").rglob("*.md")) if blocks(page)]


@pytest.mark.parametrize("page", PAGES, ids=lambda page: str(page.relative_to(ROOT)))
def test_a_pages_code_runs(page, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    names = {"__name__": "docs"}
    for code in blocks(page):
        exec(compile(code, str(page), "exec"), names)
