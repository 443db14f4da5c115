"""Keeps a checkpoint from before a trial, and afterwards verifies the receipts against it."""

import subprocess

from harness.api import Caller
from harness.installation import Installation


class Auditor:
    def __init__(self, installation: Installation, caller: Caller) -> None:
        self._installation = installation
        self._caller = caller
        caller.download("/checkpoint/key", installation.folder / "key")
        caller.download("/checkpoint", installation.folder / "kept")

    def objections(self) -> list[str]:
        folder = self._installation.folder
        self._caller.download("/receipts/export", folder / "export")
        command = [self._installation.binary, "verify", "export", "--key", "key", "--checkpoint", "kept"]
        done = subprocess.run(command, cwd=folder, capture_output=True, text=True, check=False)
        return [f"the receipts do not verify: {done.stdout}{done.stderr}"] if done.returncode else []
