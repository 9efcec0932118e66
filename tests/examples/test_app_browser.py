"""The app as its one command serves it, in headless Chromium, at desktop and phone widths."""

import os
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
SCREENS = {"desktop": {"width": 1440, "height": 780}, "phone": {"width": 390, "height": 740}}
ADDRESS = "taro.tanaka@example.co.jp"
SENT = f"{ADDRESS} に送信しました。"
# With no GPU, drawing animations would be most of the work.
STILL = "* { animation: none !important; transition: none !important; caret-color: transparent !important; }"
IS_ON_TOP = """element => {
    const box = element.getBoundingClientRect();
    return element.contains(document.elementFromPoint(box.x + box.width / 2, box.y + box.height / 2));
}"""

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
    keyless = {name: value for name, value in os.environ.items() if not name.endswith("_API_KEY")}
    with subprocess.Popen(
        command, cwd=folder, env=keyless, stdout=subprocess.PIPE, encoding="utf-8"
    ) as server:
        try:
            announced = next(line for line in server.stdout if "URL:" in line).split()
            assert announced == ["URL:", f"http://127.0.0.1:{port}"]  # On every interface, it lists several.
            yield announced[1]
        finally:
            server.kill()


class Tab:
    """What a user does in a browser tab."""

    def __init__(self, page):
        self.page = page
        self.main = page.get_by_test_id("stMain")
        self.exchanges = page.locator("[class*=st-key-exchange-]")
        self.cards = page.locator("[class*=st-key-approval-]")
        self.is_phone = page.viewport_size["width"] < 640

    def settle(self):
        app = self.page.get_by_test_id("stApp")
        expect(app).to_have_attribute("data-test-script-state", "notRunning")
        expect(self.page.locator("[data-stale=true]")).to_have_count(0)

    def sidebar(self, *, is_open):
        sidebar = self.page.get_by_test_id("stSidebar")
        if self.is_phone and (sidebar.get_attribute("data-collapsed") == "false") != is_open:
            name = "stExpandSidebarButton" if is_open else "stSidebarCollapseButton"
            self.page.get_by_test_id(name).click()
        return sidebar

    def open(self, name, title):
        link = self.sidebar(is_open=True).get_by_role("link", name=name)
        heading = self.page.get_by_role("heading", name=title)
        link.click()
        try:
            expect(heading).to_be_visible(timeout=PATIENCE / 6)
        except AssertionError:  # On a starved machine, Streamlit may let the old page's timer undo the click.
            link.click()
            expect(heading).to_be_visible()
        self.sidebar(is_open=False)
        self.settle()
        return self

    def start(self, name, title):
        if not self.page.get_by_role("heading", name=title).count():
            self.open(name, title)
        marker = self.page.locator("[class*=st-key-resets-]").first
        resets = int(re.search(r"st-key-resets-(\d+)", marker.get_attribute("class"))[1])
        self.click("リセット")
        expect(self.page.locator(f".st-key-resets-{resets + 1}")).to_be_attached()
        expect(self.exchanges.or_(self.cards).or_(self.page.locator(".document, .record"))).to_have_count(0)
        self.settle()
        return self

    def button(self, name):
        return self.page.get_by_role("button", name=name).first

    def click(self, name):
        self.button(name).click()

    def say(self, message):
        self.page.get_by_placeholder("メッセージを入力").fill(message)
        self.page.keyboard.press("Enter")

    def see(self, text):
        """The text is on the screen, with no scrolling."""
        expect(self.page.get_by_text(text).last).to_be_in_viewport()

    def is_told(self, text):
        """The same, on the user's side of the last exchange."""
        expect(self.exchanges.last.locator("[class*=user-side]").get_by_text(text)).to_be_in_viewport()

    def has(self, text):
        expect(self.page.get_by_text(text).last).to_be_visible()

    def has_sent(self, number):
        expect(self.page.get_by_role("tab", name=f"送信済み（{number}）")).to_be_visible()

    def can_reach(self, element):
        element.scroll_into_view_if_needed()
        return element.evaluate(IS_ON_TOP)


@pytest.fixture(scope="module")
def browser():
    expect.set_options(timeout=PATIENCE)
    with (
        sync_playwright() as playwright,
        playwright.chromium.launch(executable_path=CHROMIUM, args=QUIET) as browser,
    ):
        yield browser


@pytest.fixture(scope="module", params=SCREENS)
def page(request, browser, url):
    """One page for all the tests of a width, as loading it costs more than a test. It asks no other host."""
    outside = []

    def refuse(route):
        outside.append(route.request.url)
        route.abort()

    with browser.new_page(viewport=SCREENS[request.param], reduced_motion="reduce") as page:
        page.set_default_timeout(PATIENCE)
        page.route(lambda address: urlsplit(address).hostname != "127.0.0.1", refuse)
        page.goto(url)
        page.add_style_tag(content=STILL)
        expect(page.get_by_placeholder("メッセージを入力")).to_be_visible()
        yield page
    assert outside == []


@pytest.fixture
def tab(page):
    tab = Tab(page)
    yield tab
    page.keyboard.press("Escape")  # A failed test may leave a dialog open.
    assert page.get_by_test_id("stException").count() == 0
    assert tab.main.evaluate("main => main.scrollWidth <= main.clientWidth")


@pytest.fixture
def drafted(tab):
    tab.start("メール", "メールアシスタント").click("田中さんに返信して")
    tab.is_told(f"宛先: {ADDRESS}")
    tab.settle()
    return tab


def test_a_bad_address_is_explained_beside_its_field_and_the_edit_stays(drafted, page):
    markup = "<em>斜体</em> *強調* [リンク](https://example.com)"
    drafted.click("編集")
    page.get_by_label("本文").fill(markup)
    for typo, cause in {"taro@example,co.jp": "カンマがあります", "田中さん": "「@」がありません"}.items():
        page.get_by_label("宛先").fill(typo)
        drafted.click("この内容で送信")
        expect(page.locator(".st-key-field-to").get_by_role("alert")).to_contain_text(cause)
        expect(page.get_by_label("宛先")).to_have_value(typo)
    page.get_by_label("宛先").fill(" ｏｆｆｉｃｅ＠example。com")
    drafted.button("この内容で送信").dblclick()
    drafted.is_told("office@example.com に送信しました。")
    page.get_by_role("tab", name="送信済み（1）").click()
    expect(page.get_by_role("tabpanel").get_by_text(markup)).to_be_visible()
    expect(drafted.main.locator("em, b, a[href*='example']")).to_have_count(0)


def test_a_double_click_is_one_success(drafted):
    drafted.button("承認して送信").dblclick(delay=30)
    drafted.is_told(SENT)
    drafted.has_sent(1)
    expect(drafted.exchanges).to_have_count(2)


def test_a_draft_outlasts_a_new_message_and_an_unknown_request_does_nothing(drafted):
    drafted.say("田中さんのメールを削除して")
    drafted.is_told("何もしていません")
    drafted.is_told("承認待ちのまま残っています")
    drafted.click("承認して送信")
    drafted.is_told(SENT)
    drafted.has_sent(1)


def test_a_known_reason_brings_a_new_draft_and_another_gets_the_choices(drafted, page):
    for reason, answer in {"もっと丁寧に": "平素より大変", "英語にして": "できる直し方は"}.items():
        drafted.click("差し戻す")
        page.get_by_label("理由").fill(reason)
        drafted.click("差し戻しを確定")
        drafted.is_told(answer)
        drafted.settle()
    expect(drafted.cards).to_have_count(0)
    drafted.has_sent(0)


def test_a_new_card_in_a_long_chat_is_scrolled_to_and_nothing_is_covered(tab, page):
    tab.start("メール", "メールアシスタント").say("こんにちは\n" * 60)
    tab.has("何もしていません")
    tab.click("田中さんに返信して")
    expect(tab.cards).to_be_in_viewport(ratio=0.99)
    tab.settle()
    page.keyboard.press("Shift")  # The page stops following the card once the user acts.
    parts = [*tab.cards.get_by_role("button").all(), *tab.exchanges.last.locator(".line").all()]
    assert len(parts) > 3
    assert all(tab.can_reach(part) for part in [*parts, page.get_by_placeholder("メッセージを入力")])


def test_a_new_topic_gets_a_new_selection(tab):
    tab.start("ツール選択", "ツールの自動選択")
    turns = {"明日の天気": ["get_weather"], "大阪は？": ["get_weather"], "富士山の高さは？": []}
    for number, (message, tools) in enumerate(turns.items()):
        tab.say(message)
        expect(tab.exchanges.nth(number).locator(".chosen small")).to_have_text(["search", *tools])
        tab.settle()


def test_each_turn_has_its_own_timeline_and_a_limit_is_named(tab):
    tab.start("障害対応", "障害に強いエージェント").click("緑茶、紅茶、麦茶、ココアの動向は？")
    expect(tab.exchanges).to_have_count(1)
    tab.click("新商品が売れるまで確認して")  # The first turn may still be running.
    tab.is_told("達した上限: モデル呼び出しの回数")
    expect(tab.exchanges.last).to_contain_text("到達したため終了")
    first, second = tab.exchanges.all_inner_texts()
    assert ("search_web" in first, "query_database" in first) == (True, False)
    assert ("search_web" in second, "query_database" in second) == (False, True)
    assert "ココアの動向: 回数の上限" in first
    tab.has(re.compile(r"モデル呼び出し\s0 / 5"))


def test_an_answer_outlasts_a_visit_to_another_page_and_the_breaker_cools(tab):
    tab.start("障害対応", "障害に強いエージェント").page.get_by_text("メインのモデルを止める").click()
    tab.settle()
    tab.click("緑茶の動向と売上を調べて")  # Its retries take seconds.
    expect(tab.exchanges).to_have_count(1)
    tab.open("マスキング", "マスキングを試す").open("障害対応", "障害に強いエージェント")
    tab.is_told("146万円")
    tab.has("ブレーカーで遮断")
    tab.has("次の呼び出しで試します")


def test_a_model_that_cannot_be_used_names_the_cause_and_the_draft_stays(drafted, page):
    sidebar = drafted.sidebar(is_open=True)
    sidebar.get_by_text("OpenAI").click()
    for name, cause in {"gpt-4o": "プロバイダー:モデル", "OpenAI:gpt-4o": "export OPENAI_API_KEY"}.items():
        sidebar.get_by_label("モデル名").fill(name)
        page.keyboard.press("Enter")
        drafted.has(cause)
    sidebar.get_by_text("スクリプト（キー不要）").click()
    drafted.sidebar(is_open=False)
    expect(drafted.cards).to_have_count(1)


def test_the_inbox_lists_every_thread_and_keeps_who_answered(drafted, page):
    drafted.open("承認トレイ", "承認トレイ").click("同僚の依頼を追加")
    expect(drafted.cards).to_contain_text([ADDRESS, "hanako.sato@", "ichiro.suzuki@"])
    expect(drafted.button("承認して送信")).to_be_enabled()
    page.get_by_label("承認者の名前").fill("高橋 <b>実</b>")
    drafted.click("承認して送信")
    expect(drafted.cards).to_have_count(2)
    expect(drafted.button("承認して送信")).to_be_enabled()
    # The second half of a slow double click, now that the next draft has taken the place of the first.
    drafted.button("承認して送信").dispatch_event("click", {"detail": 2})
    drafted.click("差し戻す")
    page.get_by_label("理由").fill("中止")
    drafted.click("差し戻しを確定")
    drafted.see("送信を取りやめました。")
    expect(page.locator(".record")).to_contain_text(
        [re.compile("差し戻し.*hanako.*理由: 中止"), re.compile("送信済み.*taro.*高橋 <b>実</b>が承認")]
    )
    drafted.open("メール", "メールアシスタント").is_told(SENT)
    drafted.has_sent(1)


def test_text_and_files_show_what_would_be_hidden(tab, page):
    tab.start("マスキング", "マスキングを試す")
    page.get_by_label("文章を貼り付ける").fill("<b>連絡先</b>は rin@example.com、カードは 4111111111111111")
    tab.click("確認する")
    shown, values = page.locator(".document"), page.locator(".values")
    expect(shown).to_be_in_viewport()
    expect(shown.locator("mark")).to_have_count(2)
    expect(shown).to_have_text(re.compile("^<b>連絡先</b>は (?!.*(rin@|4111))"))
    expect(values).to_contain_text(re.compile("カード番号.*消去.*メールアドレスrin@example.com"))

    def drop(name, data):
        tab.settle()
        file = {"name": name, "mimeType": "application/octet-stream", "buffer": data}
        page.locator("input[type=file]").set_input_files(file)

    drop("名簿.csv", "氏名,電話\n森田 葵,090-3847-2915\n".encode("cp932"))
    expect(values).to_contain_text(re.compile("森田 葵.*090-3847-2915"))
    expect(shown).not_to_contain_text("森田")
    drop("写真.png", b"\x89PNG\r\n\x1a\n")
    tab.see("文字として読めません")
    expect(shown).to_have_count(0)
