"""Find social handles: mentions, and the names in the addresses of profiles."""

from collections.abc import Iterator

from lc_middleware_kit.detection._codes.secrets import is_term
from lc_middleware_kit.detection._finding import Finding
from lc_middleware_kit.detection._layout import Layout
from lc_middleware_kit.detection._pattern import pattern

HANDLE = r"[a-z0-9_](?:[a-z0-9_.-]{1,30}[a-z0-9_])(?:#[0-9]{4})?"

_MENTION = pattern(
    rf"@(?<![a-z0-9_.@`\\$&)-]@)(?<![a-wyz_]\(@)(?<![a-z_]x\(@)(?=[0-9_]*[a-z])(?>{HANDLE})"
    rf"(?![/@`\[{{]|\":|\([ -~]| ?[-+|]?=)"
)
_PROFILE = pattern(
    r"/(?:(?<=twitter\.com/)|(?<=\bx\.com/)|(?<=instagram\.com/)|(?<=facebook\.com/)|(?<=\bt\.me/)|"
    r"(?<=\bnote\.com/)"
    r"|(?<=\bu/)|(?<=//github\.com/)(?=[a-z0-9-]++(?![!-~]))"
    r"|(?<=linkedin\.com/)in/|(?<=line\.me/)(?:r/)?ti/p/[~@]?|(?<=tiktok\.com/)@|(?<=youtube\.com/)@|"
    r"(?<=threads\.net/)@)"
    rf"(?!(?:intent|share|sharer|home|search|hashtag|explore|reel|groups|pages|login|help"
    rf"|settings)\b)({HANDLE})"
)
_NOBODY = pattern(
    r"@(?:here|channel|everyone|all|team|mentions?|user(?:name)?|handle|[0-9]x.*|[0-9]+[a-z]{1,3}"
    r"|.*\.(?:com|jp|net|org|io|png|js))"
)
_BEFORE = pattern(
    r"(?:(?:(?<![a-z_])(?:cc|thanks|thx|ping|hey|hi|follow|dm|by|ask|x|id|ig)(?![a-z_])|アカウント"
    r"|フォロー|垢)"
    r"[^\n@=]{0,12}|(?:[a-z] |[^ -~])\()\Z"
)
_AFTER = pattern(
    r",? ?(?:さん|くん|ちゃん|様|氏|まで|をフォロー|(?:can|could|would|please|pls|thanks|fyi|do you)\b)"
)
_OF_CODE = pattern(
    "変数|関数|メソッド|デコレー|アノテーション|クラス|パラメー|引数|付け|定義|パッケージ|decorat|annotat|variable|フォルダ|ファイル|チャンネル(?!は)|リポジトリ|ブランチ"
)
_BETWEEN_WORDS = pattern(r"(?<=[a-z]{2} |[a-z], )@\w+(?: [a-z]|[.!?]\s|\Z)")
_AFTER_A_WORD = pattern(r"(?<=[a-z,] )[!-~]+(?:[ -~]{2}|\s*\Z)")
_ODD = pattern(r"[a-zA-Z0-9][_.]+[a-zA-Z0-9]|[a-z]{2}-?[0-9]{2}|[a-z][0-9][a-z]{2}")
_SYLLABLE = (
    r"(?:[kgnhbpmr]y?[auo]|[kgnhbpmr][ie]|[sz][aueo]|[td][aeo]|(?:sh|ch|j)[aiuo]|tsu|fu|y[auo]|wa|[aiueo])"
)
# Japanese in Latin letters, or a year or a birthday: code has neither.
_PERSONAL = pattern(
    rf"(?<![a-z])(?!data|meta|auto|area|repo|demo|memo|menu|kana|gui)[a-z]?(?:{_SYLLABLE}n?){{2,}}"
    r"(?<=[a-z]{4})(?:(?<![en])|(?<=suke|chan)|(?<=[a-z]{3}[kgszthnmr][aiu]n)(?<!gin|min))(?![a-z])"
    r"|[0-9]{3}|_[0-9]{2}\b"
)


def find_handles(layout: Layout) -> Iterator[Finding]:
    text = layout.lowered
    for mention in _MENTION.finditer(text) if "@" in text else ():
        start, end = mention.span()
        is_told = _AFTER.match(text, end) or _BEFORE.search(text, max(0, start - 24), start)
        is_code = text.startswith(" decorat", end) or (layout.text[start + 1].isupper() and not is_told)
        if (
            (is_told or _PERSONAL.search(mention[0]) or _is_in_a_sentence(text, start, end))
            and not is_code
            and is_somebody(mention[0])
        ):
            yield Finding("social_handle", start, end)
    for profile in _PROFILE.finditer(text) if "/" in text else ():
        yield Finding("social_handle", *profile.span(1))


def looks_like_a_handle(text: str, start: int, end: int, *, is_told: bool, is_named: bool) -> bool:
    """Tell whether a word in talk about social media is somebody's name there. An "ID" before it tells so."""
    word = text[start:end]
    if word[0] == "@":
        is_code = _OF_CODE.search(text, max(0, start - 30), end + 30) or text.startswith("\n", end)
        return not is_code and (word.islower() or not text[max(0, start - 3) : start].isascii())
    if word.isupper() or is_term(word):
        return False
    if is_told and not text[max(0, start - 3) : start].isascii():
        return True
    is_english = is_named and word.islower() and _AFTER_A_WORD.match(text, start)
    is_spoken_of = is_told or is_english or _is_in_a_sentence(text, start, end)
    return bool(_ODD.search(word) and (is_spoken_of or _PERSONAL.search(word.lower())))


def _is_in_a_sentence(text: str, start: int, end: int) -> bool:
    """Code that a Japanese sentence mentions is mostly quoted, and is spoken of in its own terms."""
    after = text[end : end + 3].partition("\n")[0]
    is_japanese = not (text[max(0, start - 3) : start].isascii() or (after and after.isascii()))
    is_english = text[start] == "@" and _BETWEEN_WORDS.match(text, start)
    is_odd = not text[start + 1 : end].isalpha()
    return (
        bool(is_japanese or is_english) and is_odd and not _OF_CODE.search(text, max(0, start - 30), end + 30)
    )


def is_somebody(handle: str) -> bool:
    return not _NOBODY.fullmatch("@" + handle.lower().removeprefix("@"))
