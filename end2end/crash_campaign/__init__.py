"""Crashes a real Countersign server while plans run, and judges it from the connected system's own log."""
