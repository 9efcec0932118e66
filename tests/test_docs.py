"""Every Python block in the docs and READMEs runs. The blocks of one page share their names."""

import re
from pathlib import Path
from textwrap import dedent

import pytest

from examples.demo import Mailbox, mail_script
from lc_middleware_kit.testing import ScriptedChatModel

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


@pytest.mark.parametrize("name", ["README.md", "README.ja.md"])
def test_the_readmes_code_sends_one_mail(name):
    mailbox = Mailbox()
    names = {"model": ScriptedChatModel(mail_script), **{tool.name: tool for tool in mailbox.tools}}
    (code,) = blocks(ROOT / name)
    exec(code, names)
    assert (names["reply"].status, len(mailbox.outbox)) == ("success", 1)
