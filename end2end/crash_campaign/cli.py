"""The `crash` command."""

import argparse
import sys
from contextlib import closing

from harness import binary, command
from harness.errors import NoAnswerError, SetupError, StalledError

from . import programme, report


def main() -> int:
    arguments = _parse_arguments()
    command.unwind_on_termination()
    targets = [arguments.target] if arguments.target else list(programme.TARGETS)
    results = []
    try:
        program = binary.find()
        trials = (
            programme.fleet(arguments.fleet, targets, arguments.postgres, arguments.restart_postgres)
            if arguments.fleet
            else programme.trials(arguments.kills, targets, arguments.postgres)
        )
        with closing(trials):
            for trial in trials:
                results.append(trial.run(program, arguments.seed))
                print(report.describe(results[-1]), flush=True)
    except (SetupError, NoAnswerError, StalledError) as error:
        print(f"crash: {error}", file=sys.stderr)
        return 2
    if not arguments.postgres:
        print("PostgreSQL was left out. Name a server with --postgres, or run `./test crash`.")
    print(report.last_line(results))
    return 0 if all(result.has_passed for result in results) else 1


def _parse_arguments() -> argparse.Namespace:
    parser = argparse.ArgumentParser(description="Crash a real Countersign server while plans run.")
    parser.add_argument(
        "--kills", metavar="N", type=int, default=1000, help="SIGKILLs in all (default: 1000)"
    )
    parser.add_argument(
        "--seed", default="1", help="chooses the plans and the points of the kills (default: 1)"
    )
    command.add_postgres_option(parser)
    parser.add_argument(
        "--target", choices=programme.TARGETS, help="only this kind of target (default: both)"
    )
    parser.add_argument("--fleet", metavar="N", type=int, help="instead, run N plans on three servers")
    parser.add_argument("--restart-postgres", metavar="COMMAND", help="for --fleet; it is run by Bash")
    arguments = parser.parse_args()
    if arguments.fleet and not (arguments.postgres and arguments.restart_postgres):
        parser.error("--fleet needs --postgres and --restart-postgres")
    if arguments.kills < 0:
        parser.error("--kills cannot be negative")
    return arguments
