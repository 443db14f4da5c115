"""What the commands that start servers have in common."""

import argparse
import os
import signal
import sys


def unwind_on_termination() -> None:
    """Unwinding stops the servers, which the signal's default action would leave running."""
    signal.signal(signal.SIGTERM, lambda number, _: sys.exit(128 + number))


def add_postgres_option(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "--postgres",
        metavar="URL",
        default=os.environ.get("COUNTERSIGN_TEST_POSTGRES"),
        help="a server on which databases may be created (default: $COUNTERSIGN_TEST_POSTGRES)",
    )
