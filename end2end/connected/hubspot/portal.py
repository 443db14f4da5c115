"""The portal's HTTP side: its credential, its id, its faults and its log of writes."""

import threading
from collections.abc import Callable
from http import HTTPStatus
from urllib.parse import parse_qs, unquote, urlsplit

from harness.loopback import JsonHandler, JsonServer
from harness.values import Json, JsonObject

from .objects import Objects
from .records import ApiError

# The SDK speaks 2026-03, and the catalog 2026-09.
VERSIONS = ("2026-03", "2026-09")
WORKFLOW = {"id": "7", "name": "Welcome", "isEnabled": True, "actions": [], "enrollmentCriteria": {}}
ACCOUNT = {
    "accountType": "DEVELOPER_TEST",
    "additionalCurrencies": [],
    "companyCurrency": "USD",
    "dataHostingLocation": "na1",
    "timeZone": "UTC",
    "uiDomain": "portal.example",
    "utcOffset": "+00:00",
    "utcOffsetMilliseconds": 0,
}


class Portal(JsonServer):
    def __init__(self, token: str, portal_id: int, owners: dict[str, str]) -> None:
        super().__init__(_Handler)
        self.token, self.portal_id, self.owners = token, portal_id, owners
        self.objects = Objects()
        self.lock = threading.Lock()
        self.requests: list[tuple[str, str]] = []
        self.writes: list[tuple[str, str, Json]] = []
        self.before_next: dict[str, Callable[[], None]] = {}
        """By method. Each runs once, and may raise an ApiError."""
        self.loses_next_write_reply = False

    def answer(self, method: str, target: str, body: Json) -> tuple[int, Json]:
        self.requests.append((method, target))
        self.before_next.pop(method, lambda: None)()
        url = urlsplit(target)
        match [unquote(segment) for segment in url.path.split("/")[1:]]:
            case ["crm", "objects", version, *path] if version in VERSIONS:
                answer = self.objects.answer(method, path, parse_qs(url.query), body)
                if is_write(method, url.path):
                    self.writes.append((method, "/".join(path), body))
                return answer
            case ["crm", "owners", version, owner] if version in VERSIONS and owner in self.owners:
                return 200, {"id": owner, "email": self.owners[owner]}
            case ["account-info", version, "details"] if version in VERSIONS:
                return 200, {"portalId": self.portal_id, **ACCOUNT}
            case ["automation", "2026-09-beta", "flows"]:
                listed: JsonObject = {key: WORKFLOW[key] for key in ("id", "name", "isEnabled")}
                return 200, {"results": [listed]}
            case ["automation", "2026-09-beta", "flows", "7"]:
                return 200, WORKFLOW
        raise ApiError(404, "OBJECT_NOT_FOUND")


def is_write(method: str, path: str) -> bool:
    return method != "GET" and not path.endswith(("/search", "/batch/read"))


class _Handler(JsonHandler):
    server: Portal

    def respond(self) -> None:
        portal = self.server
        body = self.read_json() if int(self.headers.get("Content-Length", 0)) else None
        with portal.lock:
            try:
                if self.headers["Authorization"] != f"Bearer {portal.token}":
                    raise ApiError(401, "INVALID_AUTHENTICATION")
                status, answer = portal.answer(self.command, self.path, body)
            except ApiError as error:
                status, answer = error.status, error.body
            if portal.loses_next_write_reply and is_write(self.command, self.path):
                portal.loses_next_write_reply, self.close_connection = False, True
                return
        if status == HTTPStatus.NO_CONTENT:
            self.send_response_only(status)
            self.end_headers()
        else:
            self.reply(HTTPStatus(status), answer)

    do_GET = do_POST = do_PATCH = do_DELETE = respond  # noqa: N815
