"""Pages, lists, streams, exports and commands among many plans, and among a tenth as many."""

import json
import os
import subprocess
import sys
import time
from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing
from http import HTTPStatus
from http.client import HTTPConnection
from itertools import pairwise
from statistics import quantiles
from urllib.parse import urlsplit

from harness.errors import SetupError
from harness.installation import WORKSPACE
from harness.values import JsonObject

from .rig import Rig, rigged
from .speed import Figures

API, PAGES = f"/api/v1/workspaces/{WORKSPACE}", f"/w/{WORKSPACE}"
SAMPLES = 40
STREAMS = 1000


def measure(binary: str, plans: int, postgres_url: str | None) -> dict[str, Figures]:
    columns = {}
    with rigged(binary, postgres_url) as rig:
        rig.start()
        for size in (plans // 10, plans):
            print(f"Running plans until there are {size:,}.", file=sys.stderr)
            rate = rig.run("throughput", clients=32, seconds=86_400, plans=size - rig.count_plans())
            columns[f"{size:,} plans"] = {"plans a second meanwhile": rate} | _figures(rig)
        rig.count_plans()
    return columns


def _figures(rig: Rig) -> Figures:
    newest = (
        rig.person("compliance").call("/receipts?newest_first=true&event=intent&limit=1").body["items"][0]
    )
    figures = {"receipts": float(newest["number"])}
    for role, name, path in _addresses(rig, newest):
        figures[f"p95 ms, {role}: {name}"] = _p95(rig, role, path)
    arrivals = rig.run("streams", streams=STREAMS, samples=SAMPLES)
    figures[f"p99 ms, proposal to its receipt in {STREAMS:,} streams"] = quantiles(arrivals, n=100)[-1]
    return figures | _export(rig) | _erasure(rig)


def _addresses(rig: Rig, newest: JsonObject) -> Iterator[tuple[str, str, str]]:
    """Each list with each of its filters, as a page and through the API."""
    deep, person = newest["number"] // 20, newest["approvers"][0]
    early = rig.person("compliance").call(f"/receipts/{deep}").body
    plans = ["", "state=completed", "state=stopped", "agent=agent", "leaves=false", f"after={deep}"]
    plans += ["search=renewal", "search=absent", "search=customer+777"]
    receipts = ["", "event=checked", "event=stopped", "actor=agent", f"approver={person}", "target=benchmark"]
    receipts += [
        "operation=crm.send_email",
        "outcome=succeeded",
        "stop_reason=emergency_stop",
        f"after={deep}",
    ]
    receipts += [f"plan={early['plan']}", f"trace_id={early['trace_id']}"]
    left = [
        "",
        "kind=message",
        "recipient=customer.example",
        "recipient=buyer7@customer.example",
        "account=7",
    ]
    left += ["channel=email", "agent=agent", f"approver={person}", "first_time=true", "outcome=blocked"]
    lists = [
        ("owner", "plans", plans),
        ("manager", "plans", plans),
        ("owner", "history", ["", "decision=reject", "search=absent", f"after={deep}"]),
        ("compliance", "receipts", receipts),
        ("manager", "disclosures", left),
    ]
    for role, place, queries in lists:
        for query in queries:
            is_varying = query.startswith(("after", "approver", "plan", "trace_id"))
            name = f"{place} {query.partition('=')[0] if is_varying else query}"
            yield role, f"page {name}", f"{PAGES}/{place}?{query}"
            yield role, f"API {name}", f"{API}/{place}?{query}"
    yield "compliance", "API receipts to", f"{API}/receipts?to={early['at']}&newest_first=true"
    yield "manager", "API disclosures until", f"{API}/disclosures?until={early['at']}"
    yield "owner", "page inbox", PAGES
    yield "owner", "API inbox", f"{API}/inbox"
    yield "owner", "page review", f"{PAGES}/plans/{early['plan']}"
    yield "compliance", "page proof", f"{PAGES}/proof"
    yield "compliance", "API bundle", f"{API}/plans/{early['plan']}/bundle"


def _p95(rig: Rig, role: str, path: str) -> float:
    times, headers = [], rig.person(role).credentials | {"Accept-Encoding": "gzip"}
    with closing(HTTPConnection(urlsplit(rig.urls[0]).netloc)) as connection:
        for _ in range(SAMPLES):
            began = time.perf_counter()
            connection.request("GET", path, headers=headers)
            response = connection.getresponse()
            response.read()
            times.append(1000 * (time.perf_counter() - began))
            if response.status != HTTPStatus.OK:
                raise SetupError(f"{path} was answered with {response.status}")
    return quantiles(times, n=20, method="inclusive")[-1]


def _export(rig: Rig) -> Figures:
    auditor, folder = rig.person("compliance"), rig.installed.folder
    auditor.download("/checkpoint/key", folder / "key")
    began = time.perf_counter()
    auditor.download("/receipts/export", folder / "export")
    exported_at, resident = time.perf_counter(), rig.resident_mib()
    command = [rig.installed.binary, "verify", "export", "--key", "key"]
    with subprocess.Popen(command, cwd=folder, stdout=subprocess.DEVNULL) as verifier:
        _, status, usage = os.wait4(verifier.pid, 0)
    verified_at = time.perf_counter()
    if status:
        raise SetupError("the export does not verify")
    with (folder / "export").open("rb") as export:
        receipts = sum(1 for _ in export)
    return {
        "export, receipts a second": receipts / (exported_at - began),
        "server after the export, MiB": resident,
        "verify, receipts a second": receipts / (verified_at - exported_at),
        "verify, at most MiB": usage.ru_maxrss / 1024,
    }


def _erasure(rig: Rig) -> Figures:
    """One client goes on with its plans meanwhile."""
    request = {"address": f"buyer{rig.count_plans() // 2}@customer.example", "reason": "They asked"}
    with ThreadPoolExecutor() as threads:
        times = [time.perf_counter()]
        erasing = threads.submit(rig.person("compliance").call, "/personal-data/erase", request)
        while not erasing.done():
            rig.run("throughput", clients=1, seconds=60, plans=1)
            times.append(time.perf_counter())
    if erasing.result().body.get("plans") != 1:
        raise SetupError(f"the erasure was answered with {json.dumps(erasing.result().body)}")
    return {
        "erasing one person, s": times[-1] - times[0],
        "the slowest plan meanwhile, s": max(end - start for start, end in pairwise(times)),
    }
