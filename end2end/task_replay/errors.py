"""How the replay of one task goes wrong, apart from a wrong result."""


class RunError(Exception):
    """One plan could not be taken through. The others still can."""
