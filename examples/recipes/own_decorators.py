"""Write middleware as decorated functions: switch the prompt and the model for each request."""

from dataclasses import dataclass

from langchain.agents import create_agent
from langchain.agents.middleware import dynamic_prompt, wrap_model_call

from lc_middleware_kit import invoke_agent
from lc_middleware_kit.testing import ScriptedChatModel

small = ScriptedChatModel(["10時からだよ。"], model_name="small")
large = ScriptedChatModel(["10時からでございます。"], model_name="large")


# --8<-- [start:switch]
@dataclass
class Customer:
    is_business: bool


@dynamic_prompt
def tone(request):
    return "敬語で答えてください。" if request.runtime.context.is_business else "気さくに答えてください。"


@wrap_model_call
def route(request, handler):
    if request.runtime.context.is_business:
        request = request.override(model=large)  # A copy: the layers outside keep their own request.
    return handler(request)


agent = create_agent(small, middleware=[tone, route], context_schema=Customer)
# --8<-- [end:switch]

for is_business in (False, True):
    reply = invoke_agent(agent, "営業は何時から？", context=Customer(is_business))
    print(f"{reply.model}: {reply.message}")
