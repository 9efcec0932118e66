"""Find a name by the title or pet ending that follows it, where the tagger may see an ordinary word."""

from collections.abc import Iterator

from lc_middleware_kit.detection._names.lexicon import look_up
from lc_middleware_kit.detection._pattern import KANJI, any_of, pattern

_TITLES = "さん さま 様 くん 君 ちゃん 殿 氏 先生 部長 課長 係長 次長 室長 所長 社長 会長 専務 常務 主任 店長"
_TITLED = pattern(
    lambda: (
        rf"(?<![{KANJI}おご0-9])(?!(?:奥|神|王|仏|若|大家|坊)[様さち])([{KANJI}]{{1,3}}?) ?"
        rf"{any_of(_TITLES)}(?![{KANJI}ぽ])(?<!さま(?=で))"
    )
)
_NICKNAME = pattern("([ぁ-ゖ]{2})(?:ぴー|ぽん|にゃん|っぺ)")
_FREQUENT = 10  # a name's cost


def titled_names(text: str) -> Iterator[tuple[int, int, int]]:
    """The start and end of each name, and the end of its title: 森様, ともぴー."""
    for match in _TITLED.finditer(text):
        word = look_up(match[1])
        if word.surname < _FREQUENT and word.odds > -5 and look_up(match[0]).other > 14:
            yield *match.span(1), match.end()
    for match in _NICKNAME.finditer(text):
        if look_up(match[1]).given < _FREQUENT:
            yield *match.span(), match.end()
