"""The masking page: paste a text or drop a file, and see what a model would get."""

from collections.abc import Callable

import streamlit as st
from app import preview
from app.labels import TYPES
from app.markup import document, label, scroll_to, table
from app.page import heading

from lc_middleware_kit import PIIDetectionError

MAX_CHARACTERS, MAX_MEGABYTES = 100_000, 5
CHARACTERS_SHOWN, VALUES_SHOWN = 10_000, 100
SAMPLE = """\
お世話になっております。山田 花子です。
引っ越しましたので、登録内容の変更をお願いします。

新住所: 〒108-0023 東京都港区芝浦9-9-9
電話: ０９０－１２３４－５６７８
メール: hanako.yamada@example.com
生年月日: 1985年4月9日
カード番号: 4111 1111 1111 1111

注文番号 A-20418 の配送先も、山田宛でお願いします。"""
UNREADABLE = {
    "encrypted": "パスワードで保護されています。パスワードを外したコピーでお試しください。",
    "damaged": "ファイルが壊れているか、途中で切れています。",
    "no_text": "画像だけで、文字がありません。先に OCR をかけてください。",
    "too_large": "中身が大きすぎます。分けてお試しください。",
    "missing_extra": "この形式を読むには lc-middleware-kit[files] のインストールが必要です。",
}
UNSUPPORTED = "画像、音声、圧縮ファイルなどは、文字として読めません。"


def use(source: Callable[[], preview.Preview] | None) -> None:
    """Work out the result once, and keep it across reruns and visits to other pages."""
    try:
        st.session_state.preview = source() if source else None
    except PIIDetectionError as error:
        cause = UNREADABLE.get(error.reason, UNSUPPORTED)
        st.session_state.preview = f"読み取れないため、モデルには渡しません。{cause}"


def use_text(text: str | None = None) -> None:
    if text is not None:
        st.session_state.pasted = text
    text = st.session_state.pasted
    st.session_state.uploads += 1  # A new key empties the uploader, whose file is no longer the one shown.
    if len(text) > MAX_CHARACTERS:
        st.session_state.preview = f"{len(text):,} 文字あります。{MAX_CHARACTERS:,} 文字以内にしてください。"
    else:
        use((lambda: preview.of_text(text)) if text.strip() else None)


def use_file(key: str) -> None:
    file = st.session_state[key]
    if file and not file.size:
        st.session_state.preview = "このファイルは空です。"
    else:
        use((lambda: preview.of_file(file.name, file.getvalue(), file.type)) if file else None)


def result(found: preview.Preview) -> None:
    document(found.text[:CHARACTERS_SHOWN])
    if len(found.text) > CHARACTERS_SHOWN:
        st.caption(f"先頭の {CHARACTERS_SHOWN:,} 文字を表示しています。保存すると全文を読めます。")
    if found.has_gaps:
        st.warning("読み取れないページや添付ファイルがあります。その部分はモデルに渡しません。")
    rows = [(TYPES.get(name, name), f"{n} 件", "消去（元に戻せません）") for name, n in found.erased.items()]
    rows += [(TYPES[name], value, placeholder) for name, value, placeholder in found.replaced]
    if not rows:
        st.info("隠すものは見つかりませんでした。")
        return
    label(f"隠した値（{len(found.replaced) + found.erased.total():,} 件）")
    table(["種類", "元の値", "モデルに見える形"], rows[:VALUES_SHOWN])
    if len(rows) > VALUES_SHOWN:
        st.caption(f"ほかに {len(rows) - VALUES_SHOWN:,} 件あります。")
    st.download_button("マスクした文章を保存", found.text, "masked.txt", on_click="ignore")


st.session_state.setdefault("uploads", 0)
heading(
    "マスキングを試す",
    "既定の設定で何が隠れるかを確かめます。入力した内容は、どのモデルにも送りません。",
    lambda: use_text(""),
)
left, right = st.columns(2, gap="medium")
with left:
    with st.form("paste", border=False):
        st.text_area("文章を貼り付ける", key="pasted", height=280, persist_state="session")
        with st.container(horizontal=True, gap="xsmall"):
            st.form_submit_button("確認する", type="primary", on_click=use_text)
            st.form_submit_button("例文で試す", on_click=use_text, args=[SAMPLE])
    uploader = f"file-{st.session_state.uploads}"
    st.file_uploader(
        f"またはファイルをドロップ（テキスト、CSV、メール、Word、Excel、PDF。{MAX_MEGABYTES} MB まで）",
        key=uploader,
        max_upload_size=MAX_MEGABYTES,
        on_change=use_file,
        args=[uploader],
    )
with right, st.container(key="result", gap="xsmall"):
    label("モデルに見えるもの")
    match st.session_state.get("preview"):
        case None:
            st.caption("文章かファイルを入れると、ここに結果が出ます。")
        case str(problem):
            st.error(problem)
        case found:
            result(found)
            st.caption("検出には漏れがありえます。著名な故人や架空の人物の名前は、そのまま残します。")
if st.session_state.get("preview"):
    scroll_to("result", occasion=id(st.session_state.preview))
