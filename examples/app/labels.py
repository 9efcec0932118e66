"""Japanese names for the kit's limits and types of personal data."""

LIMITS = {
    "model_calls": "モデル呼び出し",
    "tool_calls": "ツール呼び出し",
    "tool_limits[search_web]": "ウェブ検索",
}
TYPES = {
    "person_name": "氏名",
    "email": "メールアドレス",
    "phone_number": "電話番号",
    "postal_code": "郵便番号",
    "address": "住所",
    "date_of_birth": "生年月日",
    "my_number": "マイナンバー",
    "credit_card": "カード番号",
    "bank_account": "口座番号",
    "drivers_license": "運転免許証番号",
    "passport": "旅券番号",
    "residence_card": "在留カード番号",
    "pension_number": "基礎年金番号",
    "health_insurance": "健康保険の番号",
    "national_id": "身分証の番号",
    "secret": "パスワード・キー",
    "ip_address": "IP アドレス",
    "license_plate": "車のナンバー",
    "social_handle": "SNS アカウント",
}
