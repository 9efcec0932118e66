"""The three scenarios in a terminal. No key is needed.

python examples/quickstart.py
python examples/quickstart.py --model anthropic:claude-sonnet-4-6
"""

import argparse
import sys

from demo import ModelSetupError, email_demo, resilient_demo, selector_demo
from demo.console import play


def main(model: str | None) -> None:
    """Play the scenarios. demo/scenarios.py builds their agents."""
    mail, research, selector = email_demo(model), resilient_demo(model), selector_demo(model)
    print(f"The model is {model or 'scripted (for a real one, add --model provider:name)'}.")
    print("The middleware is real. The data is invented, and no mail leaves this process.\n")

    print("== 1. E-mail: the model never sees who it writes to, and a person approves ==\n")
    play(mail, "田中さんに返信して")
    print("A phone number that the user types is blocked before any model sees it.\n")
    play(mail, "090-1234-5678 に連絡して")

    print("== 2. Resilient: a tool fails, the main model is down, and the answer comes ==\n")
    research.outage.is_on = True
    play(research, "緑茶の動向を調べて")
    print("A loop ends at 5 model calls.\n")
    play(resilient_demo(model), "新商品が売れるまで確認して")

    print("== 3. Tool selector: of twelve tools, the model is offered only a few ==\n")
    play(selector, "明日の天気")
    print("Next: examples/demo/scenarios.py builds these three agents.")


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description="Run the three scenarios.")
    parser.add_argument("--model", metavar="provider:name", help="a real model, in place of the scripted one")
    sys.stdout.reconfigure(encoding="utf-8")  # A pipe on Windows may not take Japanese otherwise.
    try:
        main(parser.parse_args().model)
    except ModelSetupError as error:
        sys.exit(str(error))
