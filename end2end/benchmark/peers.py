"""Runs the peers' own harness, which is kept outside this repository."""

import json
import os
import subprocess
import sys
import tempfile
from pathlib import Path

from harness.errors import SetupError
from harness.values import JsonObject

from .speed import Figures

SUBJECTS = ("langgraph", "dbos-sqlite", "dbos-postgres", "temporal")


def speed(folder: Path, runs: int) -> dict[str, Figures]:
    medians = {name: result["median"] for name, result in _run(folder, "speed", SUBJECTS, runs).items()}
    return {
        name: figures | {"loaded_mib": figures["loaded_worker_mib"] + figures["loaded_server_mib"]}
        for name, figures in medians.items()
    }


def layout(folder: Path, size: int, runs: int) -> dict[str, Figures]:
    results = _run(folder, "layout", (f"dagre-{size}", f"elk-{size}"), runs)
    return {name.partition("-")[0]: result["median"] for name, result in results.items()}


def crossings(folder: Path, routes: list[list[JsonObject]]) -> int:
    """By the function that counts the peers'."""
    count = f"""
        const {{ crossings }} = await import({json.dumps((folder / "graphs.mjs").resolve().as_uri())});
        console.log(crossings(JSON.parse((await import("node:fs")).readFileSync(0))));
    """
    command = ["node", "--input-type=module", "--eval", count]
    return int(subprocess.check_output(command, input=json.dumps(routes), text=True))


def _run(folder: Path, suite: str, subjects: tuple[str, ...], runs: int) -> JsonObject:
    with tempfile.TemporaryDirectory() as results:
        variables = os.environ | {"PEERS_RESULTS": results, "PEERS_RUNS": str(runs)}
        command = ["bash", str(folder / "run"), suite, *subjects]
        if subprocess.run(command, env=variables, stdout=sys.stderr, check=False).returncode:
            raise SetupError(f"the peers' {suite} suite failed")
        return dict(json.loads(Path(results, f"{suite}.json").read_text()))
