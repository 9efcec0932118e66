"""Looks products up, analyses their sales, and says what it could not get."""

import re

from langchain_core.messages import ToolCall

from lc_middleware_kit.testing import ModelCall, tool_call

from .turn import Step, Turn

PRODUCTS = "緑茶|コーヒー|紅茶|麦茶|ココア"
HELP = "緑茶、コーヒー、紅茶、麦茶、ココアの動向と売上を調べられます。商品名を添えてお尋ねください。"


def research_script(call: ModelCall) -> str | list[ToolCall]:
    turn = Turn.of(call)
    products = list(dict.fromkeys(re.findall(PRODUCTS, turn.request)))
    if turn.says("るまで|ずっと|何度も|何度でも|繰り返"):  # A model that never knows when to stop.
        return [tool_call("query_database", product=products[0] if products else "新商品")]
    if not products:
        return HELP
    if not turn.steps:
        wants_sales = turn.says("売上|売り上げ|分析")
        wants_news = turn.says("動向|市場|検索|ニュース") or not wants_sales
        searches = [tool_call("search_web", query=product) for product in products if wants_news]
        return searches + [
            tool_call("query_database", product=product) for product in products if wants_sales
        ]
    figures = [step for step in turn.used("query_database") if step.data]
    if figures and not turn.used("analyze_data"):
        return [tool_call("analyze_data", values=step.data["sales"]) for step in figures]
    analyses = {tuple(step.args["values"]): step.data for step in turn.used("analyze_data")}
    lines = [_news(step) for step in turn.used("search_web")]
    lines += [_sales(step, analyses) for step in turn.used("query_database")]
    return "\n".join(lines)


def _news(step: Step) -> str:
    titles = "、".join(page["title"] for page in step.data.get("pages", []))
    return f"{step.args['query']}の動向: {titles or _excuse(step)}。"


def _sales(step: Step, analyses: dict[tuple[float, ...], dict[str, float]]) -> str:
    found = analyses.get(tuple(step.data.get("sales", ())))
    text = (
        f"四半期の平均は{found['mean']:.0f}万円、期初から{found['change']:+.0f}万円です"
        if found
        else _excuse(step)
    )
    return f"{step.args['product']}の売上: {text}。"


def _excuse(step: Step) -> str:
    return "回数の上限のため、調べていません" if "limit" in step.text else "取得できませんでした"
