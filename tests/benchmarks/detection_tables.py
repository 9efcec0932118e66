"""How fast `scan` reads a table of customers, in CPU time.

python -m tests.benchmarks.detection_tables
"""

import csv
import io
import json
import random
import time
from functools import partial

from lc_middleware_kit.detection import Scanner, scan

SURNAMES = "山田 佐藤 鈴木 高橋 田中 伊藤 渡辺 中村 小林 加藤 吉田 山本 松本 井上 木村 林 森 長谷川 鵤 東"
TOWNS = "東京都港区芝公園 千葉県柏市西町 大阪府吹田市山手町 福岡県福岡市博多区博多駅前"
ROUNDS = 5


def customers(count):
    draw = random.Random(0)
    pick, number = draw.choice, draw.randint
    return [
        {
            "顧客ID": str(1000 + row),
            "氏名": f"{pick(SURNAMES.split())} {pick('健浩雄裕直和真智由美恵優')}{pick('太一子美也樹介奈')}",
            "メール": f"user{row}@example.jp",
            "電話番号": f"090-{number(2000, 9999)}-{number(0, 9999):04}",
            "郵便番号": f"{number(100, 999)}-{number(0, 9999):04}",
            "住所": f"{pick(TOWNS.split())}{number(1, 9)}-{number(1, 30)}-{number(1, 20)}",
            "生年月日": f"{number(1950, 2004)}-{number(1, 12):02}-{number(1, 28):02}",
            "区分": pick(["ゴールド", "一般"]),
            "購入額": str(number(0, 5_000_000)),
        }
        for row in range(count)
    ]


def as_csv(records, fields):
    output = io.StringIO()
    writer = csv.DictWriter(output, fields, extrasaction="ignore")
    writer.writeheader()
    writer.writerows(records)
    return output.getvalue()


def best_seconds(run):
    times = []
    for _ in range(ROUNDS):
        start = time.process_time()
        run()
        times.append(time.process_time() - start)
    return min(times)


def main():
    records = customers(50_000)
    texts = {
        "CSV, 9 columns": as_csv(records[:8_000], list(records[0])),
        "CSV of name, phone and amount": as_csv(records[:25_000], ["氏名", "電話番号", "購入額"]),
        "JSON records": json.dumps(records[:4_000], ensure_ascii=False),
    }
    print("| Text of about 1 MB | MB/s |\n|---|---|")
    for title, text in texts.items():
        print(f"| {title} | {len(text.encode()) / 1e6 / best_seconds(partial(scan, text)):.1f} |")
    print("\n| `scan_column` on 50,000 cells | ms |\n|---|---|")
    for label in ("氏名", "電話番号", "住所", "購入額"):
        run = partial(Scanner().scan_column, [record[label] for record in records], label=label)
        print(f"| {label} | {best_seconds(run) * 1e3:.0f} |")


if __name__ == "__main__":
    main()
