"""Calling chat models: clients without retries, breakers, token usage and prices."""
