"""Times reading and masking files, and the command: `uv run python -m tests.benchmarks.files`."""

import os
import random
import subprocess
import sys
import time
from datetime import date, timedelta
from itertools import islice
from pathlib import Path
from tempfile import TemporaryDirectory

from lc_middleware_kit import PIIGuardMiddleware
from lc_middleware_kit.files import UnreadableFileError, read_file
from tests.files import samples

SURNAMES = "山田 佐藤 鈴木 高橋 伊藤 渡辺 中村 小林 加藤 吉田 松本 井上 木村 清水".split()  # noqa: SIM905
GIVEN_NAMES = "花子 健一 太郎 美咲 直樹 陽子 大輔 由美 翔太 恵子 和也 真由美".split()  # noqa: SIM905
# A child's peak memory starts at that of its parent, so a small process starts the command.
MEASURE = """
import resource, subprocess, sys, time
start = time.perf_counter()
subprocess.run(sys.argv[1:], stdout=subprocess.DEVNULL)
used = resource.getrusage(resource.RUSAGE_CHILDREN)
print(time.perf_counter() - start, used.ru_utime + used.ru_stime, used.ru_maxrss / 1024)
"""


def customers(count):
    """Four values a row. Phone and account numbers hardly repeat."""
    draw = random.Random(0)
    yield samples.ROWS[0]
    for _ in range(count):
        yield [
            f"{draw.choice(SURNAMES)} {draw.choice(GIVEN_NAMES)}",
            f"090-{draw.randint(2000, 9999)}-{draw.randint(1000, 9999)}",
            date(1950, 1, 1) + timedelta(draw.randrange(18_000)),
            draw.randint(1_000_000, 9_999_999),
            "急須",
        ]


def log_lines():
    for n in range(10**9):
        who = f"user{n}@example.jp" if n % 10 == 0 else "worker"
        yield f"2026-04-01T09:{n % 60:02}:00Z INFO {who} finished job {n % 977} in {n % 311} ms\n"


FORMATS = {
    "CSV, Shift_JIS": lambda rows: samples.table(rows, ",").encode("cp932"),
    "Mail, ISO-2022-JP": lambda rows: samples.mail(samples.table(rows)),
    "Word": samples.document,
    "Excel": samples.workbook,
    "PDF": samples.pdf,
}


def cpu_ms(work, *arguments):
    """The best of three."""

    def once():
        start = time.process_time()
        work(*arguments)
        return (time.process_time() - start) * 1000

    return min(once() for _ in range(3))


def attachments():
    guard = PIIGuardMiddleware()
    print("| Format | Rows | Size | Read | Read and mask |\n|---|--:|--:|--:|--:|")
    for name, build in FORMATS.items():
        for count in (20, 5_000):
            data = build(list(customers(count)))
            block = {"type": "file", "base64": samples.encoded(data)}
            read, whole = cpu_ms(read_file, data), cpu_ms(lambda b: guard.vault("a").mask([b]), block)
            print(f"| {name} | {count:,} | {len(data) / 1000:,.0f} kB | {read:,.1f} ms | {whole:,.1f} ms |")


def refusals():
    def refuse(data):
        try:
            read_file(data)
        except UnreadableFileError:
            return
        raise AssertionError("It was read.")

    print("\n| Refused | Time |\n|---|--:|")
    for name, data in {
        "A file of 51 MB": bytes(51_000_000),
        "A Word file that unpacks to 200 MB": samples.rezipped(samples.document(), {"a": bytes(200_000_000)}),
        "A PDF of 2,001 pages": samples.pdf([], lambda canvas: [canvas.showPage() for _ in range(2_001)]),
    }.items():
        print(f"| {name} | {cpu_ms(refuse, data):,.1f} ms |")


def command(folder):
    def row(name, path, *arguments):
        size = sum(file.stat().st_size for file in [path, *path.glob("*")] if file.is_file())
        call = [sys.executable, "-c", MEASURE, sys.executable, "-m", "lc_middleware_kit", *arguments, path]
        wall, cpu, memory = map(float, subprocess.check_output(call).split())
        cells = (
            f"{size / 1e6:.1f} MB | `{' '.join(arguments)}` | {cpu:.2f} s | {wall:.2f} s | {memory:.0f} MB"
        )
        print(f"| {name} | {cells} |", flush=True)

    print("\n| Input | Size | Command | CPU | Wall | Peak memory |\n|---|--:|---|--:|--:|--:|")
    path = folder / "a"
    for count in (20, 30_000, 150_000):
        path.write_bytes(FORMATS["CSV, Shift_JIS"](customers(count)))
        for name in ("scan", "mask"):
            row(f"CSV, {count:,} rows", path, name)
    for count in (40_000, 400_000):
        path.write_text("".join(islice(log_lines(), count)))
        row(f"Log, {count:,} lines", path, "mask")
    (many := folder / "many").mkdir()
    files = [build(list(customers(100))) for build in FORMATS.values()]
    for number in range(200):
        (many / str(number)).write_bytes(files[number % len(files)])
    for jobs in sorted({1, os.cpu_count()}):
        row("200 files of 100 rows", many, "scan", f"--jobs={jobs}")


if __name__ == "__main__":
    attachments()
    refusals()
    with TemporaryDirectory() as scratch:
        command(Path(scratch))
