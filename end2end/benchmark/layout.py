"""The console's layout, on the peers' graphs."""

import re
from contextlib import closing
from pathlib import Path
from statistics import median

from harness.values import JsonObject

from . import peers
from .rig import Load
from .speed import Figures


def measure(binary: str, folder: Path, size: int) -> Figures:
    with closing(Load(binary)) as load:
        drawn = load.order("layout", graph=str(folder / "graphs" / f"dag-{size}.json"))
    routes = [_corners(path) for path in drawn["paths"]]
    return {"warm_ms": median(drawn["milliseconds"]), "crossings": peers.crossings(folder, routes)}


def _corners(path: str) -> list[JsonObject]:
    """An SVG path's points. A curve counts as the line between its ends."""
    x = y = 0.0
    corners = []
    for command, text in re.findall(r"([A-Za-z])([^A-Za-z]*)", path):
        numbers = [float(number) for number in text.split()]
        match command:
            case "M" | "C":
                x, y = numbers[-2:]
            case "H":
                x = numbers[0]
            case "V":
                y = numbers[0]
            case "h":
                x += numbers[0]
            case "q":
                x, y = x + numbers[2], y + numbers[3]
            case _:
                raise ValueError(f"a path has the command {command}")
        corners.append({"x": x, "y": y})
    return corners
