"""Runs each recipe as a script, in this process, and checks what it did."""

import asyncio
import re
import runpy
from pathlib import Path
from types import SimpleNamespace

import pytest

from lc_middleware_kit import ConfigurationError, ainvoke_agent, create_email_agent
from lc_middleware_kit.testing import ScriptedChatModel

ROOT = Path(__file__).parents[2]
RECIPES = ROOT / "examples" / "recipes"
ADDRESS = "taro@example.co.jp"


@pytest.fixture
def run(capsys, monkeypatch):
    """Runs a recipe, and gives its names, with what it printed as `lines`."""
    monkeypatch.delenv("DATABASE_URL", raising=False)

    def run(name):
        names = runpy.run_path(str(RECIPES / f"{name}.py"), run_name="__main__")
        return SimpleNamespace(**names, lines=capsys.readouterr().out.splitlines())

    return run


def sent_to(model):
    return "\n".join(sent.text for sent in model.calls)


def test_privacy_guard(run):
    recipe = run("privacy_guard")
    assert recipe.result["messages"][-1].text == f"{ADDRESS} を登録しました"
    assert ADDRESS not in sent_to(recipe.model)


def test_add_one_middleware(run):
    recipe = run("add_one_middleware")
    assert recipe.lines[-1] == f"The user sees: {ADDRESS}のご注文は発送済みです。"
    assert ADDRESS not in sent_to(recipe.model)


def test_mix_scenarios(run):
    recipe = run("mix_scenarios")
    assert recipe.lines[0] == "田中さんから1通: 見積もりの件"
    assert [sent.tools for sent in recipe.model.calls] == [["search_mail"]] * 2
    assert [event.name for event in recipe.log.events(kind="retry")] == ["search_mail"]
    assert "田中" not in sent_to(recipe.model)


def test_custom_recognizer(run):
    seen, shown = run("custom_recognizer").lines
    assert re.fullmatch(r"The model saw: EMPLOYEE_ID_\w{6}を\[REDACTED_PROJECT]に異動させたい", seen)
    assert shown == "The user sees: ＥＭＰ－００４２１７の異動ですね。"


def test_mask_output(run):
    assert run("mask_output").lines == [f"{ADDRESS}で承りました。担当者の携帯は[REDACTED_PHONE_NUMBER]です。"]


def test_extract_contacts(run):
    recipe = run("extract_contacts")
    contacts = [(contact.surname, contact.email) for contact in recipe.meeting.attendees]
    assert contacts == [("田中", ADDRESS), ("佐藤", "hanako@example.com")]
    assert not re.search("田中|佐藤|@(?!hidden)", sent_to(recipe.model))


def test_beside_stock(run):
    recipe = run("beside_stock")
    assert recipe.lines[0] == "To do: 田中さん向けに議事録をまとめる"
    assert recipe.lines[1].startswith("Stored as: NAME_")
    assert "4月の議事録" in recipe.model.calls[-2].text
    assert "4月の議事録" not in recipe.model.calls[-1].text
    assert not re.search("田中|佐藤", sent_to(recipe.model))


def test_smtp_mail(run):
    ((recipients, mail),) = run("smtp_mail").inbox.mails
    assert (recipients, mail["To"], mail["Subject"]) == ([ADDRESS], ADDRESS, "日程の件")
    assert mail.get_content().splitlines() == ["田中様", "火曜日に伺います。"]


def test_readonly_sqlite(run):
    recipe = run("readonly_sqlite")
    assert '"item": "急須"' in recipe.lines[0]
    assert recipe.lines[1] == "The model saw: Query failed: not authorized"
    assert ADDRESS not in sent_to(recipe.model)


def test_prometheus_metrics(run):
    lines = run("prometheus_metrics").lines
    assert 'lc_kit_events_total{kind="fallback",name="backup",outcome="switched"} 1.0' in lines
    assert 'lc_kit_events_total{kind="pii",name="phone_number",outcome="blocked"} 1.0' in lines
    assert any(line.startswith("lc_kit_tokens_total") for line in lines)


@pytest.mark.filterwarnings("ignore:`langchain.mcp` is in beta")
def test_mcp_analyst(run):
    recipe = run("mcp_analyst")
    failed, retried, answered, summarised = recipe.model.calls
    assert failed.text == retried.text
    assert "5月30日: 80万円" in answered.text
    assert "6月1日" not in answered.text
    assert "tool_limits[daily_sales]" in answered.last.text
    assert "1,665万円" in summarised.text
    assert "5月30日" not in summarised.text
    assert recipe.lines[2].startswith("8 messages are kept")


def test_own_hooks(run):
    hooks = [line.strip().partition(":")[0] for line in run("own_hooks").lines]
    step = ["before_model", "wrap_model_call", "after_model"]
    assert hooks == ["before_agent", *step, "wrap_tool_call", *step, "after_agent"]


def test_own_decorators(run):
    recipe = run("own_decorators")
    assert recipe.lines == ["small: 10時からだよ。", "large: 10時からでございます。"]
    assert recipe.small.calls[0].messages[0].text == "気さくに答えてください。"
    assert recipe.large.calls[0].messages[0].text == "敬語で答えてください。"


def test_own_counter(run, capsys):
    recipe = run("own_counter")
    assert recipe.lines[1::2] == [f"thread {count} model calls so far" for count in ("a: 2", "a: 4", "b: 2")]
    assert asyncio.run(ainvoke_agent(recipe.agent, f"{ADDRESS}からの未読は？")).message == "未読は2通です。"
    for line in (*recipe.lines[::2], capsys.readouterr().out):
        assert line.startswith("count_unread({'sender': 'u")


def test_testing_your_agent(run):
    assert [line.split()[0] for line in run("testing_your_agent").lines] == ["passed:"] * 3


def test_rotate_keys(run):
    recipe = run("rotate_keys")
    assert recipe.too_soon.error.code == "wrong_key"
    assert recipe.both.message == recipe.after.message == f"{ADDRESS}です。"


def test_check_a_stack(run):
    stock, kit = run("check_a_stack").lines
    assert "ModelFallbackMiddleware never sees one" in stock
    assert kit == "Kit: []"


@pytest.mark.parametrize("name", sorted(path.stem for path in RECIPES.glob("*.py")))
def test_every_recipe_is_listed_and_imports_public_names_only(name):
    assert f"`{name}.py`" in (ROOT / "docs/guides/examples.md").read_text(encoding="utf-8")
    modules = re.findall(r"from lc_middleware_kit(\S*)", (RECIPES / f"{name}.py").read_text(encoding="utf-8"))
    assert set(modules) <= {"", ".log", ".testing"}


@pytest.mark.parametrize("method", ["stream_events", "astream_events"])
def test_v3_events_are_refused_before_anything_runs(method):
    agent = create_email_agent(ScriptedChatModel([]), [])
    with pytest.raises(ConfigurationError, match="v3"):
        getattr(agent, method)({"messages": [ADDRESS]}, {"configurable": {"thread_id": "t"}}, version="v3")


def test_a_direct_call_with_no_thread_says_what_is_missing(call):
    with pytest.raises(ConfigurationError, match="needs a thread"):
        call(create_email_agent(ScriptedChatModel([]), []).invoke, {"messages": [ADDRESS]})
