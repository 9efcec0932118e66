"""The recipes for the guard outside an agent."""

import runpy
from pathlib import Path

import pytest

RECIPES = Path(__file__).parents[2] / "examples" / "recipes"


@pytest.mark.parametrize(
    ("name", "shown"),
    [
        (
            "mask_by_hand",
            "You get back: {'氏名': '田中 太郎', '生年月日': datetime.date(1975, 4, 9), ",
        ),
        ("protect_a_chain", "You get: 返品（連絡先: taro@example.co.jp）"),
        ("protect_embeddings", "Found: 佐藤様から納期の確認"),
        ("protect_a_graph", "Sent: taro@example.co.jp 田中様、発送しました。"),
        ("try_the_guard", "email input 1\nmember_id input 1"),
    ],
)
def test_only_the_caller_gets_values(capsys, name, shown):
    runpy.run_path(str(RECIPES / f"{name}.py"), run_name="__main__")
    printed = capsys.readouterr().out
    assert shown in printed
    assert not [value for value in ("田中", "佐藤", "taro", "1975") if value in printed.replace(shown, "")]
