"""The docs' code runs, translations keep up, and the built site works in a browser with no network."""

import os
import re
import shutil
import subprocess
import sys
from functools import partial
from http.server import SimpleHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path
from textwrap import dedent
from threading import Thread

import pytest
from playwright.sync_api import expect, sync_playwright

ROOT = Path(__file__).parents[1]
BLOCK = re.compile(r"^ *```python[^\n]*\n(.*?)^ *```", re.DOTALL | re.MULTILINE)


def blocks(page):
    """Without those that are included from an example, which has its own test."""
    return [dedent(code) for code in BLOCK.findall(page.read_text(encoding="utf-8")) if "--8<--" not in code]


PAGES = [page for page in sorted((ROOT / "docs").rglob("*.md")) if blocks(page)]


@pytest.mark.parametrize("page", PAGES, ids=lambda page: str(page.relative_to(ROOT)))
def test_a_pages_code_runs(page, tmp_path, monkeypatch):
    """The blocks of one page share their names."""
    monkeypatch.chdir(tmp_path)
    names = {"__name__": "docs"}
    for code in blocks(page):
        exec(compile(code, str(page), "exec"), names)


@pytest.mark.parametrize("name", ["README.md", "README.ja.md"])
def test_the_readmes_code_sends_one_mail(name, capsys):
    (code,) = blocks(ROOT / name)
    exec(code, names := {})
    seen, sent = capsys.readouterr().out.splitlines()
    assert re.sub(r"\d+", "", seen) in re.sub(r"\d+", "", code)
    assert "田中" not in seen
    assert (names["reply"].status, sent) == ("success", "Sent to tanaka@example.co.jp")


def outline(page):
    """What a translation shares with its original: headings, table rows, bullets and all code."""
    text = (ROOT / "docs" / page).read_text(encoding="utf-8")
    shape = re.findall(r"^(#+ |\||- )", text, re.MULTILINE)
    return shape, re.findall(r"^```[^\n]*\n(.*?)^```", text, re.DOTALL | re.MULTILINE)


@pytest.mark.parametrize("original", ["tutorial.md", "middleware/guard.md"])
def test_a_japanese_page_has_the_outline_of_its_original(original):
    assert outline(f"ja/{Path(original).name}") == outline(original)


@pytest.fixture(scope="module")
def site(tmp_path_factory):
    pytest.importorskip("mkdocs", reason="needs the docs dependency group")
    folder = tmp_path_factory.mktemp("site")
    command = [sys.executable, "-m", "mkdocs", "build", "--quiet", "--site-dir", folder]
    subprocess.run(command, cwd=ROOT, env=os.environ | {"NO_MKDOCS_2_WARNING": "1"}, check=True)
    return folder


def test_the_api_reference_defines_every_name_of_the_kit_that_it_uses(site):
    text = (site / "api" / "index.html").read_text(encoding="utf-8")
    assert 'href="#lc_middleware_kit.AgentResponse"' in text
    # A name with no definition to link to becomes a span, as does each row of a table of attributes.
    unlinked = set(re.findall(r'<span title="(lc_middleware_kit[\w.]*)"', text))
    attributes = {name for name in unlinked if re.search(r"\.[A-Z]\w*\.\w+$", name)}
    assert attributes
    assert unlinked - attributes == set()


def test_no_page_embeds_anything_from_another_host(site):
    remote = re.compile(r'<(?!a )\w+ [^>]*\b(?:src|href)="(?:https?:)?//|class="mermaid"')
    assert [page for page in site.rglob("*.html") if remote.search(page.read_text(encoding="utf-8"))] == []


@pytest.fixture(scope="module")
def tab(site):
    """A browser tab on the site, which may ask nothing of any other host."""
    if not (chromium := shutil.which("chromium") or shutil.which("chromium-browser")):
        pytest.skip("needs chromium on PATH")
    handler, outside = partial(SimpleHTTPRequestHandler, directory=site), []
    quiet = ["--disable-gpu", "--disable-background-networking", "--disable-component-update"]

    def refuse(route):
        outside.append(route.request.url)
        route.abort()

    with ThreadingHTTPServer(("127.0.0.1", 0), handler) as server, sync_playwright() as playwright:
        Thread(target=server.serve_forever, daemon=True).start()
        url = f"http://127.0.0.1:{server.server_port}/"
        page = playwright.chromium.launch(executable_path=chromium, args=quiet).new_page(base_url=url)
        page.set_default_timeout(120_000)
        page.route(lambda address: not address.startswith(url), refuse)
        yield page
        server.shutdown()
    assert outside == []


def test_diagrams_draw(site, tab):
    pages = [
        page for page in (ROOT / "docs").rglob("*.md") if "```mermaid" in page.read_text(encoding="utf-8")
    ]
    assert pages
    for page in pages:
        tab.goto(f"{page.relative_to(ROOT / 'docs').with_suffix('').as_posix()}/")
        assert tab.locator("img.diagram").first.evaluate("image => image.naturalWidth") > 0


def test_search_finds_japanese_and_english_words(tab):
    tab.goto("ja/tutorial/")
    assert tab.locator("html").get_attribute("lang") == "ja"
    for word, page in [
        ("電話番号", "ja/tutorial/"),
        ("個人情報", "ja/guard/"),
        ("マイナンバー", "ja/tutorial/"),
        ("プレースホルダー", "ja/guard/"),
        ("チェックポインター", "ja/guard/"),
        ("暗号化", "ja/guard/"),
        ("返金", "guides/support-desk/"),
        ("trusted_hosts", "middleware/guard/"),
        ("fallback", "middleware/resilience/"),
    ]:
        box, results = tab.locator(".md-search__input"), tab.locator(".md-search-result__list")
        box.fill("")
        box.press("End")  # The theme searches when a key is released.
        expect(results).to_be_empty(timeout=60_000)
        box.fill(word)
        box.press("End")
        expect(results.locator(f'a[href*="/{page}"]').first, word).to_be_attached(timeout=60_000)
