"""The errors that every layer shares."""


class KitError(Exception):
    """Base of every error that the kit raises.

    Attributes:
        code: A stable name for the cause, which `AgentResponse.error` repeats.
    """

    code = "kit_error"


class ConfigurationError(KitError, ValueError):
    """The kit was set up or called in a way that cannot work. The message names the fix."""

    code = "configuration"
