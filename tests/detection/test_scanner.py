import pickle
import re
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor

import pytest
from langchain.agents.middleware import PIIMiddleware
from langchain_core.messages import HumanMessage

from lc_middleware_kit.detection import (
    MAX_TEXT_LENGTH,
    PII_TYPES,
    KnownValues,
    Recognizer,
    Scanner,
    TextTooLongError,
    detect_jp_phone,
    detect_my_number,
    detector,
    scan,
)
from lc_middleware_kit.errors import ConfigurationError
from tests.detection.marks import rescan

TEXT = "田中太郎さん 090-1234-5678 taro@example.jp 個人番号 123456789012 〒105-0011 港区芝公園4-2-8"
EMPLOYEE = Recognizer("employee_id", pattern=r"EMP-[0-9]{6}")


@pytest.mark.parametrize("type", PII_TYPES)
def test_choosing_a_type_only_filters(type):
    assert scan(TEXT, [type]) == scan(TEXT, type) == [found for found in scan(TEXT) if found.type == type]


def test_no_types_find_nothing():
    assert scan(TEXT, []) == []


def test_an_unknown_type_is_refused_with_the_known_ones():
    with pytest.raises(ConfigurationError, match=r"'phone'.*phone_number"):
        scan(TEXT, ["phone"])


def test_bytes_are_refused():
    with pytest.raises(TypeError, match="bytes"):
        scan(TEXT.encode())


def test_text_past_the_limit_is_refused():
    known = KnownValues()
    known.add("田中", "person_name")
    for find in (scan, known.find):
        with pytest.raises(TextTooLongError, match="20,000,001") as raised:
            find("a" * (MAX_TEXT_LENGTH + 1))
    copy = pickle.loads(pickle.dumps(raised.value))
    assert (copy.code, copy.length, str(copy)) == ("text_too_long", 20_000_001, str(raised.value))


@pytest.mark.parametrize("filler", ["今日は晴れです。", "あ", "亜"])
def test_long_text_loses_nothing(filler):
    text = (filler * (997 // len(filler)) + "、田中太郎さん、090-1234-5678、") * 60
    assert [text[found.start : found.end] for found in scan(text)] == ["田中太郎", "090-1234-5678"] * 60


def test_threads_get_the_same_findings():
    texts = [f"{'あ' * shift}、{TEXT}" for shift in range(200)]
    with ThreadPoolExecutor(8) as pool:
        assert list(pool.map(scan, texts)) == list(map(scan, texts))


def test_importing_loads_no_data():
    code = (
        "import sys\n"
        "sys.addaudithook(lambda event, args: event == 'open' and '.gz' in str(args[0]) and print(args[0]))\n"
        "import lc_middleware_kit.detection\n"
        "print(*{'sudachipy', 'phonenumbers'} & sys.modules.keys())"
    )
    assert subprocess.check_output([sys.executable, "-c", code], text=True).split() == []


@pytest.mark.parametrize(
    "marked",
    [
        "PERSON_NAME_K7Q2MXさん、PERSON_NAME_TANAKA PERSON_NAME_AKIRA2様",
        "PERSON_NAME_K7Q2MXPERSON_NAME_ABCDEFさん",
        "氏名：PERSON_NAME_K7Q2MX",
        "[REDACTED_MY_NUMBER] 123456789012",
        "BANK_ACCOUNT_K7Q2MX 1234567",
        "口座 BANK_ACCOUNT_K7Q2MX 50000",
        "PHONE_NUMBER_K7Q2MX⟦phone_number:09012345678⟧",
        "PASSPORT_NUMBER=⟦passport:TK1234567⟧",
        "MY_NUMBER_⟦my_number:234567234567⟧",
        "⟦email:EMAIL_TANAKA@example.com⟧",
    ],
)
def test_placeholders_are_neither_values_nor_labels(marked):
    assert rescan(marked) == marked


@pytest.mark.parametrize(
    ("recognizer", "marked"),
    [
        (EMPLOYEE, "⟦employee_id:EMP-123456⟧と⟦employee_id:ＥＭＰ－１２３４５６⟧、⟦email:a@example.jp⟧"),
        (Recognizer("room", pattern=re.compile("部屋：(?P<value>[0-9]+)")), "部屋：⟦room:12⟧"),
        (Recognizer("code", pattern="[A-Z0-9]{6}|x*"), "⟦code:AB12CD⟧ CODE_K7Q2MX"),
        (Recognizer("order", pattern="[0-9]{12}"), "⟦order:123456789018⟧"),
        (Recognizer("tail", pattern="5678です"), "⟦phone_number:090-1234-5678⟧⟦tail:です⟧"),
        (
            Recognizer("person_name", function=lambda text: [(0, 3)]),
            "⟦person_name:ぽんた⟧と⟦person_name:林⟧さん",
        ),
    ],
)
def test_recognizers(recognizer, marked):
    assert rescan(marked, Scanner(recognizers=[recognizer]).scan) == marked


def test_a_scanner_lists_its_types():
    assert Scanner().types == PII_TYPES
    assert Scanner(["email"], [EMPLOYEE]).types == ("email", "employee_id")


@pytest.mark.parametrize(
    ("build", "cause"),
    [
        (lambda: Recognizer("Employee ID", pattern="x"), "snake case"),
        (lambda: Recognizer("id"), "either"),
        (lambda: Recognizer("id", pattern="x", function=list), "either"),
        (lambda: Recognizer("id", pattern="("), "does not compile"),
        (lambda: Scanner(recognizers=EMPLOYEE), "list of Recognizer"),
        (lambda: Scanner(recognizers=[Recognizer("id", function=lambda _: [(0, 9)])]).scan("x"), "within"),
        (lambda: Scanner(recognizers=[Recognizer("id", function=lambda _: None)]).scan("x"), "pairs"),
        (lambda: detector("phone"), "phone_number"),
    ],
)
def test_misuse_is_named(build, cause):
    with pytest.raises(ConfigurationError, match=cause):
        build()


def test_a_function_may_give_numpy_offsets():
    numpy = pytest.importorskip("numpy")
    scanner = Scanner([], [Recognizer("id", function=lambda _: numpy.array([[0, 2]]))])
    assert rescan("ab c", scanner.scan) == "⟦id:ab⟧ c"


@pytest.mark.parametrize(
    ("name", "detect", "value"),
    [
        ("phone_number", detect_jp_phone, "090-1234-5678"),
        ("my_number", detect_my_number, "123456789012"),
        ("person_name", detector("person_name"), "田中太郎"),
        ("employee_id", detector(EMPLOYEE), "EMP-123456"),
    ],
)
def test_detectors_fit_stock_middleware(name, detect, value):
    text = f"{TEXT}、EMP-123456"
    update = PIIMiddleware(name, detector=detect).before_model({"messages": [HumanMessage(text)]}, None)
    assert update["messages"][-1].content == text.replace(value, f"[REDACTED_{name.upper()}]")
