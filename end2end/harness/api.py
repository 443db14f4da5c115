"""The server's HTTP API, as an agent or a signed-in person calls it."""

import json
import shutil
from collections.abc import Callable
from contextlib import closing
from dataclasses import dataclass
from http import HTTPStatus
from http.client import HTTPConnection, HTTPException
from pathlib import Path
from typing import Self
from urllib.parse import urlsplit

from .errors import NoAnswerError, SetupError
from .installation import WORKSPACE
from .values import JsonObject

ANSWER_SECONDS = 60
ENDED = {"forbidden", "completed", "stopped", "rejected", "expired", "superseded"}

Locate = Callable[[], str]
"""Gives the server's present URL, which changes when it starts again."""


@dataclass(frozen=True)
class Answer:
    status: int
    body: JsonObject
    cookie: str = ""

    @property
    def is_success(self) -> bool:
        return self.status < HTTPStatus.MULTIPLE_CHOICES

    def __str__(self) -> str:
        parts = [self.status, *(self.body.get(key) for key in ("code", "stop_reason", "detail"))]
        return " ".join(str(part) for part in parts if part)


@dataclass(frozen=True)
class Caller:
    locate: Locate
    credentials: dict[str, str]
    workspace: str = WORKSPACE

    @classmethod
    def agent(cls, locate: Locate, token: str) -> Self:
        return cls(locate, {"Authorization": f"Bearer {token}"})

    @classmethod
    def sign_in(cls, locate: Locate, person: JsonObject) -> Self:
        try:
            answer = _send(locate(), "/api/v1/session", person, {})
        except NoAnswerError as error:
            raise SetupError(error) from error
        if not answer.is_success:
            raise SetupError(f"{person['email']} could not sign in: {answer}")
        return cls(locate, {"Cookie": answer.cookie})

    def call(self, path: str, body: JsonObject | None = None, key: str | None = None) -> Answer:
        """Gets a path of the workspace, or posts the body to it."""
        headers = self.credentials | ({"Idempotency-Key": key} if key else {})
        return _send(self.locate(), f"/api/v1/workspaces/{self.workspace}{path}", body, headers)

    def download(self, path: str, to: Path) -> None:
        with closing(HTTPConnection(urlsplit(self.locate()).netloc, timeout=ANSWER_SECONDS)) as connection:
            connection.request("GET", f"/api/v1/workspaces/{self.workspace}{path}", None, self.credentials)
            response = connection.getresponse()
            if response.status != HTTPStatus.OK:
                raise SetupError(f"cannot download {path}: {response.status} {response.read()!r}")
            with to.open("wb") as file:
                shutil.copyfileobj(response, file)

    def decide(self, plan: JsonObject, decision: str, reason: str | None = None) -> Answer:
        body = {"digest": plan["digest"], "round": plan["round"], "decision": decision, "reason": reason}
        return self.call(f"/plans/{plan['id']}/decisions", body)

    def attempt(self, plan: JsonObject, step: JsonObject) -> Answer:
        body = {"step": step["id"], "call": step["call"], "input": step["input"]}
        return self.call(f"/plans/{plan['id']}/attempts", body)

    def stop(self, plan: JsonObject, reason: str) -> Answer:
        return self.call(f"/plans/{plan['id']}/stop", {"reason": reason})


def _send(url: str, path: str, body: JsonObject | None, headers: dict[str, str]) -> Answer:
    method, content = ("GET", None) if body is None else ("POST", json.dumps(body).encode())
    try:
        with closing(HTTPConnection(urlsplit(url).netloc, timeout=ANSWER_SECONDS)) as connection:
            connection.request(
                method, path, content, headers | {"Origin": url, "Content-Type": "application/json"}
            )
            response = connection.getresponse()
            cookie = response.getheader("Set-Cookie", "").partition(";")[0]
            return Answer(response.status, json.loads(response.read() or "{}"), cookie)
    except (OSError, HTTPException, ValueError) as error:
        raise NoAnswerError(f"{method} {path} got no answer in JSON: {error!r}") from error
