"""Other people's clients and checkers, against the real server."""
