import ast
import os
import re
import shutil
import subprocess
import sys
from pathlib import Path

import pytest

from examples.demo import ModelSetupError, chat_model, mail_script
from examples.demo.console import width, wrap
from examples.demo.placeholders import placeholders_in
from tests.provider_server import Fault, ProviderServer

EXAMPLES = Path(__file__).parents[2] / "examples"


def quickstart(*args, folder=EXAMPLES, **variables):
    inherited = {name: value for name, value in os.environ.items() if not name.endswith("_API_KEY")}
    return subprocess.run(
        [sys.executable, folder / "quickstart.py", *args],
        env=inherited | variables,
        cwd=folder.parent,
        capture_output=True,
        encoding="utf-8",
    )


@pytest.fixture(scope="module")
def output(tmp_path_factory):
    """A copy of the folder, run in a narrow terminal that does not default to UTF-8."""
    folder = shutil.copytree(EXAMPLES, tmp_path_factory.mktemp("elsewhere") / "見本")
    result = quickstart(folder=folder, COLUMNS="80", PYTHONIOENCODING="cp1252")
    assert (result.returncode, result.stderr) == (0, "")
    return result.stdout


def column(output, index):
    return "".join(line.split("|")[index].strip() for line in output.splitlines() if line.count("|") == 2)


def test_it_says_first_that_it_is_scripted(output):
    assert "scripted" in output.splitlines()[0]


def test_real_values_are_in_the_outer_columns_only(output):
    user, model, tool = (column(output, index) for index in range(3))
    for value in ("田中", "taro.tanaka@example.co.jp"):
        assert value in user
        assert value in tool
        assert value not in model
    assert f"to={placeholders_in(model, 'email')[0]}" in model


@pytest.mark.parametrize(
    "line",
    [
        r"approval +send_email approved",
        r"\[pii_blocked",
        r"retry +search_web",
        r"fallback +backup",
        r"\[limit_reached",
        r"selection .*\[search, get_weather\]",
    ],
)
def test_it_shows_each_scenario(output, line):
    assert re.search(line, output)


def test_columns_line_up_and_fit(output):
    rows = [line.split("|") for line in output.splitlines() if "|" in line]
    assert len({(width(user), width(model)) for user, model, _ in rows}) == 1
    assert max(map(width, output.splitlines())) <= 80


def test_wrapping_counts_cells_and_keeps_addresses_whole():
    assert wrap("田中ｻﾝへ a@example.jp に送る。", 14) == ["田中ｻﾝへ ", "a@example.jp ", "に送る。"]
    assert wrap("a\x1b[2Jb", 14) == ["a [2Jb"]


def test_a_missing_key_is_one_line_with_the_fix():
    result = quickstart("--model", "anthropic:claude-sonnet-4-6")
    assert (result.returncode, result.stdout) == (1, "")
    [line] = result.stderr.splitlines()
    assert "export ANTHROPIC_API_KEY=" in line


@pytest.mark.parametrize(
    ("name", "fix"),
    [
        ("gpt-4o-mini", "provider:name"),
        ("nobody:model", "anthropic"),
    ],
)
def test_a_model_that_cannot_be_loaded_is_one_line_with_the_fix(name, fix):
    with pytest.raises(ModelSetupError, match=rf"\A.*{fix}.*\Z"):
        chat_model(name, mail_script)


def test_a_missing_provider_package_is_one_line_with_the_fix(tmp_path):
    (tmp_path / "langchain_openai.py").write_text("raise ImportError")
    result = quickstart("--model", "openai:gpt-4o-mini", OPENAI_API_KEY="test", PYTHONPATH=str(tmp_path))
    [line] = result.stderr.splitlines()
    assert (result.returncode, "pip install langchain-openai" in line) == (1, True)


def test_a_real_model_gets_the_same_turns_and_no_personal_data():
    with ProviderServer("承知しました。") as server:
        result = quickstart("--model", "anthropic:claude-sonnet-4-6", **server.env)
    assert result.returncode == 0
    assert "scripted" not in result.stdout
    sent = "".join(request.text for request in server.requests)
    assert all(text in sent for text in ("さんに返信して", "緑茶", "明日の天気"))
    assert not any(value in sent for value in ("田中", "090-1234-5678"))


def test_a_refused_key_stops_at_the_first_turn():
    with ProviderServer(Fault(401)) as server:
        result = quickstart("--model", "anthropic:claude-sonnet-4-6", **server.env)
    assert (result.returncode, len(server.requests)) == (1, 1)
    assert "key" in result.stderr.splitlines()[-1]
    assert "Traceback" not in result.stderr


def test_it_imports_only_what_a_plain_install_has():
    installed = {"demo", "lc_middleware_kit", "langchain", "langchain_core", "langgraph", "pydantic"}
    for path in [EXAMPLES / "quickstart.py", *(EXAMPLES / "demo").rglob("*.py")]:
        for node in ast.walk(ast.parse(path.read_bytes())):
            if isinstance(node, ast.Import) or (isinstance(node, ast.ImportFrom) and not node.level):
                name = getattr(node, "module", node.names[0].name)
                assert name.partition(".")[0] in installed | sys.stdlib_module_names, path
                assert "._" not in name, path
