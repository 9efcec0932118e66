"""Find the names of well-known dead or fictional people, where a text only talks about them."""

from bisect import bisect_left
from collections.abc import Iterable
from functools import cache
from unicodedata import normalize

from lc_middleware_kit.detection._finding import Finding
from lc_middleware_kit.detection._known import KnownValues
from lc_middleware_kit.detection._pattern import pattern

_NAME = "person_name"
_NEIGHBOURS = 30
_CONTACT_DETAILS = 100  # Characters within which a phone number or the like is taken for this person's.
_FIELD = (
    "名|姓|氏|宛先?|担当|者|人|客様?|ゲスト|会員|社員|フリガナ|name|kana|from|to|cc|attn|user|customer|client"
    "|contact|guest|member|employee|staff|patient|owner|sender|recipient|assignee|attendee|participant|speaker"
)
_AUTHOR = pattern(
    r"(?:著者|作者|作家|作曲[者家]|画家|発明者|人物|偉人|武将)名?(?:[\"' ]*[:=][\"' ]*|は、?)\Z"
)
_LONG_AGO = pattern("1[0-8][0-9]{2}|19[01][0-9]")
_NAME_FIELD = pattern(f"(?i)(?:{_FIELD})s?$")
_AT_HAND_BEFORE = pattern(
    rf"(?i)(?:(?:{_FIELD})s?[\\\"'】\] ]*[:=>】](?:[^。.\n]*[、,])?[\\\"'\[ ]*"
    r"|(?:名前|氏名|宛名|担当者?|名義)は、? ?"
    r"|(?:担当|お客様|顧客|患者|社員|同僚|上司|部下|友人|息子|娘|弊社|当社|[部課係])[の ] ?"
    r"|\b(?:mrs?|ms|miss|mx|dr|prof|dear|hi|hello|thanks|regards|sincerely|i am|i'm|this is|name is|call"
    r"|e-?mail|phone|text|contact|invite|ask|tell|pay|meet|(?:meeting|appointment|call) with|customer|client"
    r"|patient|colleague|employee|intern|manager|applicant|candidate|guest|tenant|user|son|daughter|friend"
    r"|(?:send|sent|reply|forward|ship|deliver|assign)\b.{0,16} to)[.,]?\s+)\Z"
)
_AT_HAND_AFTER = pattern(
    r"(?i) ?(?:さん|さま|様(?!式)|くん|君|ちゃん|殿|どの|氏|先生|サン|サマ|宛|[部課係社]長|主任"
    r"|-?(?:san|sama|kun)\b|と申|です(?![かよね])|でございます|[:<]|\([0-9]{1,3}\)|\(?[0-9]+[歳才]"
    r"|\(?[一-鿿ァ-ー]{1,6}[部課](?![一-鿿])|の(?:電話|携帯|メール|連絡先|住所|口座|予約|注文|アカウント)"
    r"|(?:に|へ|から|と)[^。\n]{0,10}?(?:電話|メール|連絡|返信|送[っ付信金]|振り?込|請求|配[達送]"
    r"|面[談接]|打ち?合)"
    r"|['’]s (?:phone|e-?mail|address|account|order|booking)|(?:called|e-?mailed|will attend)\b)"
)
_CELL_BEFORE = pattern(r"(?:[,\t]|\| *|<td>)\"?\Z")
_CELL_AFTER = pattern(r"\"?(?:,(?! )|\t| *\||</td>)")


def talked_about(text: str, label: str | None, findings: list[Finding]) -> list[Finding]:
    """Where well-known people are named, unless the text treats them as someone at hand.

    Args:
        text: Any text.
        label: The name of the field that holds it.
        findings: The personal data in the text, sorted.
    """
    if not any(found.type == _NAME for found in findings):
        return []
    if label and _NAME_FIELD.search(label) and not _AUTHOR.search(f"{label}:"):
        return []
    details = [
        found
        for found in findings
        if found.type != _NAME and not (found.type == "date_of_birth" and _LONG_AGO.search(text, *found[1:3]))
    ]
    people = (
        name._replace(start=start + name.start, end=start + name.end)
        for start, end in _around(found for found in findings if found.type == _NAME)
        for name in _people().find(text[start:end])
    )
    return [name for name in people if not _is_at_hand(text, *name[1:3]) and not _is_near(details, name)]


def _around(names: Iterable[Finding]) -> list[list[int]]:
    """The stretches of text that a well-known name could share with one of these."""
    stretches: list[list[int]] = []
    for name in names:
        if stretches and name.start - _NEIGHBOURS <= stretches[-1][1]:
            stretches[-1][1] = name.end + _NEIGHBOURS
        else:
            stretches.append([max(0, name.start - _NEIGHBOURS), name.end + _NEIGHBOURS])
    return stretches


def _is_at_hand(text: str, start: int, end: int) -> bool:
    before = normalize("NFKC", text[max(0, start - _NEIGHBOURS) : start])
    after = normalize("NFKC", text[end : end + _NEIGHBOURS])
    # A cell's header is too far off to read, and a name alone on a line is a signature or part of a list.
    is_cell = _CELL_BEFORE.search(before) or _CELL_AFTER.match(after)
    is_line = (before or after) and before[-1:] in "\n" and after[:1] in "\r\n"
    if _AUTHOR.search(before):
        return bool(_AT_HAND_AFTER.match(after.removeprefix("です")))
    return bool(is_cell or is_line or _AT_HAND_BEFORE.search(before) or _AT_HAND_AFTER.match(after))


def _is_near(details: list[Finding], name: Finding) -> bool:
    index = bisect_left(details, name.start - _CONTACT_DETAILS, key=lambda found: found.end)
    return index < len(details) and details[index].start < name.end + _CONTACT_DETAILS


@cache
def _people() -> KnownValues:
    from importlib.resources import files  # slow to import, and needed only now

    people = KnownValues()
    for line in (files(f"{__package__}.data") / "well_known.txt").read_text(encoding="utf-8").splitlines():
        for name in line.split("|") if line and not line.startswith("#") else ():
            for gap in [" "] if name < "ぁ" and name[-1] < "ぁ" else [" ", "", "・", "="]:
                people.add(name.replace(" ", gap), _NAME)
    return people
