"""Puts results into words."""

from collections import Counter
from dataclasses import dataclass

from .evidence import Evidence
from .mishap import Kill

OTHER_FAULTS = "other faults"
FAULTS_SHOWN = 10


@dataclass(frozen=True)
class Result:
    name: str
    evidence: Evidence
    deduplicated: int
    kills: list[Kill]
    faults: dict[str, list[str]]

    @property
    def has_passed(self) -> bool:
        return not any(self.faults.values())


def describe(result: Result) -> str:
    evidence = result.evidence
    states = Counter(status["state"] for status in evidence.plans.values())
    unknown = sum(receipt.get("outcome") == "unknown" for receipt in evidence.receipts)
    settled = sum(receipt["event"] == "settled" for receipt in evidence.receipts)
    lines = [
        f"{len(evidence.plans)} plans ({_counts(states)}), {len(evidence.receipts)} receipts",
        f"{len(evidence.arrivals)} calls, {result.deduplicated} deduplicated, {len(evidence.log)} effects",
        f"{unknown} unknown outcomes, {settled} settled by hand",
    ]
    if result.kills:
        lines.append(f"{_kills(result.kills)}: {_counts(Counter(kill.point for kill in result.kills), '; ')}")
    for kind, faults in result.faults.items():
        lines += [f"FAULT, {kind}: {fault}" for fault in faults[:FAULTS_SHOWN]]
    return "\n  ".join([result.name, *lines])


def last_line(results: list[Result]) -> str:
    totals: Counter[str] = Counter()
    for result in results:
        totals.update({kind: len(faults) for kind, faults in result.faults.items()})
    kills = [kill for result in results for kill in result.kills]
    return f"{_kills(kills)}: " + ", ".join(f"{count} {kind}" for kind, count in totals.items())


def _kills(kills: list[Kill]) -> str:
    return f"{len(kills)} kills, {sum(kill.writes_in_flight > 0 for kill in kills)} with a write in flight"


def _counts(counter: Counter[str], separator: str = ", ") -> str:
    return separator.join(f"{count} {name}" for name, count in sorted(counter.items()))
