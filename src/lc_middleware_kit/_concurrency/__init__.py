"""Sync and async from one body, time limits, clocks and a thread-safe cache."""
