"""What an end user is told when a turn has no reply."""

from types import MappingProxyType
from typing import Literal

Language = Literal["ja", "en"]

_NOTICES = MappingProxyType(
    {
        "pending_approval": (
            "内容を確認して、実行してよければ承認してください。",
            "Please review this action before it runs.",
        ),
        "rejected": ("実行を取りやめました。", "The action was not taken."),
        "waiting": ("承認を待っています。", "This is waiting for approval."),
        "done": ("処理が完了しました。", "The request was carried out."),
        "interrupted": ("続けるには入力が必要です。", "More input is needed to go on."),
        "pii_blocked": (
            "{type}が含まれているため、送信できませんでした。取り除いてから、もう一度お送りください。",
            "This was not sent because it contains {type}. Please remove that and try again.",
        ),
        "pii_found": (
            "{type}が見つかったため、処理を中止しました。",
            "The request was stopped because {type} was found.",
        ),
        "limit_reached": (
            "利用の上限に達したため、処理を中止しました。",
            "The request was stopped because it reached a usage limit.",
        ),
        "limit_after_acting": (
            "利用の上限に達したため、途中で中止しました。実行済みの操作がないか、やり直す前にご確認ください。",
            "The request reached a usage limit partway. Please check what was done before trying again.",
        ),
        "thread_busy": (
            "この会話では別の処理が進行中です。終わってから、もう一度お送りください。",
            "This conversation is busy with another request. Please send yours again when that is done.",
        ),
        "approval_not_pending": (
            "この承認依頼は、すでに処理されたか取り消されています。",
            "This approval has already been answered or cancelled.",
        ),
        "approval_expired": (
            "この承認依頼は期限が切れたため、実行していません。",
            "This approval has expired, and the action was not taken.",
        ),
        "context_missing": (
            "設定に問題があるため、この回答を受け付けられませんでした。管理者にご連絡ください。",
            "This answer was not accepted because of a set-up problem. Please contact the administrator.",
        ),
        "context_overflow": (
            "内容が長すぎて処理できませんでした。短くしてお送りください。",
            "This is too long to process. Please send something shorter.",
        ),
        "invalid_request": (
            "この内容は処理できませんでした。内容を変えてお送りください。",
            "This could not be processed. Please change it and send it again.",
        ),
        "reply_truncated": (
            "応答が長すぎて途中で切れたため、処理を中止しました。依頼を小さく分けてお送りください。",
            "The reply was too long and was cut off, so the request was stopped. Please ask for less.",
        ),
        "invalid_tool_call": (
            "操作を正しく準備できなかったため、その操作は実行していません。もう一度お試しください。",
            "An action could not be prepared, so it was not taken. Please try again.",
        ),
        "failed_after_acting": (
            "処理の途中で問題が起きました。操作はすでに実行された可能性があるため、やり直す前に結果をご確認ください。",
            "Something went wrong. The action may have been taken, so please check before trying again.",
        ),
        "invalid_answer": (
            "この回答は受け付けられません。内容を確認してください。",
            "This answer cannot be accepted. Please check it.",
        ),
        "text_too_long": (
            "メッセージが長すぎます。分けてお送りください。",
            "The message is too long. Please send it in parts.",
        ),
        "model_refused": ("このご依頼にはお応えできません。", "This request cannot be answered."),
        "error": (
            "処理を完了できませんでした。しばらくしてから、もう一度お試しください。",
            "The request could not be completed. Please try again later.",
        ),
    }
)

_TYPES = MappingProxyType(
    {
        "email": ("メールアドレス", "an e-mail address"),
        "phone_number": ("電話番号", "a phone number"),
        "my_number": ("マイナンバー", "a My Number"),
        "credit_card": ("クレジットカード番号", "a credit card number"),
        "postal_code": ("郵便番号", "a postal code"),
        "address": ("住所", "an address"),
        "person_name": ("氏名", "a person's name"),
        "bank_account": ("口座番号", "a bank account number"),
        "drivers_license": ("運転免許証番号", "a driver's licence number"),
        "passport": ("旅券番号", "a passport number"),
        "residence_card": ("在留カード番号", "a residence card number"),
        "pension_number": ("基礎年金番号", "a pension number"),
        "health_insurance": ("健康保険の番号", "a health insurance number"),
        "date_of_birth": ("生年月日", "a date of birth"),
        "secret": ("パスワードや API キー", "a password or an API key"),
        "ip_address": ("IP アドレス", "an IP address"),
        "license_plate": ("車のナンバー", "a licence plate number"),
        "social_handle": ("SNS のアカウント名", "a social media handle"),
        "national_id": ("公的な身分証の番号", "a national ID number"),
        "unscannable": ("内容を確認できないファイル", "a file that cannot be checked"),
    }
)


def notice(code: str, language: Language, pii_type: str | None = None) -> str:
    column = 0 if language == "ja" else 1
    name = _TYPES.get(pii_type or "", ("個人情報", "personal data"))[column]
    return _NOTICES.get(code, _NOTICES["error"])[column].format(type=name)
