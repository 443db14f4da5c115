"""Finds the `countersign` binary, building it if need be."""

import json
import os
import subprocess
from pathlib import Path

from .errors import SetupError

REPOSITORY = Path(__file__).resolve().parents[2]


def find(*build_options: str) -> str:
    return os.environ.get("COUNTERSIGN_BIN") or _build(build_options)


def _build(options: tuple[str, ...]) -> str:
    command = [
        "cargo",
        "build",
        "--release",
        "--locked",
        *options,
        "--message-format=json-render-diagnostics",
    ]
    try:
        built = subprocess.run(command, cwd=REPOSITORY, stdout=subprocess.PIPE, check=True)
    except (OSError, subprocess.CalledProcessError) as error:
        raise SetupError(f"cannot build countersign ({error}); or name it in COUNTERSIGN_BIN") from error
    for message in map(json.loads, built.stdout.splitlines()):
        if message.get("executable") and message["target"]["name"] == "countersign":
            return str(message["executable"])
    raise SetupError("cargo built no binary named countersign")
