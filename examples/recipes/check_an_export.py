"""Check a folder for personal data before it is shared, and make a masked copy if it holds any."""

import json
import subprocess
import sys
from collections import Counter
from pathlib import Path
from tempfile import TemporaryDirectory


def lc_kit(*arguments) -> str:
    command = [sys.executable, "-m", "lc_middleware_kit", *arguments]
    done = subprocess.run(command, capture_output=True, encoding="utf-8")
    if done.returncode not in (0, 1):  # Something was not read, so nothing is known about it.
        raise SystemExit(done.stderr)
    return done.stdout


def findings(folder: Path) -> Counter:
    return Counter(json.loads(line)["type"] for line in lc_kit("scan", "--json", folder).splitlines())


with TemporaryDirectory() as scratch:
    export, masked = Path(scratch, "export"), Path(scratch, "masked")
    export.mkdir()
    (export / "orders.csv").write_text("氏名,電話番号,商品\n山田 花子,090-3847-2915,急須\n", encoding="cp932")

    if found := findings(export):
        print("Found:", dict(found))
        lc_kit("mask", export, "--output-dir", masked)
        print("Left in the copy:", dict(findings(masked)))
        print((masked / "orders.csv").read_text(encoding="utf-8"))
