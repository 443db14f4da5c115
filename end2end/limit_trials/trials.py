"""One trial for each limit. Each gives the answer to input past it, after filling any count up to it."""

import json
from collections.abc import Callable
from dataclasses import dataclass
from http import HTTPStatus

from harness.installation import WORKSPACE

from .wire import Headers, Reply, Wire

MIB = 1 << 20
PLANS = f"POST /api/v1/workspaces/{WORKSPACE}/plans"
EVENTS = f"GET /api/v1/workspaces/{WORKSPACE}/events"
SIGN_IN = "POST /api/v1/session"


@dataclass(frozen=True)
class Scene:
    wire: Wire
    agent: Headers
    sign_in: Callable[[], list[Headers]]
    """Signs in an owner and a manager."""


@dataclass(frozen=True)
class Trial:
    name: str
    status: int
    code: str
    play: Callable[[Scene], Reply]
    settings: str = ""


def _proposing(body: bytes, call: str = PLANS, headers: Headers | None = None) -> Callable[[Scene], Reply]:
    return lambda scene: scene.wire.send(call, scene.agent | (headers or {}), body)


def _plan(steps: int) -> bytes:
    waits = [{"id": f"wait{number}", "wait": "1h"} for number in range(steps)]
    return json.dumps({"purpose": "Try a limit", "steps": waits}).encode()


def _waiting_plans(scene: Scene) -> Reply:
    draft = b'{"purpose": "Try a limit", "draft": true}'
    scene.wire.fill(1_000, HTTPStatus.CREATED, PLANS, scene.agent, draft)
    return scene.wire.send(PLANS, scene.agent, draft)


def _request_rate(scene: Scene) -> Reply:
    call = "GET /api/v1/agent"
    scene.wire.fill(600, HTTPStatus.OK, call, scene.agent)
    # Some of the allowance has come back meanwhile.
    replies = (scene.wire.send(call, scene.agent) for _ in range(600))
    return next((reply for reply in replies if reply.status != HTTPStatus.OK), Reply(HTTPStatus.OK, "", 0))


def _sign_in_attempts(scene: Scene) -> Reply:
    guess = b'{"email": "admin@trial.example", "password": "wrong"}'
    scene.wire.fill(5, HTTPStatus.UNAUTHORIZED, SIGN_IN, {}, guess)
    return scene.wire.send(SIGN_IN, {}, guess)


def _streams_of_one(scene: Scene) -> Reply:
    scene.wire.fill(1_000, HTTPStatus.OK, EVENTS, scene.agent, hold=True)
    return scene.wire.send(EVENTS, scene.agent)


def _streams_of_all(scene: Scene) -> Reply:
    owner, manager = scene.sign_in()
    for caller in [scene.agent, owner]:
        scene.wire.fill(1_000, HTTPStatus.OK, EVENTS, caller, hold=True)
    return scene.wire.send(EVENTS, manager)


def _connections(scene: Scene) -> Reply:
    for _ in range(10_000):
        scene.wire.connect()
    return scene.wire.send("GET /healthz", {})


_ZEROS = b"[" + b"0," * (2 * MIB - 2) + b"0]"
_CHUNKS = (b"100000\r\n" + b" " * MIB + b"\r\n") * 64 + b"0\r\n\r\n"

TRIALS = [
    Trial("A body of 4 MiB and one byte", 413, "too_large", _proposing(b" " * (4 * MIB + 1))),
    Trial(
        "64 MiB in chunks", 413, "too_large", _proposing(_CHUNKS, headers={"Transfer-Encoding": "chunked"})
    ),
    Trial("A sign-in of 1 MiB", 413, "too_large", lambda scene: scene.wire.send(SIGN_IN, {}, b" " * MIB)),
    Trial("A header of 1 MiB", 431, "", _proposing(b"", headers={"X-Long": "a" * MIB})),
    Trial("2 million values", 422, "limit_exceeded", _proposing(_ZEROS)),
    Trial("2 million values, by MCP", 422, "limit_exceeded", _proposing(_ZEROS, "POST /mcp")),
    Trial("33 levels of nesting", 422, "limit_exceeded", _proposing(b"[" * 33 + b"]" * 33)),
    Trial("4 million levels", 422, "limit_exceeded", _proposing(b"[" * 4 * MIB)),
    Trial("1,001 steps", 422, "limit_exceeded", _proposing(_plan(1_001))),
    Trial("30,000 steps", 422, "limit_exceeded", _proposing(_plan(30_000))),
    Trial("The 1,001st waiting plan", 429, "throttled", _waiting_plans),
    # One client in Python cannot be relied on to outrun the default.
    Trial("Past 600 requests a minute", 429, "throttled", _request_rate, "limits.requests_per_minute = 600"),
    Trial("The 6th wrong password", 429, "throttled", _sign_in_attempts),
    Trial("A caller's 1,001st stream", 429, "throttled", _streams_of_one),
    Trial("The 2,001st stream", 429, "throttled", _streams_of_all),
    Trial("The 10,001st connection", 503, "unavailable", _connections),
]
