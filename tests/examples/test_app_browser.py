"""The app as its one command serves it, in headless Chromium."""

import re
import shutil
import socket
import subprocess
import sys
from pathlib import Path
from urllib.parse import urlsplit

import pytest
from playwright.sync_api import expect, sync_playwright

MAIN = Path(__file__).parents[2] / "examples" / "app" / "main.py"
CHROMIUM = shutil.which("chromium") or shutil.which("chromium-browser")
QUIET = ["--disable-gpu", "--disable-quic", "--disable-background-networking", "--disable-component-update"]
PATIENCE = 60_000

pytestmark = pytest.mark.skipif(not CHROMIUM, reason="needs chromium on PATH")


@pytest.fixture(scope="module")
def url(tmp_path_factory):
    with socket.create_server(("127.0.0.1", 0)) as free:
        port = free.getsockname()[1]
    command = [
        sys.executable,
        "-u",
        "-m",
        "streamlit",
        "run",
        MAIN,
        f"--server.port={port}",
        "--server.headless=true",
    ]
    folder = tmp_path_factory.mktemp("elsewhere")
    with subprocess.Popen(command, cwd=folder, stdout=subprocess.PIPE, encoding="utf-8") as server:
        try:
            announced = next(line for line in server.stdout if "URL:" in line).split()
            assert announced == ["URL:", f"http://127.0.0.1:{port}"]  # On every interface, it lists several.
            yield announced[1]
        finally:
            server.kill()


@pytest.fixture
def page(url):
    """A page that may ask nothing of any host but the app's."""
    outside = []

    def refuse(route):
        outside.append(route.request.url)
        route.abort()

    with (
        sync_playwright() as playwright,
        playwright.chromium.launch(executable_path=CHROMIUM, args=QUIET) as browser,
    ):
        page = browser.new_page(viewport={"width": 1440, "height": 780})
        page.set_default_timeout(PATIENCE)
        page.route(lambda address: urlsplit(address).hostname != "127.0.0.1", refuse)
        page.goto(url)
        yield page
    assert outside == []


def click(page, name):
    page.get_by_role("button", name=name).click()


def see(page, text):
    expect(page.get_by_text(text).last).to_be_in_viewport(timeout=PATIENCE)


def test_a_draft_is_rejected_edited_and_sent_and_markup_stays_text(page):
    click(page, "田中さんに返信して")
    see(page, "宛先: taro.tanaka@example.co.jp")
    click(page, "差し戻す")
    page.get_by_label("理由").fill("もっと丁寧に")
    click(page, "差し戻しを確定")
    see(page, "平素より大変お世話になっております。")

    markup = "<em>斜体</em> *強調* [リンク](https://example.com)"
    click(page, "編集")
    page.get_by_label("本文").fill(markup)
    click(page, "この内容で送信")
    see(page, "taro.tanaka@example.co.jp に送信しました。")
    page.get_by_role("tab", name="送信済み（1）").click()
    expect(page.get_by_role("tabpanel").get_by_text(markup)).to_be_visible()
    expect(page.get_by_test_id("stMain").locator("em, b, a[href*='example']")).to_have_count(0)


def test_the_other_pages_show_an_outage_and_a_selection(page):
    page.get_by_role("link", name="障害対応").click()
    page.get_by_text("メインのモデルを止める").click()
    click(page, "緑茶の動向と売上を調べて")
    see(page, "146万円")
    see(page, "遮断中")

    page.get_by_role("link", name="ツール選択").click()
    see(page, "track_parcel")
    page.get_by_placeholder("メッセージを入力").fill("明日の天気")
    page.keyboard.press("Enter")
    see(page, "晴れのち曇り")
    expect(page.locator(".chosen")).to_have_text(
        [re.compile("search"), re.compile("get_weather")], timeout=PATIENCE
    )
