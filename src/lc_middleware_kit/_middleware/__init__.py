"""The base classes of the middleware and of stand-in tools."""
