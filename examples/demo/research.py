"""Three research tools, two of which fail now and then."""

from random import Random
from statistics import fmean
from typing import Annotated, Any

from langchain_core.tools import tool
from pydantic import Field

from .toolbox import Toolbox, fold, load

FAILURE_RATES = {"search_web": 0.3, "query_database": 0.2}


class Research(Toolbox):
    """Invented pages and sales figures behind unreliable connections.

    Args:
        seed: The same seed gives the same failures.

    Attributes:
        failure_rates: By tool, the share of attempts that fail. It may be changed at any time.
    """

    def __init__(self, *, seed: int = 0) -> None:
        super().__init__()
        self.failure_rates = dict(FAILURE_RATES)
        # One generator each, so that the order of parallel calls changes nothing.
        self._dice = {name: Random(f"{seed}:{name}") for name in self.failure_rates}
        self._data = load("research")
        self.tools = [tool(self.search_web), tool(self.query_database), tool(self.analyze_data)]

    def search_web(self, query: str) -> dict[str, Any]:
        """市場の動向をウェブで検索します。1回に1つの商品を調べられます。"""
        self._connect("search_web", query=query)
        pages = [page for page in self._data["pages"] if page["keyword"] in fold(query)]
        return {"pages": [{"title": page["title"], "url": page["url"]} for page in pages]}

    def query_database(self, product: str) -> dict[str, Any]:
        """商品の四半期ごとの売上（万円）を返します。商品は緑茶、コーヒー、紅茶、麦茶、ココアです。"""
        self._connect("query_database", product=product)
        return {"sales": self._data["sales"].get(fold(product), [])}

    def analyze_data(self, values: Annotated[list[float], Field(min_length=1)]) -> dict[str, float]:
        """数値の平均と、最初から最後までの増減を計算します。"""
        self.note("analyze_data", values=values)
        return {"mean": fmean(values), "change": values[-1] - values[0]}

    def _connect(self, name: str, /, **args: Any) -> None:
        self.note(name, **args)
        if self._dice[name].random() < self.failure_rates[name]:
            raise ConnectionError(f"{name} lost its connection.")
