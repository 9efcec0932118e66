"""Count what the guard would hide, and change nothing."""

import re

from langchain.agents import create_agent

from lc_middleware_kit import ExecutionLog, PIIGuardMiddleware, invoke_agent
from lc_middleware_kit.log import count_findings
from lc_middleware_kit.testing import ScriptedChatModel

log = ExecutionLog()
guard = PIIGuardMiddleware(
    policy={"*": "report"},
    allow=[re.compile(r".+@corp\.example")],  # Your own staff's addresses.
    known={"member_id": ["ZX-4410"]},  # From your customer list.
    log=log,
)
model = ScriptedChatModel(["承知しました。"])
agent = create_agent(model, middleware=[guard])

invoke_agent(agent, "会員ZX-4410（taro@example.co.jp）の件をhelp@corp.exampleに回して")
for (pii_type, source), count in sorted(count_findings(log.events()).items()):
    print(pii_type, source, count)
