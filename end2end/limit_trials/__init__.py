"""Input past each limit must be refused within a second, by a server that has 256 MiB."""
