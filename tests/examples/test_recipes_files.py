"""The recipes for attachments and for the command."""

import runpy
from pathlib import Path

RECIPES = Path(__file__).parents[2] / "examples" / "recipes"


def output_of(name, capsys):
    runpy.run_path(str(RECIPES / f"{name}.py"), run_name="__main__")
    return capsys.readouterr().out


def test_read_attachment(capsys):
    seen, shown = output_of("read_attachment", capsys).split("The user sees: ")
    assert "湯のみ" in seen
    assert not [value for value in ("山田", "佐藤", "3847") if value in seen]
    assert shown.startswith("急須のお客様の電話番号は090-3847-2915です。")
    assert "the PDF is damaged" in shown


def test_check_an_export(capsys):
    found, left, *copy = output_of("check_an_export", capsys).strip().splitlines()
    assert (found, left) == ("Found: {'person_name': 1, 'phone_number': 1}", "Left in the copy: {}")
    assert (copy[0], copy[1].endswith(",急須"), "山田" in copy[1]) == ("氏名,電話番号,商品", True, False)
