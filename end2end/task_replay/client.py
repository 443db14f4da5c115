"""The server's HTTP API, as the agent and as the owner who approves."""

import json
from contextlib import closing
from dataclasses import dataclass
from http import HTTPStatus
from http.client import HTTPConnection, HTTPException
from urllib.parse import urlsplit

from .errors import RunError, SetupError
from .installation import OWNER, WORKSPACE, Installation
from .values import JsonObject

PLANS = f"/api/v1/workspaces/{WORKSPACE}/plans"
WAIT_SECONDS = 30


@dataclass(frozen=True)
class Answer:
    status: int
    body: JsonObject
    cookie: str = ""

    def accepted(self, what: str) -> JsonObject:
        if self.status >= HTTPStatus.MULTIPLE_CHOICES:
            raise RunError(f"{what} was refused: {self}")
        return self.body

    def __str__(self) -> str:
        parts = [self.status, *(self.body.get(key) for key in ("code", "stop_reason", "detail"))]
        return " ".join(str(part) for part in parts if part)


class Client:
    def __init__(self, installation: Installation) -> None:
        self._address = urlsplit(installation.url).netloc
        self._agent = {"Authorization": f"Bearer {installation.agent_token}"}
        self._owner = {"Origin": installation.url}
        credentials = {"email": OWNER, "password": installation.owner_password}
        try:
            signed_in = self._send(self._owner, "/api/v1/session", credentials)
            signed_in.accepted("the owner's sign-in")
        except RunError as error:
            raise SetupError(error) from error
        self._owner["Cookie"] = signed_in.cookie

    def propose(self, proposal: JsonObject) -> JsonObject:
        return self._send(self._agent, PLANS, proposal).accepted("the proposal")

    def approve(self, plan: JsonObject) -> None:
        decision = {"digest": plan["digest"], "round": plan["round"], "decision": "approve"}
        self._send(self._owner, f"{PLANS}/{plan['id']}/decisions", decision).accepted("the approval")

    def attempt(self, plan: JsonObject, step: JsonObject) -> Answer:
        attempt = {"step": step["id"], "call": step["call"], "input": step["input"]}
        return self._send(self._agent, f"{PLANS}/{plan['id']}/attempts", attempt)

    def wait_for_end(self, plan: JsonObject) -> JsonObject:
        return self._send(self._agent, f"{PLANS}/{plan['id']}?wait={WAIT_SECONDS}").accepted("the status")

    def stop(self, plan: JsonObject) -> None:
        self._send(self._owner, f"{PLANS}/{plan['id']}/stop", {"reason": "The replay has moved on."})

    def _send(self, headers: dict[str, str], path: str, body: JsonObject | None = None) -> Answer:
        method, content = ("GET", None) if body is None else ("POST", json.dumps(body).encode())
        try:
            with closing(HTTPConnection(self._address, timeout=2 * WAIT_SECONDS)) as connection:
                connection.request(method, path, content, {**headers, "Content-Type": "application/json"})
                response = connection.getresponse()
                cookie = response.getheader("Set-Cookie", "").partition(";")[0]
                return Answer(response.status, json.loads(response.read() or "{}"), cookie)
        except (OSError, HTTPException, ValueError) as error:
            raise RunError(f"{method} {path} got no answer in JSON: {error!r}") from error
