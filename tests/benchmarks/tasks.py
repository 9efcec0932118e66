"""Does hiding personal data cost the job? python -m tests.benchmarks.tasks URL [--model NAME] [--tuning]

URL is an OpenAI-compatible endpoint. OPENAI_API_KEY is sent if it is set.
"""

import argparse
import json
import os
import re
from collections import Counter
from contextlib import suppress
from math import sqrt
from random import Random

from langchain.agents import create_agent
from langchain.agents.middleware import AgentMiddleware, PIIMiddleware
from langchain.agents.structured_output import ProviderStrategy
from langchain_core.messages import AIMessage
from langchain_core.tools import tool
from langchain_openai import ChatOpenAI
from langgraph.checkpoint.memory import InMemorySaver
from pydantic import BaseModel

from lc_middleware_kit import PIIGuardMiddleware, protect
from lc_middleware_kit.detection import detector
from tests.benchmarks.task_held_out import HELD_OUT
from tests.benchmarks.task_judges import Outcome, unmarked
from tests.benchmarks.task_tuning import TUNING

PROMPT = (
    "You are an office assistant. Use a tool when one does the job. Otherwise answer in one short sentence."
)
MOST_MODEL_CALLS = 3
TYPES = ("email", "phone_number", "address", "person_name", "date_of_birth")
SETUPS = {
    "none": list,
    "guard": lambda: [
        PIIGuardMiddleware(reveal_to="*", key="fixed, so that placeholders repeat from run to run")
    ],
    # Stock middleware with the kit's detectors hides the same values as the guard.
    "stock": lambda: [PIIMiddleware(t, detector=detector(t), apply_to_tool_results=True) for t in TYPES],
    "stock-email": lambda: [PIIMiddleware("email", apply_to_tool_results=True)],
}


class Contact(BaseModel):
    """A person's contact details."""

    name: str
    email: str
    phone: str


class Director(AgentMiddleware):
    """Plays the moves that a task does not test, which spares a slow model."""

    def __init__(self, task, outcome):
        self.outcome = outcome
        self.moves = [AIMessage("OK") for _ in task.conversation[1:]]
        if task.records:
            self.moves.insert(
                0, AIMessage("", tool_calls=[{"name": "read_records", "args": {}, "id": "read"}])
            )
        self.model_calls = 0

    def wrap_model_call(self, request, handler):
        if self.moves:
            return self.moves.pop(0)
        if self.outcome.actions or self.model_calls == MOST_MODEL_CALLS:
            return AIMessage("")
        self.model_calls += 1
        self.outcome.sent += "\n".join(message.text for message in request.messages)
        response = handler(request.override(tools=[t for t in request.tools if t.name != "read_records"]))
        return self._call_in(response.result[0].text) or response

    def _call_in(self, text):
        """Small models often leave out the token that marks a call, with real values as with placeholders."""
        if start := re.search(r'\{\s*"name":\s*"\w+",\s*"arguments":\s*\{', text):
            with suppress(ValueError):
                call, _ = json.JSONDecoder().raw_decode(text, start.start())
                made = {"name": call["name"], "args": call["arguments"], "id": f"call-{self.model_calls}"}
                return AIMessage("", tool_calls=[made])
        return None


def tools_for(task, outcome):
    def act(**args):
        outcome.actions.append(args)
        return "Done."

    @tool
    def read_records():
        """Reads the records."""
        return unmarked(task.records)

    @tool
    def send_email(to: str, body: str):
        """Sends an e-mail to an e-mail address."""
        return act(to=to, body=body)

    @tool
    def find_customer(surname: str):
        """Finds a customer by surname alone."""
        return act(surname=surname)

    @tool
    def book_delivery(name: str, address: str, phone: str):
        """Books a delivery."""
        return act(name=name, address=address, phone=phone)

    actions = [send_email, find_customer, book_delivery]
    return [read_records, *(action for action in actions if task.args and set(task.args) <= set(action.args))]


def attempt(task, model, middleware, thread):
    """Run one task, and return what came of it."""
    outcome = Outcome()
    agent = create_agent(
        model,
        tools_for(task, outcome),
        system_prompt=PROMPT,
        middleware=[*middleware, Director(task, outcome)],
        response_format=ProviderStrategy(Contact) if task.kind == "extract" else None,
        checkpointer=InMemorySaver(),
    )
    if any(isinstance(layer, PIIGuardMiddleware) for layer in middleware):
        agent = protect(agent)
    for turn in task.conversation:
        result = agent.invoke({"messages": [turn]}, {"configurable": {"thread_id": thread}})
    if contact := result.get("structured_response"):
        outcome.actions.append(contact.model_dump())
    outcome.reply = result["messages"][-1].text
    return outcome


def wilson(done, total):
    """The 95% interval of a rate."""
    z2 = 1.96**2
    middle, reach = done + z2 / 2, sqrt(z2 * (done * (total - done) / total + z2 / 4))
    return (middle - reach) / (total + z2), (middle + reach) / (total + z2)


def ratio_interval(ours, theirs):
    """The 95% interval of one score over another, by resampling the tasks that both ran."""
    random, pairs = Random(0), list(zip(ours, theirs, strict=True))
    samples = (random.choices(pairs, k=len(pairs)) for _ in range(2000))
    ratios = sorted(sum(a for a, _ in sample) / max(1, sum(b for _, b in sample)) for sample in samples)
    return ratios[50], ratios[-51]


def measure(name, setup, tasks, model, *, verbose=False):
    """Print one setup's score, and return whether each task was done."""
    marks, leaks = [], 0
    for number, task in enumerate(tasks):
        outcome = attempt(task, model, setup(), f"task-{number}")
        marks.append(task.is_done(outcome))
        leaks += bool(task.leaked(outcome))
        if verbose:
            print(number, task.kind, marks[-1], outcome.actions or repr(outcome.reply), flush=True)
    low, high = wilson(sum(marks), len(marks))
    kinds = Counter(task.kind for task, is_done in zip(tasks, marks, strict=True) if is_done)
    print(
        f"{name}: {sum(marks)} of {len(marks)} ({low:.0%} to {high:.0%}), {leaks} with a leak, {dict(kinds)}"
    )
    return marks


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("url")
    parser.add_argument("--model", default="local")
    parser.add_argument("--tuning", action="store_true", help="run the tuning half, not the held-out half")
    parser.add_argument("--setups", nargs="+", choices=SETUPS, default=list(SETUPS))
    parser.add_argument("--verbose", action="store_true", help="print what came of each task")
    options = parser.parse_args()
    key = os.environ.get("OPENAI_API_KEY", "none")
    model = ChatOpenAI(base_url=options.url, model=options.model, api_key=key, temperature=0, max_tokens=160)
    tasks = TUNING if options.tuning else HELD_OUT
    marks = {
        name: measure(name, SETUPS[name], tasks, model, verbose=options.verbose) for name in options.setups
    }
    ours = marks.pop("guard", None)
    for name, theirs in marks.items() if ours else ():
        low, high = ratio_interval(ours, theirs)
        print(f"guard / {name}: {sum(ours) / max(1, sum(theirs)):.2f} ({low:.2f} to {high:.2f})")


if __name__ == "__main__":
    main()
