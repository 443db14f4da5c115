"""The `bench` command."""

import argparse
import json
import sys
from pathlib import Path

from harness import binary, command
from harness.errors import NoAnswerError, SetupError

from . import calls, layout, peers, size, speed
from .speed import Figures

# The figure behind each ratio, and whether more of it is better.
MEASURES = {
    "throughput_32": ("plans_per_s_c32", True),
    "throughput_1": ("plans_per_s_c1", True),
    "approval_latency": ("approval_p50_ms", False),
    "memory": ("loaded_mib", False),
    "startup": ("start_ready_s", False),
}


def main() -> int:
    arguments = _parse_arguments()
    command.unwind_on_termination()
    try:
        program = binary.find("--workspace")
        if arguments.calls:
            _show(calls.measure(program))
            return 0
        if arguments.size:
            _show(size.measure(program, arguments.size, arguments.postgres))
            return 0
        ratios = _compare(program, arguments.peers, arguments.runs, arguments.postgres)
    except (SetupError, NoAnswerError) as error:
        print(f"bench: {error}", file=sys.stderr)
        return 2
    if arguments.json:
        print(json.dumps(ratios))
    elif ratios:
        _show({"times better than the best peer": ratios})
    return 0


def _compare(program: str, folder: Path, runs: int, postgres_url: str | None) -> Figures:
    ours = {"SQLite": speed.measure(program, runs)}
    if postgres_url:
        ours["PostgreSQL"] = speed.measure(program, runs, postgres_url)
        ours["PostgreSQL, 2 servers"] = speed.measure(program, runs, postgres_url, servers=2)
    if not (folder / "run").exists():
        _show(ours)
        print(f"{folder} is absent, so nothing was compared.")
        return {}
    theirs = peers.speed(folder, runs)
    _show(ours | theirs)
    ratios = {name: _ratio(ours["SQLite"], theirs, *measure) for name, measure in MEASURES.items()}
    for nodes in (200, 1000):
        our_layout, their_layouts = layout.measure(program, folder, nodes), peers.layout(folder, nodes, runs)
        _show({f"layout of {nodes}": our_layout} | their_layouts)
        ratios[f"layout_{nodes}"] = _ratio(our_layout, their_layouts, "warm_ms", is_more_better=False)
    return ratios


def _ratio(ours: Figures, theirs: dict[str, Figures], figure: str, is_more_better: bool) -> float:
    others = [figures[figure] for figures in theirs.values()]
    return round(ours[figure] / max(others) if is_more_better else min(others) / ours[figure], 2)


def _show(columns: dict[str, Figures]) -> None:
    names = list(next(iter(columns.values())))
    rows = [["", *columns], *([name, *(f"{each[name]:,.3f}" for each in columns.values())] for name in names)]
    widths = [max(map(len, column)) for column in zip(*rows, strict=True)]
    for label, *cells in rows:
        print(label.ljust(widths[0]), *map(str.rjust, cells, widths[1:]), sep="  ")
    print(flush=True)


def _parse_arguments() -> argparse.Namespace:
    parser = argparse.ArgumentParser(description="Time the release binary through its HTTP API.")
    parser.add_argument("--json", action="store_true", help="end with the ratios as one line of JSON")
    parser.add_argument("--runs", metavar="N", type=int, default=3, help="for each median (default: 3)")
    parser.add_argument(
        "--peers",
        metavar="DIR",
        type=Path,
        default=binary.REPOSITORY.parent / "shared" / "peers",
        help="the peers' harness",
    )
    command.add_postgres_option(parser)
    parser.add_argument(
        "--size",
        metavar="N",
        type=int,
        help="instead, time pages and calls among N plans and a tenth of that",
    )
    parser.add_argument(
        "--calls", action="store_true", help="instead, time each interface on plans of 10 to 1,000 steps"
    )
    return parser.parse_args()
