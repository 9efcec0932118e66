"""The shape of a placeholder, such as `EMAIL_K7Q2MX`."""

import re

CODE_LENGTH = 6
CODE_DIGITS = "23456789"
CODE_ALPHABET = "ABCDEFGHJKLMNPQRSTUVWXYZ" + CODE_DIGITS
# The second character is a digit, so that no word, as in `email_status`, is ever a code.
CODE = r"[A-Za-z0-9][0-9][A-Za-z0-9]{4}"
PLACEHOLDER = re.compile(rf"[A-Z][A-Z0-9_]{{0,63}}?_{CODE}")
