"""Looks products up, analyses their sales, and says what it could not get."""

import re

from langchain_core.messages import ToolCall

from lc_middleware_kit.testing import ModelCall, tool_call

from .turn import Step, Turn, words

PRODUCTS = "緑茶|コーヒー|紅茶|麦茶|ココア"
NEWS = "動向|市場|検索|ニュース"
SALES = "売り?上げ?|分析"
KNOWN = f"{PRODUCTS}|{NEWS}|{SALES}|調べ|調査|確認|教え|見せ|知り|最近|最新|下さい|お願い"
HELP = (
    "スクリプトのモデルにできるのは、緑茶、コーヒー、紅茶、麦茶、ココアの動向と売上を調べることです。"
    "たとえば「緑茶の売上を調べて」と話しかけてください。"
)


def research_script(call: ModelCall) -> str | list[ToolCall]:
    turn = Turn.of(call)
    products = list(dict.fromkeys(re.findall(PRODUCTS, turn.request)))
    if turn.forbids:
        return HELP
    # A model that never knows when to stop.
    if turn.says("(るまで|ずっと|何度も|何度でも|繰り返).*(確認|調べ|チェック)"):
        return [tool_call("query_database", product=products[0] if products else "新商品")]
    if not products or words(re.sub(KNOWN, " ", turn.request)):
        return HELP
    if not turn.steps:
        wants_sales = turn.says(SALES)
        wants_news = turn.says(NEWS) or not wants_sales
        searches = [tool_call("search_web", query=product) for product in products if wants_news]
        return searches + [
            tool_call("query_database", product=product) for product in products if wants_sales
        ]
    figures = [step for step in turn.used("query_database") if step.data]
    if figures and not turn.used("analyze_data"):
        return [tool_call("analyze_data", values=step.data["sales"]) for step in figures]
    analyses = {tuple(step.args["values"]): step for step in turn.used("analyze_data")}
    lines = [_news(step) for step in turn.used("search_web")]
    lines += [_sales(step, analyses) for step in turn.used("query_database")]
    return "\n".join(lines)


def _news(step: Step) -> str:
    titles = "、".join(page["title"] for page in step.data.get("pages", []))
    return f"{step.args['query']}の動向: {titles or _excuse(step, '調べていません')}。"


def _sales(step: Step, analyses: dict[tuple[float, ...], Step]) -> str:
    analysis = analyses.get(tuple(step.data.get("sales", ())))
    if analysis is None:
        text = _excuse(step, "調べていません")
    elif found := analysis.data:
        text = f"四半期の平均は{found['mean']:.0f}万円、期初から{found['change']:+.0f}万円です"
    else:
        text = f"数字は取得しましたが、{_excuse(analysis, '分析していません')}"
    return f"{step.args['product']}の売上: {text}。"


def _excuse(step: Step, undone: str) -> str:
    return f"{'回数の上限' if 'limit' in step.text else 'ツールの失敗'}のため、{undone}"
