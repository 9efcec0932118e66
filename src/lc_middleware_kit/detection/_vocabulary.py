"""The words that say what a nearby value is.

The longest word wins, so ギフトカード is no card and 商品名 no name. 番号, No., ID and the like may follow
any word here. An underscore stands for a space, a dash or nothing too, in any letter case.
"""

OTHER = "other"  # names another kind of identifier, which alone can hide a valid card or phone number
GOODS = "goods"  # does so too, and says that a `name` beside it is a product's
TOPIC = "topic"  # does so if 番号 follows, and else only casts doubt: 「受付は0120-…」 is a phone number
VAGUE = "vague"  # says only that twelve digits are no My Number
PARCEL = "parcel"  # a topic that counts even from afar: one parcel number in ten passes as a My Number
NUMBER = "number"  # says nothing without the word before it
SYMBOL = "symbol"  # 記号, which both insurers and the post office's bank use
BRANCH = "branch"  # comes shortly before an account number
PERSON = "person"  # a field that often holds a name, but may hold a team or a product
THING = "thing"  # a field that holds the name of something else
CITY = "city"  # a thing, or a piece of an address if the block numbers stand in another field
BUILDING = "building"  # likewise
PIN = "pin"  # a secret of a few digits
KEY = "key"  # a secret if it is long and random, since a key or a token may be many things
IBAN = "iban"
DIGITAL_ADDRESS = "digital_address"  # Japan Post's seven letters and digits that stand for an address

TYPE_OF = {
    CITY: "address",
    BUILDING: "address",
    DIGITAL_ADDRESS: "address",
    PIN: "secret",
    KEY: "secret",
    IBAN: "bank_account",
}
THING_KINDS = frozenset({THING, CITY, BUILDING})
NAME_KINDS = THING_KINDS | {"person_name", PERSON}
CODE_KINDS = frozenset(
    {"secret", "social_handle", "national_id", "license_plate", "passport", "drivers_license"}
    | {"residence_card", PIN, KEY, IBAN, DIGITAL_ADDRESS}
)
CONTRARY = frozenset({OTHER, GOODS, TOPIC, VAGUE, PARCEL})

# What may stand before 名, `name` or `nm` in a key, besides the words of PERSON.
PEOPLE = """
    cust cstmr client cli emp usr mem mbr pt pat tanto tantou tantosha kokyaku shain kaiin kanja keiyakusha
    meigi person contact lead holder cardholder payee payer student teacher doctor driver passenger tenant
    parent guardian spouse child father mother rep agent operator visitor candidate resident insured donor
    receiver consignee shipping billing ship bill first last given family middle maiden full real legal nick
    f l sei kana kanji
"""

# These labels are more often something else, so in English they label only what is tied to them.
LOOSE = frozenset(
    {"line", "Line", "pass", "Pass", "github", "GitHub", "slack", "Slack", "YouTube", "SNS", "sns"}
    | {"cid", "sig", "cookie"}
)

# Words that label nothing, but make a word of the right shape nearby worth masking.
CUES = {
    "secret": """
        ログイン サインイン 認証 解凍 zipは zipの で開 暗号 無線lan wifi wi-fi 復元 フレーズ シード 管理画面
        login log_in logon sign_in creds securestring mnemonic seed_phrase recovery_phrase
    """,
    PIN: """
        解除 開け 施錠 ロック 鍵 金庫 テンキー 二段階 2段階 届いた数字 sms texted unlock keypad door
        combination 2fa mfa totp
    """,
    KEY: "api webhook oauth",
    "social_handle": """
        フォロー 垢 アカ 裏アカ 投稿 配信者 友だち追加 友達追加 フレンド ライン追加 ライン交換 ライン教え
        id検索 ゲーマータグ ハンドル チャット メッセンジャー xの xは xで x( dm ig fb threads pixiv twitch
        steam linkedin reddit mastodon weibo zalo viber qiita zenn noteの noteは paypay venmo xbox gamertag
        messenger follow_me my_handle her_handle his_handle
    """,
    "national_id": """
        idカード 身分 国民 市民 国籍 本国 母国 現地 外国 海外 住民 住基 税務 id番号 中国 台湾 韓国 香港
        ベトナム フィリピン インド ネパール ミャンマー マレーシア シンガポール ブラジル ペルー メキシコ 米国
        アメリカ カナダ 英国 イギリス ドイツ フランス イタリア スペイン オーストラリア タイの タイ人 id_card
        id_number identity national citizen tax taxpayer payroll social french german italian spanish dutch
        chinese korean indian thai vietnamese canadian brazilian
    """,
    "license_plate": "車 トラック バイク ナンバー car vehicle truck van parked registration rego",
}

WORDS = {
    "email": "メール メールアドレス メアド e_mail mail email_address mail_address",
    "phone_number": """
        電話 でんわ デンワ 携帯 ケータイ ケイタイ けいたい スマホ 連絡先 直通 代表 ファックス ファクス
        ダイヤル 発信元 発信者 着信 架電 折り返し 折返し 自宅 ☎ ☏ ✆ 📞 📱 电话 電話號碼 电话号码 手机 手机号
        手機 tel telephone phone phones fax mobile cell cellphone call sms best_number msisdn ring contact
        whatsapp denwa keitai telno phn mob デンワバンゴウ
    """,
    "my_number": """
        マイナンバー まいなんばー マイナ マイナンバ 個人番号 个人番号 个人编号 通知カード マイナカード
        マイナンバーカード 個人番号カード my_number my_no my_num individual_number personal_number
        kojin_no kojin_bango kojin_bangou my_number_card
    """,
    "credit_card": """
        カード クレジット クレカ デビット アメックス ダイナース ビザ 信用卡 卡号 card cards credit cc pan
        visa master_card jcb amex diners
    """,
    "postal_code": """
        〒 郵便 郵便番号 ゆうびん ユウビン 邮编 zip postal post_code postcode yubin yuubin zipcode post_no
        post_cd
    """,
    "address": """
        住所 じゅうしょ ジュウショ ジユウシヨ 所在地 居住地 居所 本籍 本籍地 届け先 届先 送付先 送り先 配送先
        配達先 発送先 転居先 納品先 番地 住まい 地址 address addr street address_line jusho juusho jyusho adrs
        adr banchi line1 street_address 丁目 ご自宅住所
    """,
    "bank_account": """
        口座 こうざ コウザ 普通 当座 貯蓄 預金 フツウ トウザ 普) 当) 振込先 振込み先 振り込み先 送金先 通帳
        ゆうちょ 郵貯 郵便振替 振替口座 账号 account_number account_no account_num acct ordinary_account
        savings_account checking_account your_account my_account bank_account savings checking koza kouza
    """,
    "drivers_license": """
        免許 免許証 運転免許 drivers_license driver_license driver's_license driving_license driving_licence
        drivers_licence license_number license_no licence_number licence_no license licence dl menkyo
        免許情報記録
    """,
    "passport": "旅券 パスポート 护照 passport",
    "residence_card": """
        在留カード 在留 特別永住者証明書 外国人登録証 residence_card resident_card zairyu_card zairyu
    """,
    "pension_number": "年金 ねんきん 年金手帳 年金証書 pension nenkin",
    "health_insurance": """
        保険証 保険者 被保険者 被保険者証 健康保険 健保 国保 資格確認書 組合員証 枝番 被保険者記号
        保険証記号 被保険者整理 insurer insured insurance insurance_card insurance_symbol hokensho hoken
    """,
    "date_of_birth": """
        生年月日 誕生日 出生日 出生年月日 生れ 生まれ 生年 生誕 出生 せいねんがっぴ たんじょうび バースデー
        生日 出生日期 dob d.o.b bday birth birthday birth_date date_of_birth born born_on birth_day birth_dt
        birth_ymd brth b_date セイネンガッピ セイネンガツピ タンジョウビ seinengappi seinen tanjobi tanjoubi
        umare 생년월일
    """,
    "secret": """
        パスワード ぱすわーど パスフレーズ 秘密の質問 秘密の答え パスは パス: パスが 仮パス 初期パス
        ワンタイムパス 合言葉 合い言葉 暗号化キー 密码 password passwords passwd pass_phrase pwd pw psk
        sshpass pgpassword dbpass dbpassword pass
    """,
    PIN: """
        暗証 あんしょうばんごう アンショウ パスコード セキュリティコード セキュリティーコード 認証コード
        認証番号 確認コード ワンタイム 入館コード 解錠 開錠 解除コード アクセスコード バックアップコード
        リカバリーコード キーボックス ダイヤル錠 南京錠 金庫の番号 ロッカーの番号 鍵の番号 届いたコード
        セキュリティーコード 復旧コード オートロック ロック番号 裏の数字 裏の3桁 裏面の3桁 裏の番号 裏面の三桁
        裏の三桁 digits_on_the_back pin cvv puk 桁のコード digit_code cid csc セキュリティ番号 key_box keybox
        lock_box gate_code alarm_code cvc otp pass_code security_code verification_code access_code door_code
        backup_code recovery_code one_time_code 2fa_code
    """,
    KEY: """
        キー トークン シークレット apiキー 秘密鍵 アクセスキー key api_key access_key secret_key account_key
        token secret sig bearer credential credentials cookie
    """,
    "social_handle": """
        line line_id github slack youtube mixi ラインid xのid xのアカウント xアカウント x_id ライン: ラインの
        インスタ インスタグラム ツイッター ディスコード スカイプ カカオ 微信 フェイスブック ハンドルネーム sns
        twitter instagram insta facebook tiktok discord skype wechat kakao kakao_talk telegram snapchat
        bluesky psn screen_name social_handle
    """,
    "national_id": """
        住民票コード 住民登録 社会保障番号 本国id 本国のid 母国のid 現地のid 国のid ベトナムのid タイのid
        インドのid 台湾のid ピンのid ネシアのid ブラジルのid 身分証 tax_ref 身分証番号 身分証明書番号 国民id
        国民識別 納税者番号 身份证 身份證 身分證 公民身份 주민등록번호 ssn social_security national_id
        national_insurance nino nric nik ktp cpf curp dni aadhaar hkid cccd cmnd itin tin philsys cnic nid nie
        emirates_id steuer_id citizen_id personal_id_number 외국인등록번호 居民身分 納税者識別 tax_id tax_file
        resident_registration juminhyo jumin sin tfn nif bsn pesel sss nhs medicare mykad personnummer
        codice_fiscale social_insurance ni_number pan_card 統一證號
    """,
    "license_plate": """
        ナンバープレート 車両番号 車両ナンバー 車のナンバー 車番 自動車登録番号 license_plate licence_plate
        number_plate plate_number plate_no plate car_number car_no vehicle_number vehicle_no
    """,
    IBAN: "iban",
    DIGITAL_ADDRESS: "デジタルアドレス digital_address",
    "person_name": """
        氏名 姓名 お名前 おなまえ 御名前 ご芳名 本名 旧姓 姓 名字 苗字 名義 名義人 者名 人名 員名 客様名
        客さま名 顧客名 園児名 児童名 生徒名 学生名 主名 担当名 シメイ セイ メイ full_name first_name
        last_name family_name given_name middle_name surname customer_name contact_name patient_name
        employee_name person_name holder_name card_holder account_holder guest_name member_name name_kana
        name_kanji shimei sei mei simei myoji nickname ニックネーム 성명 이름
    """,
    PERSON: """
        名前 なまえ 名 フリガナ ふりがな カナ よみがな 読み仮名 宛名 宛先 担当 者 受取人 差出人 保証人 依頼人
        本人 代理人 顧客 お客様 社員 従業員 会員 講師 司会 記録 書記 議長 出席 欠席 参加 作成 承認 確認 対応
        起案 発表 文責 世帯主 主治医 担任 父 母 妻 夫 ゲスト メンバー スタッフ ユーザー 営業 name names kana
        furigana author assignee owner staff customer user sender recipient patient employee manager reporter
        reviewer approver attendee attendees participants members guest buyer applicant speaker created_by
        updated_by attn nm namae yomi romaji tanto tantosha tantousha payee student teacher doctor driver
        passenger agent rep operator visitor candidate spouse guardian 患者 生徒 児童 園児 配偶者 医師 よみ
        ヨミ ローマ字
    """,
    THING: """
        商品名 品名 会社名 社名 店名 店舗名 支店名 銀行名 機関名 部署名 学校名 施設名 法人名 企業名
        団体名 駅名 地名 県名 国名 ホテル名 製品名 プラン名 取引先 取引先名 勤務先 部署 所属 案件名 項目名
        業者名 品種 銘柄 地域 都道府県 場所 会場 勤務地 出身 出身地 行き先 行先 目的地 エリア 拠点
        支店名 最寄駅 最寄り駅 product_name company_name item_name shop_name store_name bank_name
        branch_name host_name hotel_name station_name company pref prefecture station location
        region area brand country department dept organization vendor supplier maker
    """,
    CITY: """
        市区町村 市町村 市区郡 市区町村名 市名 町名 村名 町域 city town ward locality municipality shikuchoson
    """,
    BUILDING: """
        建物 建物名 ビル名 マンション名 アパート名 方書 部屋番号 号室 building bldg apartment apt line2 line3
        tatemono
    """,
    SYMBOL: "記号",
    BRANCH: "支店 本店 出張所 銀行 信用金庫 信金 振込 振り込 branch bank",
    NUMBER: "番号 ばんごう ナンバー コード no num number numbers nbr # id code cd bango bangou 号码",
    PARCEL: """
        伝票 追跡 送り状 荷物 宅配 宅急便 ゆうパック レターパック 書留 ヤマト 佐川 クロネコ 配送 配達 発送
        tracking waybill parcel shipment
    """,
    TOPIC: """
        注文 受注 発注 受付 予約 請求 請求書 見積 見積書 取引 整理 管理 契約 申込 申請 照会 製造 商品 製品
        部品 文書 案件 order orders invoice transaction ticket booking reservation aws arn txn ref trace
        session
    """,
    VAGUE: """
        登録番号 決済 アカウント アカウントid 問い合わせ番号 問合せ番号 問合わせ番号 問合番号 金額
        現金及び預金 現金預金 合計 残高 売上 件数 日時 時刻 期限 期間 発行日 交付日 交付年月日 入社日 登録日
        作成日 更新日 予約日 受診日 取得日 開催日 account account_id time date created updated expires expiry
        amount sales revenue cost fee salary points total balance count
    """,
    GOODS: "品番 型番 価格 単価 定価 数量 在庫 商品コード sku jan ean isbn price stock qty quantity size",
    OTHER: """
        会員番号 社員番号 顧客番号 お客様番号 学籍番号 従業員番号 承認番号 決済番号 決済id routing swift 型式
        製番 図番 シリアル sn s/n 許可 ロット 法人 事業所 チケット クーポン バージョン ビルド ポート
        ギフトカード ポイントカード 図書カード プリペイドカード icカード simカード idカード 雇用保険
        雇用保険被保険者 タイムスタンプ 乱数 ライセンス 支店番号 店番 支店コード 銀行コード serial imei iccid
        uuid lot model version build port pid seq ts timestamp bytes hash gift_card point_card ip_address
        ip_addr remote_addr mac_address software_license license_key bank_code branch_code branch_number
        branch_no
    """,
}
