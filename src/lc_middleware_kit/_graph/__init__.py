"""Compiled graphs: their config, their state and their checkpointer."""
