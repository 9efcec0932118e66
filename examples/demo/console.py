"""Runs a turn in a terminal, and prints its three sides in columns."""

import re
import shutil
import unicodedata
from collections import Counter
from dataclasses import replace
from itertools import groupby, zip_longest
from typing import Any

from lc_middleware_kit import Event, invoke_agent, resume_agent

from .scenarios import Demo
from .trace import Step, Trace, signature

HEADINGS = ("USER typed (>) and saw", "MODEL saw (>) and wrote", "TOOL got")
SHARES = (0.3, 0.4, 0.3)


def play(demo: Demo[Any], message: str) -> None:
    """Send a message, approve whatever it asks for, and print what happened. An error ends the program."""
    trace = Trace(demo.toolbox)
    config = {"callbacks": [trace]}
    trace.steps[-1].user.append(f"> {message}")
    reply = invoke_agent(demo.agent, message, config=config)
    while reply.approvals:
        approval = reply.approvals[0]
        trace.steps[-1].user += [f"[{reply.status}]", signature(approval.tool, approval.args), "> approve"]
        reply = resume_agent(demo.agent, "approve", reply.thread_id, approval_id=approval.id, config=config)
    if reply.status == "error":
        raise SystemExit(f"The turn failed ({reply.error.code}): {reply.error.detail}")
    trace.collect_tools()
    cause = reply.pii_type or reply.limit
    trace.steps[-1].user += [f"[{reply.status}{f': {cause}' if cause else ''}]", reply.message]
    print(table(trace.steps, demo.log.events(reply.thread_id)))


def table(steps: list[Step], events: list[Event]) -> str:
    # Only ASCII in the frame: terminals disagree on the width of box-drawing characters.
    total = min(max(shutil.get_terminal_size((112, 24)).columns, 80), 130) - 1
    widths = [int((total - 6) * share) for share in SHARES]
    rule = "-+-".join("-" * size for size in widths)
    lines = [*_row([[heading] for heading in HEADINGS], widths), rule]
    for step, same in groupby(steps):
        model = [f"> {text}" if verb == "saw" else text for verb, text in step.model]
        if (times := len(list(same))) > 1:
            model.append(f"({times} times)")
        lines += [*_row([step.user, model or ["(nothing)"], _counted(step.tools)], widths), rule]
    lines += [f"{'' if index else 'LOG':<5}{line}" for index, line in enumerate(_log(events))]
    return "\n".join(lines) + "\n"


def width(text: str) -> int:
    """How many cells of a terminal a text takes."""
    return sum(0 if unicodedata.combining(c) else 1 + (unicodedata.east_asian_width(c) in "WF") for c in text)


def wrap(text: str, size: int) -> list[str]:
    """Break between ASCII words or Japanese characters, so that a placeholder or an address stays whole."""
    lines = []
    for paragraph in text.splitlines():
        lines.append("")
        printable = "".join(c if c.isprintable() else " " for c in paragraph)
        for word in re.findall(rf"(?a:[\w@./:+-]{{1,{size - 1}}}[,;=()\]]?)|.[、。」,)]{{0,2}}", printable):
            if width(lines[-1] + word) > size:
                lines.append("")
            lines[-1] = (lines[-1] + word).lstrip()
    return lines


def _row(cells: list[list[str]], widths: list[int]) -> list[str]:
    columns = [wrap("\n".join(cell), size) for cell, size in zip(cells, widths, strict=True)]
    return [
        " | ".join(
            text + " " * (size - width(text)) for text, size in zip(line, widths, strict=True)
        ).rstrip()
        for line in zip_longest(*columns, fillvalue="")
    ]


def _log(events: list[Event]) -> list[str]:
    """Equal events as one line. `print(log)` gives them all, with times and tokens."""
    counts: Counter[Event] = Counter()
    for event in events:
        reason = None if event.kind == "pii" else event.reason
        bare = Event(
            kind=event.kind, name=event.name, outcome=event.outcome, reason=reason, tools=event.tools, time=0
        )
        counts[bare] += event.count
    return [str(replace(event, count=count)) for event, count in counts.items()]


def _counted(lines: list[str]) -> list[str]:
    return [line if count == 1 else f"{line}\n({count} times)" for line, count in Counter(lines).items()]
