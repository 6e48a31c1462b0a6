"""The refusals that lsqverify raises."""


class LsqverifyError(Exception):
    """The base of every refusal."""


class InputError(LsqverifyError, ValueError):
    """An argument or a file cannot be used. The message names the cause and the remedy."""


class LimitError(InputError):
    """The input is past a limit stated in `lsqverify.limits`."""


class UndefinedError(LsqverifyError):
    """The quantity asked for does not exist for this model."""
