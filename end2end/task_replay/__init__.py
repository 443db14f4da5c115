"""Replays recorded agent tasks through a real Countersign server."""
