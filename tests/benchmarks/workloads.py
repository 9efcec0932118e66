"""The agents and turns that the overhead benchmark compares: bare, stock and kit."""

import json
from dataclasses import dataclass
from uuid import uuid4

from langchain.agents import create_agent
from langchain.agents import middleware as stock
from langchain_core.language_models import BaseChatModel
from langchain_core.messages import AIMessage, AIMessageChunk, HumanMessage
from langchain_core.outputs import ChatGeneration, ChatGenerationChunk, ChatResult
from langchain_core.tools import StructuredTool

import lc_middleware_kit as kit

KEY = "a key for benchmarks, which is long enough"
# Neither side summarises, so that both do the same work at every length of history.
NEVER = 10**9
PHONE = r"0\d{1,4}-\d{1,4}-\d{4}"
SURNAMES = ["田中", "佐藤", "鈴木", "高橋", "伊藤", "渡辺", "山本", "中村", "小林", "加藤", "吉田"]


def request(number):
    return f"{SURNAMES[number % 11]}さんから{number % 28 + 1}日に届いたメールを読んで、要点を教えてください。"


def mail(number):
    return (
        f"差出人: {SURNAMES[number % 11]}太郎 <user{number}@example.co.jp>\n"
        f"件名: 第{number}回の打ち合わせについて\n\n"
        "いつもお世話になっております。来週の打ち合わせですが、"
        "火曜日の午後に変更させていただけますでしょうか。"
        "資料は前日までにお送りいたします。ご都合が悪い場合は、お手数ですがお知らせください。\n"
        f"電話: 090-3847-{number % 10_000:04d}\n"
    )


def history(length):
    reply = "来週の打ち合わせを火曜日の午後に変更したいとのことです。"
    return [AIMessage(reply) if number % 2 else HumanMessage(request(number)) for number in range(length)]


class Model(BaseChatModel):
    """Calls its tools in order and then answers, at almost no cost of its own."""

    plan: tuple[str, ...] = ()

    @property
    def _llm_type(self):
        return "benchmark"

    def bind_tools(self, tools, **kwargs):
        return self

    def reply(self, messages):
        step = next(index for index, message in enumerate(reversed(messages)) if message.type == "human") // 2
        usage = {"input_tokens": 100, "output_tokens": 20, "total_tokens": 120}
        if step < len(self.plan):
            call = {"name": self.plan[step], "args": {"query": "最新"}, "id": uuid4().hex}
            return AIMessage("", tool_calls=[call], usage_metadata=usage)
        return AIMessage("来週の打ち合わせを火曜日の午後に変更したいとのことです。", usage_metadata=usage)

    def _generate(self, messages, *args, **kwargs):
        return ChatResult(generations=[ChatGeneration(message=self.reply(messages))])

    async def _agenerate(self, messages, *args, **kwargs):
        return self._generate(messages, **kwargs)

    def _stream(self, messages, *args, **kwargs):
        reply = self.reply(messages)
        for start in range(0, len(reply.text), 2):
            yield ChatGenerationChunk(message=AIMessageChunk(reply.text[start : start + 2]))
        calls = [{**call, "args": json.dumps(call["args"]), "index": 0} for call in reply.tool_calls]
        yield ChatGenerationChunk(message=AIMessageChunk("", tool_call_chunks=calls, chunk_position="last"))


class Selector(Model):
    """Picks one tool, through whichever form it is given."""

    def bind_tools(self, tools, **kwargs):
        return self.bind(form=tools[0].get("title") or tools[0].get("function", tools[0])["name"])

    def _generate(self, messages, *args, form, **kwargs):
        reply = AIMessage("", tool_calls=[{"name": form, "args": {"tools": ["read_email"]}, "id": "1"}])
        return ChatResult(generations=[ChatGeneration(message=reply)])


def tool(name, description, result):
    def run(query: str) -> str:
        return result()

    async def arun(query: str) -> str:
        return result()

    return StructuredTool.from_function(run, arun, name=name, description=description)


@dataclass
class Workload:
    scenario: str
    plan: tuple[str, ...] = ("read_email",)
    result_bytes: int = 0
    tool_count: int = 3

    def tools(self):
        numbers = iter(range(10**9))
        large = "".join(map(mail, range(self.result_bytes // len(mail(0).encode()))))
        topics = ["天気", "株価", "予定", "経費", "在庫", "翻訳", "地図", "請求", "勤怠", "顧客"]
        return [
            tool("read_email", "届いたメールを読む", lambda: large or mail(next(numbers))),
            tool("send_email", "メールを送る", lambda: "送信しました"),
            tool("search", "ウェブを検索する", lambda: "結果"),
            *(
                tool(f"tool_{n}", f"{topics[n % 10]}の第{n}表を調べる", str)
                for n in range(self.tool_count - 3)
            ),
        ]

    def agents(self, open_saver):
        model = Model(plan=self.plan)
        layers = getattr(self, f"stock_{self.scenario}")(model)
        return {
            "bare": create_agent(model, self.tools(), checkpointer=open_saver()),
            "stock": create_agent(model, self.tools(), middleware=layers, checkpointer=open_saver()),
            "kit": getattr(self, f"kit_{self.scenario}")(model, checkpointer=open_saver()),
        }

    def stock_email(self, model):
        return [
            stock.PIIMiddleware("email", apply_to_tool_results=True),
            stock.PIIMiddleware("phone", detector=PHONE, strategy="block"),
            stock.SummarizationMiddleware(model, trigger=("tokens", NEVER)),
            stock.HumanInTheLoopMiddleware({"send_email": True}),
        ]

    def kit_email(self, model, **options):
        read_only = ["read_email", "search"]
        return kit.create_email_agent(
            model, self.tools(), read_only=read_only, summarize_at=NEVER, pii_key=KEY, **options
        )

    def stock_resilient(self, model):
        return [
            stock.ModelCallLimitMiddleware(run_limit=5),
            stock.ToolCallLimitMiddleware(run_limit=10),
            stock.ToolCallLimitMiddleware(tool_name="search", run_limit=3),
            stock.ModelFallbackMiddleware(Model()),
            stock.ToolRetryMiddleware(max_retries=2),
            stock.ModelRetryMiddleware(max_retries=2, on_failure="error"),
        ]

    def kit_resilient(self, model, **options):
        settings = {"retry_tools": ["read_email"], "tool_limits": {"search": 3}, "fallback_models": [Model()]}
        return kit.create_resilient_agent(model, self.tools(), **settings, **options)

    def stock_guard(self, model):
        detectors = dict.fromkeys(["email", "credit_card", "ip", "mac_address", "url"])
        detectors |= {"phone": PHONE, "my_number": r"\d{4} ?\d{4} ?\d{4}", "postal_code": r"〒\d{3}-\d{4}"}
        return [
            stock.PIIMiddleware(name, detector=rule, apply_to_tool_results=True)
            for name, rule in detectors.items()
        ]

    def kit_guard(self, model, **options):
        return kit.protect(
            create_agent(model, self.tools(), middleware=[kit.PIIGuardMiddleware(key=KEY)], **options)
        )

    def stock_selector(self, model):
        return [
            stock.LLMToolSelectorMiddleware(
                model=Selector(disable_streaming=True), max_tools=3, always_include=["search"]
            )
        ]

    def kit_selector(self, model, **options):
        settings = {"selector_model": Selector(disable_streaming=True), "always_include": ["search"]}
        return kit.create_tool_selector_agent(model, self.tools(), **settings, **options)
