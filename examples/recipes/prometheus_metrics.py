"""Export what an agent does as Prometheus metrics."""

from prometheus_client import CollectorRegistry, generate_latest

from lc_middleware_kit import ExecutionLog, create_email_agent, invoke_agent
from lc_middleware_kit.log import PrometheusSink
from lc_middleware_kit.testing import ScriptedChatModel

# In a service, pass prometheus_client.REGISTRY, and serve it as you serve your other metrics.
registry = CollectorRegistry()
log = ExecutionLog(sinks=[PrometheusSink(registry)])

down = ScriptedChatModel(lambda sent: ConnectionError(), model_name="main")
backup = ScriptedChatModel(["承知しました。"], model_name="backup")
agent = create_email_agent(down, [], fallback_models=[backup], log=log)

invoke_agent(agent, "連絡先はtaro@example.co.jpです")
invoke_agent(agent, "電話は090-1234-5678です")  # Blocked before it reaches a model.

for line in generate_latest(registry).decode().splitlines():
    if line.startswith(("lc_kit_events_total", "lc_kit_tokens_total")):
        print(line)
