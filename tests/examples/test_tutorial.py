"""Each step of the tutorial prints what the pages say that it prints."""

import re
import runpy
from pathlib import Path
from uuid import uuid4

import pytest

from lc_middleware_kit import VaultKeyError

ROOT = Path(__file__).parents[2]
STEPS = sorted((ROOT / "examples" / "tutorial").glob("step*.py"))


@pytest.fixture(autouse=True)
def elsewhere(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    monkeypatch.delenv("LC_KIT_PII_KEY", raising=False)


def without_codes(text):
    return re.sub("[0-9]+", "0", text)


@pytest.mark.parametrize("step", STEPS[:-1], ids=lambda step: step.stem)
def test_a_step_prints_its_output(step, capsys):
    runpy.run_path(str(step))
    assert without_codes(capsys.readouterr().out) == without_codes(
        step.with_suffix(".txt").read_text("utf-8")
    )


def test_the_last_step_approves_on_its_second_run(capsys, monkeypatch):
    step = STEPS[-1]
    monkeypatch.setenv("LC_KIT_PII_KEY", uuid4().hex)
    for _ in range(2):
        runpy.run_path(str(step))
    assert without_codes(capsys.readouterr().out) == without_codes(
        step.with_suffix(".txt").read_text("utf-8")
    )
    assert b"taro@" not in Path("threads.sqlite").read_bytes()
    monkeypatch.setenv("LC_KIT_PII_KEY", uuid4().hex)
    with pytest.raises(VaultKeyError):
        runpy.run_path(str(step))


def test_a_tool_that_is_taken_off_the_list_is_refused():
    names = {}
    exec(STEPS[1].read_text("utf-8").replace('reveal_to=["find_order", ', "reveal_to=["), names)
    (result,) = [message for message in names["result"]["messages"] if message.type == "tool"]
    assert result.status == "error"
    assert "reveal_to" in result.text
