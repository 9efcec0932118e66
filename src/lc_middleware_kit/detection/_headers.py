"""Tell what a column's header or a record's key says of its values."""

from functools import lru_cache

from lc_middleware_kit.detection._finding import Span
from lc_middleware_kit.detection._labels import (
    DIRECT,
    NEAR,
    NO_LABEL,
    Label,
    all_labels,
    is_label,
    label_kinds,
    nearest_label,
)
from lc_middleware_kit.detection._pattern import any_of, lower, pattern
from lc_middleware_kit.detection._vocabulary import (
    BUILDING,
    CITY,
    CONTRARY,
    GOODS,
    NAME_KINDS,
    NUMBER,
    PEOPLE,
    PERSON,
    THING,
    VAGUE,
    WORDS,
)

_LONGEST = 48
_ASIDE = pattern(r"\([^()]*\)|\[[^\[\]]*\]")
_FIELD_ENDINGS = "欄 等 情報 一覧 漢字 カナ かな s c ja jp en kana kanji value list text txt str raw"
_ENDING = pattern(lambda: rf"[\W_0-9]*?{any_of(_FIELD_ENDINGS[::-1])}")  # read backwards
_MARKS = pattern(r"[\W_0-9]*")
_ANY_NAME = pattern(r"(.*?)[ _.-]?(?:names?|nm|mei|名前|名)(?:[ _-]?(?:kana|kanji|[a-z]{1,2}|[0-9]))?")
_PEOPLE = pattern(lambda: rf"(?:.*[ _.-])?{any_of(PEOPLE + WORDS[PERSON])}(?:e?s)?(?:__r)?")
_OWNERS = """
    account company companie org product item tool function file table column project plan app opportunity
    opportunitie shop store hotel host package class model service event team group 商品 製品 会社
"""
_THINGS = pattern(lambda: rf"(?:.*[ _.-])?{any_of(_OWNERS)}s?")
_DESCRIBES = pattern(r".*(?:[ _](?:at|on|type|flag|flg|kbn|status|format)|区分|種別|フラグ)|type|description")
_SAYS_SOMETHING = pattern(r"[日額料数]|_dt|ymd|(?:by|at|on)\Z")
_NO_HANDLE = pattern(r".*[lL]ine(?:s|_?no|_?num(?:ber)?)?[0-9]?|(?i:slack|github|sns)")
_OF_AN_ADDRESS = pattern(lambda: any_of(WORDS["address"] + "shipping billing mailing home 自宅 方書"))
_HUMP = pattern("(?<=[a-z0-9])(?=[A-Z])")


def field_label(name: str, parent: str = "") -> Label:
    """What a header or a key says of its values. They must bear out a label that is only NEAR."""
    if "." in name.strip(".") and not is_label(name):
        parent, _, name = name.rpartition(".")
    if len(name) > _LONGEST or not (parent or name in label_kinds() or _has_a_label(lower(name))):
        return NO_LABEL  # before the cache, which is no place for a cell's value
    return _read(name, parent[-_LONGEST:])


def _has_a_label(name: str) -> bool:
    return any(all_labels().spans(name)) or bool(_SAYS_SOMETHING.search(name))


def is_address_piece(name: str) -> bool:
    """Tell whether a header names a town or a building, and says that it is an address's."""
    return bool(_OF_AN_ADDRESS.search(lower(name))) and _final_kind(name.rstrip(")")) in (CITY, BUILDING)


@lru_cache(maxsize=4096)
def _read(name: str, parent: str) -> Label:
    key, owner = (lower(_HUMP.sub("_", word)).strip() for word in (name, parent))
    kind = _final_kind(name)
    if kind in ("", PERSON) and (named := _ANY_NAME.fullmatch(key)):
        return _whose_name(named[1], owner)
    if kind == NUMBER:
        alone = (VAGUE, DIRECT) if key == "id" else NO_LABEL
        return field_label(f"{parent}_{name}".replace(".", "_")) if parent else alone
    if kind:
        return NO_LABEL if kind == "social_handle" and _NO_HANDLE.fullmatch(name) else (kind, DIRECT)
    if key.endswith("_by"):
        return PERSON, DIRECT
    if _DESCRIBES.fullmatch(key):
        return (VAGUE, DIRECT) if key.endswith(("at", "on")) else NO_LABEL
    # A label earlier in the key, as in birth_stamp, or the parent key's, as in {"phone": {"home": ...}}.
    kind = nearest_label(name, lower(name), len(name), 0, False)[0] or _final_kind(parent)
    if kind in NAME_KINDS:
        is_part = _final_kind(f"{key}_{owner}") == "person_name" != kind  # {"name": {"first": ...}}
        return ("person_name", DIRECT) if is_part else NO_LABEL
    if kind and kind not in CONTRARY and kind != NUMBER:
        return kind, NEAR
    is_measure = (kind in (VAGUE, GOODS) and not parent) or key.endswith(
        ("日", "_dt", "ymd", "額", "料", "数")
    )
    return (VAGUE, DIRECT) if is_measure else NO_LABEL


def _whose_name(modifier: str, owner: str) -> Label:
    """The word before `name` decides, as in cust_nm, or else the parent key, as in Account.Name."""
    if _THINGS.fullmatch(modifier or owner):
        return THING, DIRECT
    if modifier and _PEOPLE.fullmatch(modifier):
        return (PERSON if modifier in ("user", "agent", "parent", "child") else "person_name"), DIRECT
    return PERSON, DIRECT if not modifier and _PEOPLE.fullmatch(owner) and owner != "name" else NEAR


def _final_kind(name: str) -> str:
    """The kind of the label that a name ends in."""
    if kind := label_kinds().get(name):
        return kind
    for text in (_ASIDE.sub("", name), name) if "(" in name or "[" in name else (name,):
        lowered = lower(text)
        if last := _last_label(lowered):
            kind, end = nearest_label(
                text, lowered, last[1], 0, label_kinds()[lowered[slice(*last)]] in NAME_KINDS
            )
            if end == last[1]:
                return kind
    return ""


def _last_label(name: str) -> Span | None:
    """The longest label that only marks, digits and one ending such as 欄 or `_kana` follow."""
    backwards = name[::-1]
    ending = _ENDING.match(backwards)
    for skipped in (0, ending.end()) if ending else (0,):
        for length in range(len(_MARKS.findall(backwards[skipped:])[0]) + 1):
            end = len(name) - skipped - length
            for start in range(end):
                if name[start:end] in label_kinds():
                    return start, end
    return None
