"""The detection benchmark's speed, scaling and start-up figures. All times are CPU times."""

import json
import random
import subprocess
import sys
import time
import tracemalloc

from lc_middleware_kit.detection import PII_TYPES, KnownValues, Scanner, scan

ROUNDS = 5
SIZES = {"10 kB": 10**4, "100 kB": 10**5}
REPEATS = {
    "prose": "本日は晴天なり。来週の会議では新製品の販売計画について検討し、結果を各部署へ共有します。",
    "a match every 100 bytes": "お問い合わせの件は、こちらの090-1234-5678までお願いいたします。\n",
    "CSV of names and phones": "山田太郎,090-1234-5678,2480000\n",
    "escaped JSON": json.dumps({"memo": "田中さんに確認する"}),
    "spaced numbers": "1234 ",
    "a.a.a.": "a.",
    "丁目 after 丁目": "一丁目",
    "surname after surname": "田中",
}


def cpu_seconds(function, texts):
    start = time.process_time()
    for text in texts:
        function(text)
    return time.process_time() - start


def messages(records):
    text = "\n".join(text for text, _ in records)
    return [text[start : start + 200] for start in range(0, min(len(text) - 200, 60_000), 200)]


def print_speed(sets, peers):
    """The scanner remembers nothing of a text, so every round sees the messages for the first time."""
    loads = {
        f"{name}, 200 characters": messages(sets[name])
        for name in ("neg_dialog", "names_wiki", "unseen", "neg_code")
        if name in sets
    }
    loads["short requests"] = [
        "田中さんに返信して",
        "明日の東京の天気を教えて",
        "来週の会議は10時からでお願いします。",
    ] * 50
    loads["short JSON"] = [
        '{"status": "ok", "items": [{"id": 1042, "title": "週報", "date": "2026-10-01"}]}'
    ] * 100
    ours = {"without names": Scanner(set(PII_TYPES) - {"person_name"}).scan, "all types": scan}
    functions = ours | {name: peer.run for name, peer in peers.items()}
    print(f"\n| µs a message | Findings | {' | '.join(functions)} |\n|{'---|' * (2 + len(functions))}")
    for title, texts in loads.items():
        best = dict.fromkeys(functions, float("inf"))
        # GiNZA goes last, as it leaves the processor's caches cold for whatever follows it.
        for name in sorted(list(functions) * ROUNDS, key="ja_ginza".__eq__):
            sample = texts[:5] if name == "ja_ginza" else texts
            best[name] = min(best[name], cpu_seconds(functions[name], sample) / len(sample))
        cells = [
            f"{seconds * 1e6:,.0f}"
            + (f" ({best['kakushi'] / seconds:.2f}x)" if name in ours and "kakushi" in best else "")
            for name, seconds in best.items()
        ]
        findings = sum(len(scan(text)) for text in texts) / len(texts)
        print(f"| {title} | {findings:.1f} | {' | '.join(cells)} |", flush=True)


def peak_bytes(function, text):
    tracemalloc.start()
    function(text)
    _, peak = tracemalloc.get_traced_memory()
    tracemalloc.stop()
    return peak


def print_scaling():
    known, numbers = KnownValues(), random.Random(0)
    for _ in range(5_000):
        known.add(f"user{numbers.randrange(10**6)}@example.jp", "email")
        known.add(f"090-{numbers.randrange(10**4):04}-5678", "phone_number")
    rows = [(title, unit, scan) for title, unit in REPEATS.items()]
    rows.append(("KnownValues, 10,000 values", REPEATS["a match every 100 bytes"], known.find))
    print(f"\n| ms | {' | '.join(SIZES)} | Peak MB at 100 kB |\n|{'---|' * (2 + len(SIZES))}")
    for title, unit, function in rows:
        texts = ["氏名,電話,金額\n" + unit * (size // len(unit.encode())) for size in SIZES.values()]
        function(texts[0])
        times = " | ".join(f"{cpu_seconds(function, [text]) * 1e3:,.1f}" for text in texts)
        print(f"| {title} | {times} | {peak_bytes(function, texts[-1]) / 1e6:.1f} |", flush=True)


FIRST_SCAN = """
import resource, time
from lc_middleware_kit.detection import scan

def reading():
    return time.process_time(), resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / 1024

before = reading()
scan("田中太郎さん、090-1234-5678、東京都港区芝公園4-2-8")
print("The first scan takes {:.2f} s and adds {:.0f} MB.".format(*map(float.__sub__, reading(), before)))
print(f"Starting Python and importing took {before[0]:.2f} s before that.")
"""


def print_start():
    subprocess.run([sys.executable, "-c", FIRST_SCAN], check=True)
