"""The command `lc-kit`."""
