"""Opens the ZIP archive that a Word or an Excel file is, within the limits."""

from collections.abc import Iterator
from io import BytesIO
from zipfile import ZIP_DEFLATED, ZIP_STORED, ZipFile

from docx.opc.package import OpcPackage

from lc_middleware_kit.files import excel, word
from lc_middleware_kit.files.errors import damaged, encrypted, image_only, unsupported
from lc_middleware_kit.files.limits import Budget
from lc_middleware_kit.files.markup import Markup, kind_of
from lc_middleware_kit.files.parts import PICTURE, Part, ReadAttachment


def read(data: bytes, budget: Budget, read_attachment: ReadAttachment) -> Iterator[Part]:
    _check_archive(data, budget)
    package = OpcPackage.open(BytesIO(data))
    main, markup = package.main_document_part, Markup(budget)
    if main.partname.startswith("/word/"):
        parts = list(word.read(main, markup))
    elif main.partname.startswith("/xl/") and main.partname.ext == "xml":
        parts = list(excel.read(data, main, markup, budget))
    else:
        raise unsupported("a PowerPoint, binary Excel or other such Office file")
    # A chart's workbook is left, as its values are read with the chart.
    for owner in (part for part in package.iter_parts() if "/charts/" not in part.partname):
        for link in owner.rels.values():
            if not link.is_external and kind_of(link) in ("package", "oleObject", "aFChunk"):
                parts += read_attachment(link.target_part.blob, "", "")
    texts = "".join(part.text for part in parts)
    if PICTURE in texts and not texts.replace(PICTURE, "").strip():
        raise image_only("document")
    yield from parts


def _check_archive(data: bytes, budget: Budget) -> None:
    with ZipFile(BytesIO(data)) as archive:
        members = archive.infolist()
        if any(member.flag_bits & 1 for member in members):
            raise encrypted("ZIP archive")
        if "[Content_Types].xml" not in archive.namelist():
            raise unsupported("a ZIP archive or an OpenDocument file")
        budget.spend(len(members), "parts")
        budget.spend(sum(member.file_size for member in members), "bytes when unpacked")
        # The test reads in small steps, so it also stops a member that is larger than it says.
        if any(m.compress_type not in (ZIP_STORED, ZIP_DEFLATED) for m in members) or archive.testzip():
            raise damaged("Word or Excel file")
