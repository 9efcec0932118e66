"""Builds one small customer list in each format."""

from base64 import b64encode
from datetime import date
from email.message import EmailMessage
from io import BytesIO
from zipfile import ZIP_DEFLATED, ZipFile

import docx
import openpyxl
import xlwt
from PIL import Image
from reportlab.lib.utils import ImageReader
from reportlab.pdfbase.cidfonts import UnicodeCIDFont
from reportlab.pdfbase.pdfmetrics import registerFont
from reportlab.pdfgen.canvas import Canvas

ROWS = [
    ["氏名", "電話番号", "生年月日", "口座番号", "商品"],
    ["山田 花子", "090-3847-2915", date(1975, 4, 9), 5520918, "急須"],
    ["佐藤 健一", "080-5521-7346", date(1982, 11, 23), 7731046, "湯のみ"],
]
VALUES = [str(cell) for row in ROWS[1:] for cell in row[:4]]
FONT = "HeiseiMin-W3"
registerFont(UnicodeCIDFont(FONT))


def saved(save):
    save(file := BytesIO())
    return file.getvalue()


def table(rows=ROWS, mark="\t"):
    return "\n".join(mark.join(map(str, row)) for row in rows)


def encoded(data):
    return b64encode(data).decode()


def png():
    return saved(lambda file: Image.new("RGB", (8, 8)).save(file, "PNG"))


def workbook(rows=ROWS, change=lambda book: None):
    book = openpyxl.Workbook()
    book.active.title = "顧客"
    for row in rows:
        book.active.append(row)
    change(book)
    return saved(book.save)


def old_workbook(rows=ROWS):
    book, as_date = xlwt.Workbook(), xlwt.easyxf(num_format_str="yyyy/m/d")
    sheet = book.add_sheet("顧客")
    for y, row in enumerate(rows):
        for x, cell in enumerate(row):
            sheet.write(y, x, cell, *[as_date] * isinstance(cell, date))
    return saved(book.save)


def document(rows=ROWS, change=lambda document: None):
    word = docx.Document()
    if rows:
        grid = word.add_table(0, len(rows[0]))
        for row in rows:
            for cell, value in zip(grid.add_row().cells, row, strict=True):
                cell.text = str(value)
    change(word)
    return saved(word.save)


def pdf(rows=ROWS, change=lambda canvas: None, **options):
    """It is drawn a column at a time, as report writers do."""
    canvas = Canvas(file := BytesIO(), **options)
    for start in range(0, len(rows) or 1, 40):
        if start:
            canvas.showPage()
        canvas.setFont(FONT, 10)
        for x, column in enumerate(zip(*rows[start : start + 40], strict=True)):
            for y, cell in enumerate(column):
                canvas.drawString(50 + 100 * x, 780 - 18 * y, str(cell))
    change(canvas)
    canvas.save()
    return file.getvalue()


def draw_picture(canvas):
    canvas.drawImage(ImageReader(BytesIO(png())), 50, 50)


def mail(body=None, attachments=(), *, charset="iso-2022-jp", **options):
    message = EmailMessage()
    message["From"], message["Subject"] = "desk <desk@example.com>", "名簿"
    message.set_content(table() if body is None else body, charset=charset, **options)
    for name, data in dict(attachments).items():
        message.add_attachment(data, "application", "octet-stream", filename=name)
    return message.as_bytes()


def rezipped(data, changes):
    """An Office file with some members added, or changed by a function."""
    with ZipFile(BytesIO(data)) as old, ZipFile(file := BytesIO(), "w", ZIP_DEFLATED) as new:
        members = {name: old.read(name) for name in old.namelist()}
        members |= {name: to(members[name]) if callable(to) else to for name, to in changes.items()}
        for name, content in members.items():
            new.writestr(name, content)
    return file.getvalue()


FILES = {
    "utf8.csv": table(mark=",").encode("utf-8-sig"),
    "sjis.csv": table(mark=",").encode("cp932"),
    "jis.txt": table().encode("iso-2022-jp"),
    "utf16.txt": table().encode("utf-16"),
    "jis.eml": mail(),
    "quoted.eml": mail(charset="shift_jis", cte="quoted-printable"),
    "nested.eml": mail("添付します", {"list.xlsx": workbook()}),
    "list.docx": document(),
    "list.xlsx": workbook(),
    "list.xls": old_workbook(),
    "list.pdf": pdf(),
}
# Office keeps an encrypted file in its old container, under this name.
_ENCRYPTED = b"\xd0\xcf\x11\xe0\xa1\xb1\x1a\xe1" + bytes(504) + "EncryptedPackage".encode("utf-16-le")
UNREADABLE = {
    "locked.pdf": (pdf(encrypt="secret"), "encrypted", "encrypted"),
    "locked.xlsx": (_ENCRYPTED, "encrypted", "encrypted"),
    "cut.xlsx": (workbook()[:900], "damaged", "damaged"),
    "cut.pdf": (pdf()[:300], "damaged", "damaged"),
    "scan.pdf": (pdf([], draw_picture), "no_text", "only images"),
    "scan.docx": (document([], lambda word: word.add_picture(BytesIO(png()))), "no_text", "only images"),
    "photo.png": (png(), "unsupported", "an image"),
    "bomb.docx": (rezipped(document(), {"word/x.xml": bytes(20_000_000)}), "too_large", "when unpacked"),
}
