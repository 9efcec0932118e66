"""Masking plain text: what to do with each value, the vault and its keys. It uses nothing of LangChain."""
