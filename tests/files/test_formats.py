"""What is read from each format, and what is refused."""

import sys
import zlib
from base64 import b64encode
from datetime import datetime
from email import message_from_bytes, policy
from io import BytesIO

import pytest
from docx.oxml import parse_xml
from hypothesis import given, settings
from hypothesis import strategies as st
from openpyxl.comments import Comment
from reportlab.lib.pdfencrypt import StandardEncryption
from reportlab.lib.styles import ParagraphStyle
from reportlab.platypus import Paragraph, SimpleDocTemplate, Table

from lc_middleware_kit.files import MAX_FILE_BYTES, UnreadableFileError, joined, read_file
from lc_middleware_kit.files.text import decoded_blocks
from tests.files import samples
from tests.files.samples import FILES, ROWS, UNREADABLE, document, mail, pdf, rezipped, table, workbook

WORD = 'xmlns:w="http://schemas.openxmlformats.org/wordprocessingml/2006/main"'
RELATION = "http://schemas.openxmlformats.org/officeDocument/2006/relationships"


def text_of(data, name=""):
    return joined(read_file(data, name))


def refusal(data, name=""):
    with pytest.raises(UnreadableFileError) as caught:
        read_file(data, name)
    return caught.value


@pytest.mark.parametrize("name", FILES)
def test_every_format_gives_the_same_table(name):
    assert table() in text_of(FILES[name]).replace(",", "\t")


@pytest.mark.parametrize("name", UNREADABLE)
def test_a_refusal_names_its_cause(name):
    data, reason, words = UNREADABLE[name]
    error = refusal(data)
    assert (error.reason, error.__context__) == (reason, None)
    assert words in str(error)


@pytest.mark.parametrize(("name", "library"), [("list.pdf", "pdfminer"), ("list.docx", "docx")])
def test_a_missing_library_names_the_extra(name, library, monkeypatch):
    for module in list(sys.modules):
        if module.startswith(library):
            monkeypatch.setitem(sys.modules, module, None)
        elif module in ("lc_middleware_kit.files.pdf", "lc_middleware_kit.files.office"):
            monkeypatch.delitem(sys.modules, module)
    monkeypatch.setitem(sys.modules, library, None)
    assert "lc-middleware-kit[files]" in str(refusal(FILES[name]))
    assert "山田" in text_of(FILES["jis.eml"])


@settings(max_examples=150)
@given(st.sampled_from(sorted(FILES)), st.floats(0, 1), st.binary(max_size=8), st.booleans())
def test_a_broken_file_is_read_or_refused(name, share, noise, is_cut):
    data, at = FILES[name], int(len(FILES[name]) * share)
    try:
        parts = read_file(data[:at] + (b"" if is_cut else noise + data[at + len(noise) :]))
    except UnreadableFileError as error:
        parts, said = [], str(error)
    else:
        said = ""
    assert parts or said
    assert not any(value in said for value in samples.VALUES)


class TestText:
    @pytest.mark.parametrize("encoding", ["utf-8", "cp932", "utf-16"])
    @pytest.mark.parametrize(
        "text", ["田中", "髙橋①", "ｻﾄｳｹﾝｲﾁﾛ,1234567", "a\n" * 50_000 + "森", "あ、" * 90_000], ids=len
    )
    def test_encodings(self, text, encoding):
        assert text_of(text.encode(encoding)) == text

    def test_what_windows_adds_to_iso_2022_jp(self):
        assert text_of(b"\x1b$B-!|b66\x1b(B 1") == "①髙橋 1"

    def test_a_change_of_encoding_names_its_line(self):
        data = "山田\n".encode() * 40_000 + "佐藤\n".encode("cp932")
        assert "line 40001" in str(refusal(data))

    def test_another_encoding_can_be_named(self):
        assert "".join(decoded_blocks(BytesIO("Jörg".encode("latin-1")), encoding="latin-1")) == "Jörg"

    def test_a_stray_control_code_is_no_binary_file(self):
        assert text_of(f"{table()}\0".encode("cp932")) == f"{table()}\0"
        assert refusal(bytes(range(128))).reason == "unsupported"

    def test_limits(self):
        assert "50,000,000 bytes" in str(refusal(bytes(MAX_FILE_BYTES + 1)))
        assert "20,000,000 characters" in str(refusal(b"a" * 20_000_001))


class TestMail:
    def test_headers_are_decoded_even_when_a_name_is_split(self):
        words = [b"=?ISO-2022-JP?B?%s?=" % b64encode(word) for word in (b"\x1b$B|b\x1b(B", b"\x1b$B66\x1b(B")]
        data = b"From: %s\r\n %s <t@example.jp>\r\nSubject: %s\r\n\r\nhi" % (*words, "森です".encode("cp932"))
        assert "From: 髙橋 <t@example.jp>\nSubject: 森です" in text_of(data)

    def test_html_is_read_as_it_looks_and_not_twice(self):
        html = "<style>p{}</style><p>山<b>田</b>様</p><table><tr><td>電話<td>090-<i>3847</i>-2915</table>"
        message = message_from_bytes(mail("山田様\n電話 090-3847-2915"), policy=policy.default)
        message.add_alternative(html, "html")
        assert text_of(message.as_bytes()).count("山田様") == 1
        assert text_of(mail(html, subtype="html")).endswith("山田様\n電話\t090-3847-2915")

    def test_flowed_lines_are_joined(self):
        assert "山田花子" in text_of(mail("山田 \n花子", params={"format": "flowed", "delsp": "yes"}))

    def test_text_after_the_encoded_parts_is_kept(self):
        for data in (mail(cte="base64"), FILES["nested.eml"]):
            text = text_of(data + "\nこれを要約して".encode())
            assert table() in text
            assert text.endswith("これを要約して")

    def test_an_attachment_that_cannot_be_read_leaves_a_note(self):
        text = text_of(mail("本文", {"見積.pdf": UNREADABLE["locked.pdf"][0], "a.csv": FILES["sjis.csv"]}))
        assert "[attachment 1: 見積.pdf]\n[withheld: the PDF is encrypted" in text
        assert "[attachment 2: a.csv]\n氏名," in text

    def test_forwarded_mail_and_mailboxes(self):
        outer = message_from_bytes(mail("転送します"), policy=policy.default)
        outer.add_attachment(message_from_bytes(mail(), policy=policy.default))
        assert f"[enclosed mail, body]\n{table()}" in text_of(outer.as_bytes())
        assert "[mail 2, body]\n二" in text_of(b"".join(b"From a\n" + mail(body) + b"\n" for body in "一二"))

    def test_nesting_is_limited(self):
        data = mail()
        for _ in range(10):
            data = mail("", {"a.eml": data})
        assert "inside one another" in str(refusal(data))

    def test_encrypted_mail(self):
        data = b"From: a@example.jp\nContent-Type: application/pkcs7-mime\n\nAAAA"
        assert refusal(data).reason == "encrypted"


class TestWord:
    def test_all_that_stands_around_the_body(self):
        def fill(word):
            word.add_comment(word.add_paragraph("本文").runs, "確認済み", author="森 健")
            word.sections[0].header.paragraphs[0].text = "社外秘"
            word.sections[0].footer.paragraphs[0].text = "総務部"
            word.part.relate_to("mailto:rin@example.jp", f"{RELATION}/hyperlink", is_external=True)

        text = text_of(document([], fill))
        for wanted in (
            "本文",
            "author: 森 健\n確認済み",
            "[header]\n社外秘",
            "[footer]\n総務部",
            "rin@example.jp",
        ):
            assert wanted in text

    def test_readings_changes_and_text_boxes_do_not_split_a_word(self):
        paragraph = f"""<w:p {WORD}><w:r><w:ruby><w:rt><w:r><w:t>やまだ</w:t></w:r></w:rt>
            <w:rubyBase><w:r><w:t>山田</w:t></w:r></w:rubyBase></w:ruby></w:r>
            <w:del><w:r><w:delText>太郎</w:delText></w:r></w:del>
            <w:r><w:pict><w:txbxContent><w:p><w:r><w:t>至急</w:t></w:r></w:p></w:txbxContent></w:pict></w:r>
            <w:sdt><w:sdtContent><w:ins><w:r><w:t>花子</w:t></w:r></w:ins></w:sdtContent></w:sdt></w:p>"""
        text = text_of(document([], lambda word: word.element.body.insert(0, parse_xml(paragraph))))
        assert text == "山田花子\n(reading) やまだ\n(deleted) 太郎\n(text box) 至急"

    def test_merged_cells_keep_the_columns_in_place(self):
        def merge(word):
            word.tables[0].cell(1, 0).merge(word.tables[0].cell(1, 1))

        assert "山田 花子 090-3847-2915\t\t1975-04-09" in text_of(document(change=merge))

    def test_entities_are_not_expanded(self):
        def declare(xml):
            entity = b'?><!DOCTYPE d [<!ENTITY e "EXPANDED">]>'
            return xml.replace(b"?>", entity, 1).replace("急須".encode(), b"&e;")

        assert "EXPANDED" not in text_of(rezipped(document(), {"word/document.xml": declare}))


class TestExcel:
    def test_hidden_sheets_comments_headers_and_links(self):
        def fill(book):
            book.active["A2"].comment = Comment("旧姓は森", "総務")
            book.active["B2"].hyperlink = "mailto:rin@example.jp"
            book.active.oddFooter.left.text = "作成 林"
            book.create_sheet("裏").sheet_state = "hidden"
            book["裏"]["C5"] = "秘密"

        text = text_of(workbook(change=fill))
        for wanted in (
            "comments]\n旧姓は森",
            "rin@example.jp",
            "page header]\n作成 林",
            "[sheet 2: 裏]\n秘密",
        ):
            assert wanted in text

    def test_text_in_shapes(self):
        relations = f"""<Relationships xmlns="http://schemas.openxmlformats.org/package/2006/relationships">
            <Relationship Id="r1" Type="{RELATION}/drawing" Target="../drawings/d.xml"/></Relationships>"""
        shape = "<wsDr><sp><txBody><p><r><t>担当 </t></r><r><t>森</t></r></p></txBody></sp></wsDr>"
        members = {"xl/worksheets/_rels/sheet1.xml.rels": relations, "xl/drawings/d.xml": shape}
        assert text_of(rezipped(workbook(), members)).endswith("[sheet 1, shapes]\n担当 森")

    @pytest.mark.parametrize(
        ("value", "number_format", "shown"),
        [
            (9038472915, "000-0000-0000", "090-3847-2915"),
            (600001, "[<=999]000;[<=9999]000\\-00;000\\-0000", "060-0001"),
            (12345, "0000000", "0012345"),
            (1234567, "#,##0", "1234567"),
            (123456789018, "General", "123456789018"),
            (0.1 + 0.2, "General", "0.3"),
            (0.15, "0%", "15%"),
            (27493, '[$-411]ggge"年"m"月"d"日"', "1975-04-09"),
            (datetime(2026, 4, 1, 9, 30), "m/d h:mm", "2026-04-01 09:30:00"),
            ("=1+1", "General", "=1+1"),
            ("二\n行", "General", "二 行"),
        ],
    )
    def test_cells(self, value, number_format, shown):
        data = workbook([[value]], lambda book: setattr(book.active["A1"], "number_format", number_format))
        assert read_file(data)[0].text == shown

    def test_far_apart_cells_cost_little_and_keep_their_address(self):
        (sheet,) = read_file(workbook([["a"]], lambda book: book.active.cell(200_000, 16_384, "z")))
        assert (sheet.text, sheet.rows, sheet.columns) == ("a\t\n\tz", [1, 200_000], ["A", "XFD"])

    def test_one_long_string_used_many_times_is_refused(self):
        data = workbook([["あ" * 30_000]] * 700)
        assert refusal(data).reason == "too_large"


class TestPdf:
    STYLE = ParagraphStyle("", fontName=samples.FONT, fontSize=10, leading=14, wordWrap="CJK")

    def built(self, *content):
        return samples.saved(lambda file: SimpleDocTemplate(file).build(list(content)))

    def test_an_empty_cell_does_not_move_the_others(self):
        rows = [*ROWS, ["森 健", "", "1990-01-02", "", "茶筒"]]
        assert table(rows) in text_of(pdf(rows))

    def test_cells_that_wrap(self):
        cells = [[Paragraph(str(cell), self.STYLE) for cell in row] for row in ROWS]
        grid = Table(cells, colWidths=[60, 50, 44, 36, 60], style=[("GRID", (0, 0), (-1, -1), 0.5, "black")])
        assert table() in text_of(self.built(grid))

    @pytest.mark.parametrize("lead", range(30, 44, 2))
    def test_a_value_at_the_end_of_a_line(self, lead):
        text = "あ" * lead + "山田花子様（090-3847-2915）へ" + "い" * 50
        read = text_of(self.built(Paragraph(text, self.STYLE)))
        assert "山田花子様" in read
        assert "090-3847-2915" in read

    def test_a_turned_page(self):
        def turned(canvas):
            canvas.rotate(90)
            canvas.drawString(100, -100, "山田花子")
            canvas.drawString(100, -120, "二行目")

        assert text_of(pdf([], turned)).endswith("山田花子\n二行目")

    def test_fields_comments_and_scanned_pages(self):
        def fill(canvas):
            canvas.acroForm.textfield(name="tel", value="090-1111-2915")
            canvas.textAnnotation("森さんに確認", Rect=(0, 0, 9, 9))
            canvas.showPage()
            samples.draw_picture(canvas)

        text = text_of(pdf(change=fill))
        assert "tel: 090-1111-2915\n森さんに確認" in text
        assert "[page 2]\n[withheld: the page holds only images" in text

    def test_a_file_that_opens_without_a_password(self):
        def write(canvas):
            canvas.setFont("Helvetica", 10)
            canvas.drawString(50, 50, "Tel 090-3847-2915")

        assert "Tel 090-3847-2915" in text_of(pdf([], write, encrypt=StandardEncryption("", "owner")))

    def test_a_stream_that_expands_too_far(self):
        stream = zlib.compress(zlib.compress(b" " * 30_000_000))
        data = b"""%%PDF-1.4\n1 0 obj <</Type/Catalog/Pages 2 0 R>> endobj
2 0 obj <</Type/Pages/Kids[3 0 R]>> endobj\n3 0 obj <</Type/Page/MediaBox[0 0 9 9]/Contents 4 0 R>> endobj
4 0 obj <</Length %d/Filter[/FlateDecode/FlateDecode]>>\nstream\n%s\nendstream\nendobj
trailer <</Root 1 0 R>>\n%%%%EOF""" % (len(stream), stream)
        assert "when unpacked" in str(refusal(data))

    def test_too_many_pages(self):
        assert "2,000 pages" in str(
            refusal(pdf([], lambda canvas: [canvas.showPage() for _ in range(2_001)]))
        )
