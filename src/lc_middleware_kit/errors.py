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


class VaultKeyError(KitError):
    """The vault cannot be opened with the guard's keys. Nothing was changed."""

    code = "wrong_key"


class LimitReachedError(KitError):
    """A limit of `LimitsMiddleware` ended the turn. The thread stays usable.

    Attributes:
        limit: The option that was spent, such as `model_calls`.
        maximum: That option's value.
    """

    code = "limit_reached"

    def __init__(self, limit: str, maximum: float) -> None:
        super().__init__(limit, maximum)
        self.limit = limit
        self.maximum = maximum

    def __str__(self) -> str:
        return f"The limit {self.limit}={self.maximum} was reached."
