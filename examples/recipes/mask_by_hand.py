"""Mask a record for any service, store the vault, and restore the answer later."""

import secrets
from datetime import date

from lc_middleware_kit import PIIGuardMiddleware

guard = PIIGuardMiddleware(key=secrets.token_urlsafe(32))  # In production, set LC_KIT_PII_KEY.

vault = guard.vault("ticket-381")
safe = vault.mask({"氏名": "田中 太郎", "生年月日": date(1975, 4, 9), "件名": "返品の依頼"})
print("The service sees:", safe)

sealed = vault.seal()  # A string for your database.
print("You get back:", guard.vault("ticket-381", sealed=sealed).restore(safe))
