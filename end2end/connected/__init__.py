"""Real and stand-in systems behind a real Countersign server."""
