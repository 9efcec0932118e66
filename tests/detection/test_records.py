"""Records and tables as databases, business systems and programs write them."""

import pytest

from tests.detection.marks import rescan


@pytest.mark.parametrize(
    "marked",
    [
        '{"account":"⟦phone_number:090-3847-2915⟧"}',
        '{"Name":"⟦person_name:Chidi Nwosu⟧"}',
        "WHERE last_name = '⟦person_name:Kusakari⟧'",
        "N:⟦person_name:Halvorsen⟧;⟦person_name:Britt⟧;;;",
        '{"seinengappi":"⟦date_of_birth:19710203⟧"}',
        "birth=datetime.date(⟦date_of_birth:1971, 2, 3⟧)",
        "ADR;HOME:;⟦address:コーポ101⟧;⟦address:西町7-2⟧;⟦address:柏市⟧;千葉県;⟦postal_code:2770031⟧;",
        "line1='⟦address:本郷町45-2⟧'",
        '{"licence":"⟦drivers_license:881204537761⟧"}',
        "id,name\n1,⟦person_name:김민준⟧\n2,⟦person_name:Nguyễn Văn An⟧",
        "Could you confirm your date of birth?\n⟦date_of_birth:June 9, 1971⟧.\nAnd your address?",
        "ADR;TYPE=HOME:;;⟦address:広島県呉市広本町2-11-4⟧;;;⟦postal_code:737-0142⟧;\nBDAY:"
        "⟦date_of_birth:1991-03-04⟧",
        '{"records":[{"顧客名":{"type":"SINGLE_LINE_TEXT","value":"⟦person_name:鵤 奏介⟧"},"誕生日":{'
        '"type":"DATE","value":"⟦date_of_birth:1990-04-05⟧"},"口座番号":{"type":"NUMBER","value":"'
        '⟦bank_account:1234567⟧"},"作成者":{"type":"CREATOR","value":{"code":"u204","name":"'
        '⟦person_name:佐藤 昇⟧"}},"$id":{"type":"__ID__","value":"1"}}]}',
        '{"attributes":{"type":"Contact"},"LastName":"⟦person_name:東⟧","FirstName":"⟦person_name:葵⟧'
        '","Birthdate":"⟦date_of_birth:1980-01-02⟧","MailingStreet":"⟦address:西町7-2⟧","MailingCity"'
        ':"⟦address:柏市⟧","MailingState":"千葉県","MailingPostalCode":"⟦postal_code:2770031⟧","Accou'
        'nt":{"Name":"松井"},"Owner":{"Name":"⟦person_name:Britt Halvorsen⟧"},"My_Number__c":"'
        '⟦my_number:123456789012⟧"}',
        "users:\n  - name: ⟦person_name:Chidi Nwosu⟧\n    birth_day: ⟦date_of_birth:1980-01-02⟧\n    "
        'address:\n      zip: "⟦postal_code:2770031⟧"\n      street: ⟦address:西町7-2⟧\n      buildin'
        "g: ⟦address:コーポ青葉⟧\n    password: ⟦secret:kuma2024⟧\nservices:\n  - name: web\n    imag"
        "e: nginx",
        "INSERT INTO `users` (`id`, `cust_nm`, `birth_ymd`, `postal_cd`) VALUES (1, '⟦person_name:鵤⟧"
        "', '⟦date_of_birth:19800102⟧', '⟦postal_code:2770031⟧');",
        "UPDATE users SET tel_no = '⟦phone_number:3456-7890⟧', birth_dt = DATE '"
        "⟦date_of_birth:1980-01-02⟧' WHERE sei IN ('⟦person_name:鵤⟧', '⟦person_name:東⟧') AND mei LI"
        "KE '⟦person_name:葵⟧%'",
        " id | cust_nm | birth_day\n----+---------+-----------\n  1 | ⟦person_name:鵤⟧      | "
        "⟦date_of_birth:1980-01-02⟧\n(1 row)",
        "+----+-----+\n| id | sei |\n+----+-----+\n|  1 | ⟦person_name:鵤⟧  |\n+----+-----+",
        "[('⟦person_name:山田 太郎⟧', datetime.date(⟦date_of_birth:1971, 2, 3⟧), 3), ('"
        "⟦person_name:佐藤 花子⟧', datetime.date(⟦date_of_birth:1981, 12, 3⟧), 5)]",
        "Customer(name='⟦person_name:Пётр Иванов⟧', birthday=datetime.datetime("
        "⟦date_of_birth:1971, 2, 3⟧, 0, 0), zip='⟦postal_code:2770031⟧')",
        "姓,名,都道府県,市区町村,番地,建物名\n⟦person_name:鵤⟧,⟦person_name:葵⟧,千葉県,"
        "⟦address:柏市西町⟧,⟦address:7-2⟧,⟦address:青葉荘⟧\n⟦person_name:東⟧,⟦person_name:翔⟧,長野県,"
        "⟦address:佐久市岩村田⟧,⟦address:1882⟧,",
        '{"birth_year":⟦date_of_birth:1975⟧,"birth_month":⟦date_of_birth:4⟧,"birth_day":⟦date_of_birth:9⟧}',
        "tel1,tel2,tel3,zip1,zip2\n⟦phone_number:090⟧,⟦phone_number:3847⟧,⟦phone_number:2915⟧,"
        "⟦postal_code:277⟧,⟦postal_code:0031⟧",
        "<customer><birth_day>⟦date_of_birth:1980-01-02⟧</birth_day><cust_nm>⟦person_name:鵤⟧</cust_n"
        "m></customer>",
        '<input name="last_name" value="⟦person_name:鵤⟧"><input name="zip" value="⟦postal_code:2770031⟧">',
        '{"name":{"first":"⟦person_name:Britt⟧","last":"⟦person_name:Stone⟧"},"phones":{"home":"'
        '⟦phone_number:0312345678⟧"}}',
        '{"tools":[{"name":"search"},{"name":"Mark Down Editor"}],"city":"松本","author":"⟦person_name:森⟧"}',
        "氏名,国\n⟦person_name:สมชาย ใจดี⟧,TH\n⟦person_name:محمد علي⟧,EG\n⟦person_name:राहुल शर्मा⟧,IN",
        "口座番号,金額,比率\n⟦bank_account:5520918⟧,1,2.4800025E+05",
    ],
)
def test_a_field_is_typed_by_its_key_and_value(marked):
    assert rescan(marked) == marked


@pytest.mark.parametrize(
    "marked",
    [
        "sku,name,price\nA-1,さくら,1200\nA-2,森の恵み,300",
        '{"Account":{"Name":"西村電装株式会社"}}',
        "first_name: Optional[str]",
        "const lastName = useField('x')",
        '{"name": "B", "size": 3}',
        "勘定科目,前期\n現金及び預金,482019337",
    ],
)
def test_code_and_things_are_left_alone(marked):
    assert rescan(marked) == marked
