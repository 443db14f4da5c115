"""What can go wrong around the server, apart from a wrong result."""


class SetupError(Exception):
    """The tool cannot start or go on."""


class NoAnswerError(Exception):
    """A request got no whole answer, so it may or may not have been carried out."""


class StalledError(Exception):
    """Something that a working server brings about did not come."""
