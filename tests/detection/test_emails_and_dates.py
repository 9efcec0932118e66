import pytest

from tests.detection.marks import rescan


@pytest.mark.parametrize(
    "marked",
    [
        "連絡は⟦email:taro.yamada+tag@sub.example.co.jp⟧まで。",
        "<⟦email:Taro@Example.COM⟧>.",
        "⟦email:ｔａｒｏ＠ｅｘａｍｐｌｅ．ｊｐ⟧",
        "⟦email:a..b.@docomo.example.jp⟧",
        "⟦email:o'neil@example.com⟧",
        "['⟦email:a@example.com⟧','⟦email:b@example.com⟧']",
        "?to=⟦email:taro%40example.jp⟧&x=1",
        "⟦email:taro[at]example.com⟧",
        "⟦email:taro @ example.com⟧",
        "⟦email:09012345678@example.jp⟧",
        "logo@2x.png lodash@4.17.21 git@github.com:a/b cc @example.com りんご@120円",
    ],
)
def test_emails(marked):
    assert rescan(marked) == marked


@pytest.mark.parametrize(
    "date",
    [
        "1990年4月5日",
        "１９９０年０４月０５日",
        "1990/4/5",
        "1990-04-05",
        "19900405",
        "平成2年4月5日",
        "㍻元年 4月 5日",
        "昭和四十五年七月十二日",
        "一九九〇年四月五日",
        "1990（平成2）年4月5日",
        "H2.4.5",
        "04/05/1990",
        "April 5, 1990",
        "5 Apr 1990",
    ],
)
@pytest.mark.parametrize("frame", ["生年月日：{}", "私は{}生まれです", '{{"dateOfBirth": "{}"}}'])
def test_a_date_of_birth_is_found_in_any_calendar(date, frame):
    marked = frame.format(f"⟦date_of_birth:{date}⟧")
    assert rescan(marked) == marked


@pytest.mark.parametrize(
    "marked",
    [
        "誕生日は⟦date_of_birth:4月5日⟧です",
        "⟦date_of_birth:1975年6月30日⟧生まれ、1998年4月1日入社",
        "生年月日 ⟦date_of_birth:1990/4/5⟧ 入社日 2015/4/1",
        "生年月日を教えてください。\n⟦date_of_birth:1990年4月5日⟧です",
        "お生まれはいつですか？\n⟦date_of_birth:昭和45年3月2日⟧です",
        "Could you confirm your date of birth?\n⟦date_of_birth:June 9, 1971⟧.",
        "誕生日クーポンは2026年12月31日まで",
        "2026年4月5日生産分",
        "1990年4月5日に開業した",
    ],
)
def test_a_date_needs_a_birth_label(marked):
    assert rescan(marked) == marked


@pytest.mark.parametrize(
    "marked",
    [
        "生 年 月 日  ⟦date_of_birth:S47. 3. 15⟧",
        "男 ⟦date_of_birth:1978/11/02⟧ 47歳",
        "2020年4月1日 47歳で退職",
        "⟦email:yumi.t あっと example.com⟧ です",
    ],
)
def test_looser_labels_and_signs(marked):
    assert rescan(marked) == marked


@pytest.mark.parametrize(
    "marked",
    [
        "⟦email:jörg.müller@example.de⟧ ⟦email:andré@example.fr⟧、⟦email:やまだ@example.jp⟧ "
        "⟦email:hana@例え.jp⟧ ⟦email:git@example.co.jp⟧",
        "連絡は⟦email:やまだ@example.jp⟧まで。ドメインは@example.jpです",
        "契約者 ⟦person_name:片桐 誠⟧（⟦date_of_birth:1973年4月9日⟧）",
        "⟦email:mori.t @ example. org⟧",
        "メールは⟦email:ヤマダ アットマーク エグザンプル ドット コム⟧です",
        "⟦email:yamada アットマーク example ドット co ドット jp⟧です",
        "it is ⟦email:ken dot ito at example dot com⟧.",
        "ｾｲﾈﾝｶﾞｯﾋﾟ ⟦date_of_birth:S46.2.3⟧",
        "⟦email:eyJtYWlsIjoidGFyb0BleGFtcGxlLmpwIn0=⟧",
        "1 ⟦person_name:ENOMOTO CHIKA⟧ ⟦passport:TT2906413⟧ ⟦date_of_birth:1994/07/30⟧ F",
    ],
)
def test_other_scripts_and_spellings(marked):
    assert rescan(marked) == marked
