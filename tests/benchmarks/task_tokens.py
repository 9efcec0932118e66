"""How many tokens placeholders add: python -m tests.benchmarks.task_tokens URL

URL is a llama.cpp server, whose model's tokenizer does the counting.
"""

import json
import sys
from pathlib import Path

import httpx

from lc_middleware_kit import PIIGuardMiddleware
from lc_middleware_kit.detection import scan
from tests.benchmarks.task_held_out import HELD_OUT
from tests.benchmarks.task_tuning import TUNING

BUSINESS = Path(__file__).parents[1] / "detection" / "samples" / "business.jsonl"


def main(url):
    def tokens(text):
        return len(httpx.post(f"{url}/tokenize", json={"content": text}, timeout=60).json()["tokens"])

    documents = [json.loads(line)["text"] for line in BUSINESS.read_text(encoding="utf-8").splitlines()]
    values = dict.fromkeys(value for task in TUNING + HELD_OUT for value in task.values)
    names = [value for value in values if any(found.parts for found in scan(f"氏名: {value}", "person_name"))]
    inputs = {
        "business text": documents,
        "Japanese names": ["氏名\n" + "\n".join(name for name in names if not name.isascii())],
        "English names": ["full_name\n" + "\n".join(name for name in names if name.isascii())],
    }
    guard = PIIGuardMiddleware(key="fixed, so that placeholders repeat from run to run")
    for title, texts in inputs.items():
        masked = [guard.vault(str(number)).mask(text) for number, text in enumerate(texts)]
        before, after = tokens("\n".join(texts)), tokens("\n".join(masked))
        print(f"{title}: {before} tokens, {after / before - 1:+.1%} with placeholders")


if __name__ == "__main__":
    main(sys.argv[1].removesuffix("/v1"))
