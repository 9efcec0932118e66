"""`lc-kit`, called as a user calls it."""

import io
import json
import os
import pty
import subprocess
import sys
import tracemalloc
from pathlib import Path

import pytest

from lc_middleware_kit.command import document, pieces, runner
from lc_middleware_kit.command.cli import main
from tests.files.samples import FILES, UNREADABLE, VALUES, mail, workbook
from tests.mail import KEY

SURNAMES = ["山田", "佐藤", "鈴木", "高橋", "伊藤", "渡辺", "中村"]


@pytest.fixture
def kit(capsys, monkeypatch, tmp_path):
    """Runs the command in a folder that holds `files`, and gives its exit code, output and errors."""
    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("LC_KIT_PII_KEY", KEY)

    def run(*arguments, files=(), stdin=b""):
        for name, data in dict(files).items():
            Path(name).parent.mkdir(parents=True, exist_ok=True)
            Path(name).write_bytes(data.encode() if isinstance(data, str) else data)
        monkeypatch.setattr(sys, "stdin", io.TextIOWrapper(io.BytesIO(stdin)))
        return main(arguments), *capsys.readouterr()

    return run


def records(output):
    return [json.loads(line) for line in output.splitlines()]


@pytest.mark.parametrize("name", FILES)
def test_each_format(kit, name):
    code, found, _ = kit("scan", "--json", name, files={name: FILES[name]})
    types = [record["type"] for record in records(found) if record["type"] != "email"]
    assert (code, types) == (1, ["person_name", "phone_number", "date_of_birth", "bank_account"] * 2)
    code, masked, errors = kit("mask", "-", stdin=FILES[name])
    assert (code, errors, "急須" in masked) == (0, "", True)
    assert not [value for value in VALUES if value in found + masked]


def test_places(kit):
    files = {
        "a.txt": "一\r\n連絡は rin@example.jp へ",
        "b.xlsx": workbook([[], [None, "メール", "rin@example.jp"]]),
    }
    assert kit("scan", *files, files=files) == (1, "a.txt:2:5: email\nb.xlsx:sheet 1:C2: email\n", "")
    assert records(kit("scan", "--json", "a.txt")[1]) == [
        {"path": "a.txt", "type": "email", "line": 2, "column": 5}
    ]


def test_the_name_of_a_sheet_or_an_attachment_is_a_value_too(kit):
    book = workbook([["急須"]], lambda book: setattr(book.active, "title", "山田花子様"))
    _, found, _ = kit("scan", "a.eml", files={"a.eml": mail("本文", {"佐藤健一様.xlsx": book})})
    assert "a.eml:attachment 1, sheet 1, name:1:1: person_name" in found
    assert not [name for name in ("山田", "佐藤") if name in found + kit("mask", "a.eml")[1]]


def test_clean_text_is_unchanged(kit):
    for text in ("", "急須\r\n湯のみ\r", "a" * 300_000):
        assert kit("scan", "-", stdin=text.encode()) == (0, "", "")
        assert kit("mask", "-", stdin=text.encode()) == (0, text, "")


def test_a_value_has_one_placeholder_in_every_file_and_run_under_one_key(kit, monkeypatch):
    def masked(*lines):
        return kit("mask", "-", stdin="\n".join(lines).encode())[1].splitlines()

    people = [f"{surname}花子様" for surname in SURNAMES]
    first = masked(*people)
    assert masked(*reversed(people)) == first[::-1]
    assert len(set(first)) == len(people)
    monkeypatch.delenv("LC_KIT_PII_KEY")
    assert masked(*people) != first


@pytest.mark.parametrize("name", UNREADABLE)
def test_a_file_that_cannot_be_read_is_an_error_and_the_rest_goes_on(kit, name):
    data, _, words = UNREADABLE[name]
    code, found, errors = kit("scan", name, "z.txt", files={name: data, "z.txt": "rin@example.jp"})
    assert (code, found) == (2, "z.txt:1:1: email\n")
    assert errors.startswith(f"lc-kit: {name}: ")
    assert words in errors
    assert kit("mask", name)[:2] == (2, "")


def test_an_attachment_that_cannot_be_read_is_an_error(kit):
    code, masked, errors = kit("mask", "-", stdin=mail("本文", {"a.pdf": UNREADABLE["locked.pdf"][0]}))
    assert (code, "本文" in masked, "[withheld: the PDF is encrypted" in masked) == (2, True, True)
    assert "attachment 1: the PDF is encrypted" in errors


def test_mistakes(kit, monkeypatch):
    assert kit("scan", "gone.txt") == (2, "", "lc-kit: gone.txt: No such file or directory\n")
    assert "--output-dir" in kit("mask", ".")[2]
    for option in ("--types=mail", "--jobs=0", "--encoding=base64"):
        with pytest.raises(SystemExit, match="2"):
            kit("scan", option, ".")
    monkeypatch.setenv("LC_KIT_PII_KEY", "password")
    assert "LC_KIT_PII_KEY is under 32" in kit("mask", "-")[2]


def test_options(kit):
    files = dict.fromkeys(("a\n.txt", "b.log", "c/d.txt", ".git/e"), "rin@example.jp 090-3847-2915")
    assert kit("scan", ".", "--types=email", "--exclude=*.log", "--exclude=c", files=files)[1] == (
        "./a\\n.txt:1:1: email\n"
    )
    assert kit("scan", "b.log", "--allow=rin@example.jp")[1] == "b.log:1:16: phone_number\n"
    assert kit("mask", "-", "--encoding=latin_1", stdin="café".encode("latin-1"))[1] == "café"


def test_a_folder_is_masked_into_another_and_nothing_is_overwritten(kit):
    files = {"in/a.csv": FILES["sjis.csv"], "in/b/c.pdf": FILES["list.pdf"]}
    assert kit("mask", "in", "--output-dir", "out", files=files) == (0, "", "")
    assert Path("out/a.csv").read_text(encoding="utf-8") == kit("mask", "in/a.csv")[1]
    assert "急須" in Path("out/b/c.pdf.txt").read_text(encoding="utf-8")
    assert "File exists" in kit("mask", "in/a.csv", "--output-dir", "in")[2]
    assert Path("in/a.csv").read_bytes() == FILES["sjis.csv"]


def test_several_processes_give_what_one_gives(kit, monkeypatch):
    monkeypatch.setattr(runner, "_BYTES_WORTH_A_POOL", 0)
    files = FILES | {"locked.pdf": UNREADABLE["locked.pdf"][0]}
    assert kit("scan", ".", "--jobs=2", files=files) == kit("scan", ".", "--jobs=1")


def rows(count, mark=",", note="急須"):
    return [
        mark.join([f"{SURNAMES[n % 7]} 花子", f"{1950 + n % 50}/4/{n % 28 + 1}", str(5520918 + n), note])
        for n in range(count)
    ]


HEADER = "氏名,生年月日,口座番号,備考"
KEY_LINES = [
    "-----BEGIN PRIVATE KEY-----",
    *["MIIEvQIBADANBgkqhkiG9w0BAQEFAASC" * 2] * 25,
    "-----END PRIVATE KEY-----",
]
LONG_TEXTS = {
    "csv": "\r\n".join(["顧客一覧", "", HEADER, *rows(1_300)]),
    "old mac": "\r".join([HEADER, *rows(1_300)]),
    "tsv": "\n".join([HEADER.replace(",", "\t"), *rows(1_300, "\t")]),
    "markdown": "\n".join([f"|{row}|" for row in (HEADER.replace(",", "|"), "-|-|-|-", *rows(1_300, "|"))]),
    "cells of several lines": "\n".join([HEADER, *rows(1_000, note='"一\n二\n三"')]),
    "two tables": "\n".join(
        [
            HEADER,
            *rows(900),
            "",
            "在庫",
            "商品名,入荷日,数量",
            *(f"急須,2026/4/9,{5520000 + n}" for n in range(1_500)),
        ]
    ),
    "one column": "\n".join(["口座番号", *(str(5520918 + n) for n in range(8_000))]),
    "json lines": "".join(f'{{"口座番号": {5520918 + n}, "note": "急須"}}\n' for n in range(2_000)),
    "keys": "\n".join(["ここに鍵を置きます。", *KEY_LINES] * 40),
    "one line": "ご連絡は rin@example.jp または 090-3847-2915 へ。" * 1_500,
    "a value that comes back": "\n".join(
        ["控え 5520918", *["急須が届きました。"] * 6_000, "口座番号: 5520918"]
    ),
}


@pytest.mark.parametrize("name", LONG_TEXTS)
def test_results_do_not_depend_on_where_a_piece_ends(kit, monkeypatch, name):
    results = []
    for length in (10_000_000, 9_001, 14_011):
        monkeypatch.setattr(pieces, "PIECE_LENGTH", length)
        results.append([kit(command, "a", files={"a": LONG_TEXTS[name]}) for command in ("scan", "mask")])
    is_same = results[0] == results[1] == results[2]
    assert is_same
    assert results[0][0][0] == 1
    assert "5520918" not in results[0][1][1]


def test_json_stays_valid(kit):
    lines = LONG_TEXTS["json lines"]
    assert len(records(kit("mask", "-", stdin=lines.encode())[1])) == 2_000
    whole = json.dumps(records(lines) * 3, ensure_ascii=False, indent=2)
    assert "5520918" not in str(json.loads(kit("mask", "a.json", files={"a.json": whole})[1]))


def test_memory_does_not_grow_with_the_file(kit, monkeypatch):
    monkeypatch.setattr(pieces, "PIECE_LENGTH", 20_000)
    monkeypatch.setattr(document, "_VALUES_OF_A_TYPE", 100)
    monkeypatch.setattr(document, "_HELD_IN_MEMORY", 1)
    peaks = []
    for count in (10, 2_000, 6_000):
        Path("a").write_text("".join(f"user{n}@example.jp {'.' * 80}\n" for n in range(count)))
        tracemalloc.start()
        kit("mask", "a", "--output-dir", str(count))
        peaks.append(tracemalloc.get_traced_memory()[1])
        tracemalloc.stop()
    assert peaks[2] < 1.3 * peaks[1]


def test_it_runs_without_langchain(tmp_path):
    (tmp_path / "a.eml").write_bytes(mail(attachments={n: FILES[n] for n in ("list.pdf", "list.xlsx")}))
    command = [sys.executable, "-X", "importtime", "-m", "lc_middleware_kit", "mask", tmp_path]
    done = subprocess.run([*command, "--output-dir", tmp_path / "out"], capture_output=True, text=True)
    assert (done.returncode, "pdfminer" in done.stderr) == (0, True)
    assert not [name for name in ("langchain", "langgraph", "pydantic") if name in done.stderr]


def test_a_terminal_gets_a_progress_bar_and_a_total(tmp_path):
    (tmp_path / "a.csv").write_bytes(FILES["sjis.csv"])
    screen, terminal = pty.openpty()
    script = Path(sys.executable).with_name("lc-kit")
    done = subprocess.run([script, "scan", tmp_path], stdout=subprocess.PIPE, stderr=terminal)
    shown = os.read(screen, 10_000).decode()
    os.close(screen), os.close(terminal)
    assert (done.returncode, len(done.stdout.splitlines())) == (1, 8)
    assert "#] 100%" in shown
    assert "files: 1, findings: 8, not read: 0" in shown


def test_a_reader_that_stops_early_gets_no_traceback():
    command = [sys.executable, "-m", "lc_middleware_kit", "scan", "-"]
    with subprocess.Popen(command, stdin=-1, stdout=-1, stderr=-1) as process:
        process.stdout.close()
        process.stdin.write(b"rin@example.jp\n" * 2_000)
        process.stdin.close()
        assert process.stderr.read() == b""


def test_help_has_examples(kit, capsys):
    for command in ([], ["scan"], ["mask"]):
        with pytest.raises(SystemExit, match="0"):
            kit(*command, "--help")
        assert "examples:\n  lc-kit " in capsys.readouterr().out
