"""A real Tryton in a process of its own, on a copy of a database that is built once."""

import base64
import json
import os
import shutil
import subprocess
import sys
import urllib.request
from pathlib import Path

PASSWORD = "potoroo-tryton-6604"
PROGRAMS = Path(sys.executable).parent
# trytond takes no inherited socket, so its WSGI application is served on a port that the system picks.
SERVE = """
import logging
from trytond.application import app
from werkzeug.serving import make_server
logging.disable()
server = make_server("127.0.0.1", 0, app, threaded=True)
print(server.port, flush=True)
server.serve_forever()
"""


def _configure(folder):
    folder.mkdir(exist_ok=True)
    (folder / "trytond.conf").write_text(f"[database]\nuri = sqlite://\npath = {folder}\n")
    return str(folder / "trytond.conf")


def _empty_database():
    """It is kept beside the installed Tryton, and so goes when that is installed afresh."""
    folder = PROGRAMS.parent / "tryton-database"
    if not (folder / "built").exists():
        command = [
            PROGRAMS / "trytond-admin",
            "-c",
            _configure(folder),
            "-d",
            "crm",
            "-u",
            "sale_opportunity",
        ]
        (folder / "crm.sqlite").write_bytes(b"")
        (folder / "password").write_text(PASSWORD)
        environment = os.environ | {"TRYTONPASSFILE": str(folder / "password")}
        subprocess.run(
            [*command, "--activate-dependencies", "--email", "a@trial.example"], env=environment, check=True
        )
        (folder / "built").touch()
    return folder / "crm.sqlite"


class Tryton:
    def __init__(self, stack, folder):
        environment = os.environ | {"TRYTOND_CONFIG": _configure(folder), "TRYTOND_DATABASE_NAMES": "crm"}
        shutil.copy(_empty_database(), folder)
        process = subprocess.Popen(
            [sys.executable, "-c", SERVE], env=environment, stdout=subprocess.PIPE, text=True
        )
        stack.enter_context(process)
        stack.callback(process.kill)
        self.url = f"http://127.0.0.1:{int(process.stdout.readline())}/crm"

    def post(self, body):
        headers = {
            "Content-Type": "application/json",
            "Authorization": "Basic " + base64.b64encode(f"admin:{PASSWORD}".encode()).decode(),
        }
        request = urllib.request.Request(f"{self.url}/rpc/", json.dumps(body).encode(), headers)
        with urllib.request.urlopen(request, timeout=60) as response:
            return json.load(response)

    def call(self, method, *params):
        answer = self.post({"id": 1, "method": f"model.{method}", "params": [*params, {}]})
        assert "error" not in answer, answer
        return answer["result"]

    def create(self, model, **values):
        return self.call(f"{model}.create", [values])[0]
