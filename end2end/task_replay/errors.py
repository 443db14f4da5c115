"""The two ways in which a replay goes wrong, apart from a wrong result."""


class SetupError(Exception):
    """The replay cannot start or go on."""


class RunError(Exception):
    """One plan could not be taken through. The others still can."""
