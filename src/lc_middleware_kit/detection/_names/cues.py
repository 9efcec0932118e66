"""What the words around a possible name add to the log odds that it is a person's."""

from functools import cache
from typing import NamedTuple

from lc_middleware_kit.detection._finding import Span
from lc_middleware_kit.detection._pattern import KANJI, KATAKANA, any_of, pattern

TITLES = """
    部長 課長 係長 次長 室長 所長 社長 副社長 会長 副会長 専務 常務 主任 主査 主事 主幹 店長 支店長 工場長 本部長 局長
    院長 校長 教頭 園長 学長 理事 理事長 代表 取締役 顧問 先生 先輩 後輩 教授 准教授 助教 講師 博士 医師 看護師
    弁護士 税理士 司法書士 教諭 監督 選手 投手 捕手 主将 コーチ マネージャー マネジャー リーダー チーフ ディレクター
    プロデューサー アナウンサー アナ 記者 議員 議長 委員 委員長 大臣 首相 総理 大統領 知事 市長 町長 村長 区長 長官
    総裁 幹事長 大使 容疑者 被告 受刑者 巡査 警部 夫妻 夫人 一家 兄弟 姉妹 親子 師匠 名人 九段 将軍 大将 中将 少将
    大佐 中佐 少佐 大尉 元帥 提督 親王 内親王 皇子 皇女 天皇 王子 王女 女王 卿 伯爵 牧師 神父 和尚 本人 自身
    上人 聖人 大師 法師 禅師 船長 党首 主席 書記 書記長 候補 外相 財務相 編集長 団長 隊長 署長 駅長 館長 班長 技師 職員 社員 被疑者 被告人
"""
HONORIFICS = "さん さま 様 くん 君 ちゃん 殿 氏 女史 サン サマ クン チャン せんせい"
_INTRODUCTIONS = "と申し ともうし といいます と言います っていいます って言います"

# The longest match counts, so 様子 is no 様.
_AFTER = {
    10: f"{HONORIFICS} {_INTRODUCTIONS}",
    8: TITLES,
    5: "宛 あて 拝 らと らが らは らの らに らを ら、 に電話 に連絡 にメール に伝え に確認 に相談 に依頼 に聞 に頼 "
    "の後任 の代理 の代わり の上司 の部下 の意見 の提案 の指示 の確認 の承認 のメール の連絡先 の電話 の席 までお願い まで。 へ連絡 へ確認 へ依頼 へ共有 に引き継 に任せ に声 に送 にお願い と相談 と面談 が訪問 が来 も来 が確認 が同行 が同席 が退職 が休 が言 が引き継 に返信 に転送 に共有 に渡 にお申し までご連絡 まで連絡 までお問 から連絡 から電話 からメール より連絡 "
    "が担当 が対応 が承 が伺 がお伺 が参り がご案内 が出席 が作成 が説明 が報告 は不在 は本日 は休 は外出 は席 "
    "で予約 の携帯 の予定 の扶養 の息子 の娘 の妻 の夫 の父 の母 の弟 の兄 の姉 の妹 の死 の発言 と結婚 と共に "
    "とともに と一緒 いわく 曰く によれば によると 率いる 著 作 主演",
    3: "です でございます だけど という者",
    2.5: "が",
    2: "は と も より から か や って",
    0.5: "の に を",
    -1: "様々 様子 様式 様相 様態 さまざま 君主 君臨 殿堂 氏名 氏族 ちゃんと さんざん さんぽ さんま くんで 作成 作業 作品 作り 著し",
    -4: "へ。 へ向 はいかが がいい が良 がおすすめ がオススメ が好き が近 が有名 の天気 の気温 の観光 の名物 の宿 の旅館 のホテル の温泉 の駅 の街 の町 の海 の山 の店 の工場 の倉庫 の支店 "
    "に行 へ行 に着 に到着 に住 に泊 に宿泊 に旅行 に出張 に位置 にある にあり にあっ に本社 に移 に引っ越 "
    "で開催 で行 を訪 を観光 あたり 辺り らしい の法則 の定理 の戦い の乱",
    -12: "県 府 都 市 区 町 村 郡 州 駅 線 港 空港 湾 湖 川 山 岳 島 半島 峠 城 寺 神社 神宮 温泉 高原 公園 通 街道 "
    "方面 地方 地区 地域 周辺 付近 市内 県内 経由 行き 発 着 産 牛 焼 弁 藩 国 家 屋 堂 軒 亭 荘 館 園 店 支店 支社 本社 "
    "工場 営業所 大学 高校 中学 小学 学園 学院 病院 医院 歯科 内科 クリニック 薬局 銀行 証券 信金 生命 商事 商店 "
    "商会 物産 産業 工業 建設 工務店 製作所 製薬 製菓 製鉄 電機 電気 電工 電鉄 鉄道 自動車 運輸 運送 不動産 印刷 "
    "化学 食品 酒造 興業 組 社 株式会社 (株) 財閥 書店 出版 新聞 旅館 ホテル ビル グループ ホールディングス "
    "法 式 賞 杯 号 型 病 効果 理論 定理 力学 方程式 時代 幕府 王朝 語 人 系 製",
}
_BEFORE = {
    4: "オーナー スタッフ メンバー ゲスト 主人公 幼馴染 担任 姓 旧姓 担当 担当者 私 わたくし 父 母 兄 弟 姉 妹 妻 夫 息子 娘 長男 次男 三男 長女 次女 祖父 祖母 叔父 叔母 伯父 伯母 "
    "孫 甥 姪 子 友人 親友 同僚 上司 部下 同期 弟子 師 恋人 彼女 彼氏 主人 新人 後任 前任 弊社 受取人 俳優 女優 歌手 "
    f"作家 画家 作曲家 政治家 建築家 詩人 学者 作者 著者 創業者 創設者 武将 家臣 藩主 ボーカル 本名 名前 {TITLES}",
    2: "部 課 係 室 チーム 営業 総務 経理 人事 広報 開発 事務局 サポート センター 窓口",
    -4: "県 府 市 郡 地方",
    -9: "株式会社 有限会社 合同会社 (株) (有) 法人 ホテル 旅館",
}
_PERSONAL = """
    述べ 語っ 語り 話し 答え 言っ 言い 聞い 考え 思っ 怒 笑 泣 驚 謝 主張 批判 反論 発言 証言 回想 提案 提唱 説明 報告 連絡
    相談 依頼 指示 命じ 頼 会っ 会い 会談 会見 面会 面談 結婚 離婚 婚約 出産 生まれ 亡く 死去 死亡 戦死 自殺 殺 逮捕
    卒業 入学 留学 学ん 学び 師事 入社 退社 退職 就任 辞任 引退 当選 任命 移籍 出場 出演 演じ 受賞 執筆 著書 作曲 描い
    自ら 自身 自分 彼 息子 娘 妻 夫 父 母 友人 出身 作家 俳優 歌手 選手 政治家 学者 実業家 人物
"""
# These words are no names, although their first halves can be.
_POLITE = (
    "奥様 奥さん 奥さま 王様 王さま 神様 神さま 神さん 仏様 殿様 上様 姫様 嬢様 嬢さん 皆様 皆さん 大家さん 大家様 "
    "兄さん 姉さん 坊さん 坊ちゃん 嫁さん 婿さん 孫さん 星様 星さま 月様 月さま 日様 日さま 大工さん 若様 貴様 多様"
)


class Candidate(NamedTuple):
    """A name, if its score is above zero."""

    score: float
    start: int
    end: int
    parts: tuple[Span, ...] = ()


@cache
def _weights(*, after: bool) -> dict[str, float]:
    table = _AFTER if after else _BEFORE
    return {
        word if after else word[::-1]: weight for weight, words in table.items() for word in words.split()
    }


_TITLE = pattern(lambda: any_of(f"{HONORIFICS} {TITLES} {_INTRODUCTIONS}"))
_CUE_AFTER = pattern(
    lambda: (
        rf"(?: (?={any_of(HONORIFICS + TITLES)}))?(?:(?:[元前副新米英仏独露]|国家|海軍|陸軍|担当|名誉|執行)(?={any_of(TITLES)}))?({any_of(_weights(after=True))})"
        rf"|(?P<age> ?\([0-9]{{1,2}}[歳才]?\)|[0-9一二三四五六七八九十]{{1,2}}世)|(?P<colon> ?[:>]|「)|(?P<compound>[{KANJI}{KATAKANA}0-9A-Za-z])"
    )
)
_CUE_BACKWARDS = pattern(
    lambda: (
        rf"(?:の|るあで|は|[ ・:(、]{{1,2}})?({any_of(_weights(after=False))})"
        rf"|(?P<role>(?:の|るあで|・)[者長員士師家手役主官優生将])|(?P<start> ?[\n\]]|\Z)|(?P<compound>[{KANJI}{KATAKANA}])|(?P<mention>@)"
    )
)
_PERSONAL_CLAUSE = pattern(
    lambda: rf"(?:[はが][^。\n]{{0,40}}?|[とにをも][^。\n]{{0,4}}?){any_of(_PERSONAL)}"
)
_IS_POLITE = pattern(lambda: any_of(_POLITE))
_COUNTED_OR_PREFIXED = pattern("(?<=[おご御0-9]).|[一二三四五六七八九十何数各両][名人方]")
_ADJECTIVE = pattern("[高長深広重強厚太早速甘若安良]さま")  # 高さまで
_IN_QUOTES = pattern("「」|『』|“”")
_LONE = -1.5  # a lone word must be clearly more of a name than anything else
_FULL = -1.0


def context(text: str, start: int, end: int, *, full: bool) -> float:
    """Weigh the neighbours of a span. They count against a lone word, but hardly against a full name."""
    after = _CUE_AFTER.match(text, end)
    before = _CUE_BACKWARDS.match(text[max(0, start - 8) : start][::-1])
    right = left = 0.0
    if before:
        left = _weights(after=False)[before[1]] if before[1] else _LEFT[before.lastgroup]
        if before.lastgroup == "compound" and end - start == 1:
            left = -6  # more likely a suffix
    if after:
        right = _weights(after=True)[after[1]] if after[1] else _RIGHT[after.lastgroup]
        if after.lastgroup == "colon" and not (before and before.lastgroup == "start"):
            right = 0
        if right == 3 and text[start - 1 : start] in "の、。\n":
            right = 5  # 「総務の林です」
        if right < 4 and left <= 0 and end - start == 1:
            right -= 2  # 池 and 泉 are more often what they say
        if right >= 8:
            if (
                _IS_POLITE.match(text, start)
                or _COUNTED_OR_PREFIXED.fullmatch(text, start, end)
                or _ADJECTIVE.match(text, start)
            ):
                return -20
            left = max(left, 0 if text[start - 1 : start] == " " else -3)
    if _IN_QUOTES.fullmatch(text[start - 1 : start] + text[end : end + 1]):
        left -= 3
    return _FULL + max(left, -4) + max(right, -4) if full else _LONE + left + right


def title_starts(text: str, start: int, end: int) -> set[int]:
    """Where honorifics and titles begin, from `start` to `end` inclusive. 本部長 holds 部長 too."""
    starts = set()
    while (title := _TITLE.search(text, start, end + 9)) and (start := title.start()) <= end + 1:
        starts.add(start - (text[start - 1] == " "))
        start += 1
    return starts


def acts_as_a_person(text: str, end: int) -> bool:
    """Tell whether the word that ends here is the subject or partner of something that people do."""
    return bool(_PERSONAL_CLAUSE.match(text, end))


_LEFT: dict[str | None, float] = {"role": 3, "start": 0, "compound": -2, "mention": 5}
_RIGHT: dict[str | None, float] = {"age": 7, "colon": 4, "compound": -4}
