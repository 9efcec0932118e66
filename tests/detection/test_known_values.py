import pytest

from lc_middleware_kit.detection import KnownValues
from tests.detection.marks import rescan

VALUES = {
    "name": ["森", "学", "誠", "田中", "太郎", "田中商店の主", "ケン", "あい", "Ken"],
    "number": ["1234567", "090-1234-5678", "01"],
    "email": ["taro@example.jp"],
}


@pytest.fixture(params=[0, 100], ids=["few", "many"])
def known(request):
    known = KnownValues()
    for index in range(request.param):
        known.add(f"unused{index}", "name")
    for type, values in VALUES.items():
        for value in values:
            known.add(value, type)
    return known


@pytest.mark.parametrize(
    "marked",
    [
        "⟦name:森⟧",
        "⟦name:森⟧さんは青森の森林にいる",
        "⟦name:学⟧は大学で学ぶ",
        "誠にありがとうございます。⟦name:誠⟧に伝えます",
        "⟦name:田中⟧宛、⟦name:田中⟧部長、担当⟦name:田中⟧",
        "⟦name:田中⟧⟦name:太郎⟧",
        "⟦name:田中商店の主⟧",
        "⟦name:ケン⟧とケンタッキー、⟦name:ｹﾝ⟧",
        "⟦name:あい⟧さんにあいさつ",
        "⟦name:KEN⟧ has a token",
        "⟦number:1234567⟧ 91234567 12345678 12345671234567",
        "⟦number:１２３－４５６７⟧、⟦number:09012345678⟧、⟦number:090 1234 5678⟧",
        "2026-01-01",
        "⟦name:\\u7530\\u4e2d⟧ ⟦email:Taro%40Example.jp⟧ kotaro@example.jp",
        "NAME_K2KEN4 ⟦name:田中⟧NAME_K7Q2MX",
        "İ⟦name:森⟧\ud800",
    ],
)
def test_known_values_are_found_as_whole_words(known, marked):
    assert rescan(marked, known.find) == marked


def test_values_can_be_added_between_finds():
    known = KnownValues()
    assert known.find("林と森") == []
    known.add("林", "a")
    assert rescan("林と森", known.find) == "⟦a:林⟧と森"
    known.add("森", "b")
    assert rescan("林と森", known.find) == "⟦a:林⟧と⟦b:森⟧"
