"""What the end-to-end tools share: a real Countersign server, its API and a system to connect it to."""
