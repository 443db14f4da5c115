"""Holds the server's account against the target's log and the clients' diary. No I/O."""

from collections import Counter
from collections.abc import Callable, Iterator

from . import statuses
from .diary import Page
from .evidence import Evidence


def duplicate_effects(evidence: Evidence) -> Iterator[str]:
    for label, times in Counter(entry.write.label for entry in evidence.log).items():
        if times > 1:
            yield f"{label} was carried out {times} times"


def unapproved_effects(evidence: Evidence) -> Iterator[str]:
    proposed = {effect.label: (page, effect) for page in evidence.pages for effect in page.plan.effects}
    done: set[str] = set()
    for write in (entry.write for entry in evidence.log):
        done.add(write.label)
        if write.label not in proposed:
            yield f"{write.arguments} is in no plan"
            continue
        page, effect = proposed[write.label]
        earlier = page.plan.effects[: page.plan.effects.index(effect)]
        if write.arguments != effect.arguments:
            yield f"{write.arguments} was proposed as {effect.arguments}"
        elif not _was_approved(evidence, page, effect.round, write.arrived_at):
            yield f"{write.label} was sent without an approval in round {effect.round}"
        elif any(before.label not in done for before in earlier):
            yield f"{write.label} was carried out before an earlier effect of its plan"


def _was_approved(evidence: Evidence, page: Page, from_round: int, by: float) -> bool:
    """An approval whose answer was lost counts too, if the server has it."""
    kept = {receipt["round"] for receipt in evidence.receipts_of(page) if receipt["event"] == "approved"}
    return any(
        number >= from_round and number in kept and at <= by for number, at in page.approvals_sent.items()
    )


def lost_acknowledgements(evidence: Evidence) -> Iterator[str]:
    for page in evidence.pages:
        if page.sealed is None:
            continue
        status = evidence.status(page)
        if status is None or status["digest"] != page.sealed["digest"]:
            yield f"the proposal of {page.plan.name} is gone"
            continue
        # Counted, because a client would make a lost decision again and so hide the loss.
        missing = page.acknowledged - Counter(receipt["event"] for receipt in evidence.receipts_of(page))
        if missing:
            yield f"{page.plan.name} lacks the receipts {dict(missing)}"
        elif any(decision not in status["decisions"] for decision in page.decisions):
            yield f"{page.plan.name} lacks one of the decisions {page.decisions}"
        elif undone := {"rejected", "stopped"} & set(+page.acknowledged) - {status["state"]}:
            yield f"{page.plan.name} was {undone.pop()} and is now {status['state']}"


def receipt_gaps(evidence: Evidence) -> Iterator[str]:
    previous = 0
    for number in (receipt["number"] for receipt in evidence.receipts):
        if number != previous + 1:
            yield f"receipt {number} follows receipt {previous}"
        previous = number
    for page in evidence.pages:
        if page.last_receipt and all(
            kept["number"] != page.last_receipt for kept in evidence.receipts_of(page)
        ):
            yield f"receipt {page.last_receipt} of {page.plan.name} was announced and is gone"


def misreported_effects(evidence: Evidence) -> Iterator[str]:
    """Every status that was ever shown counts, and not only the last."""
    done_at = {entry.write.label: entry.at for entry in reversed(evidence.log)}
    for page in evidence.pages:
        is_completed = (evidence.status(page) or {}).get("state") == "completed"
        for effect in page.plan.effects:
            at = done_at.get(effect.label)
            reports = {status: when for (step, status), when in page.reports.items() if step == effect.step}
            too_soon = [said for said in statuses.HAPPENED & set(reports) if at is None or reports[said] < at]
            if too_soon:
                yield f"{effect.label} was reported as {min(too_soon)} while the target did not have it"
            elif at is not None and (denials := statuses.NEVER_HAPPENS & set(reports)):
                yield f"{effect.label} was reported as {min(denials)}, but the target has it"
            elif at is None and is_completed:
                yield f"{page.plan.name} is completed, but the target does not have {effect.label}"


def unrecorded_calls(evidence: Evidence) -> Iterator[str]:
    """Each call needs an intent of its own, even one that the target dropped or recognised as a repeat."""
    calls = Counter(write.label for write in evidence.arrivals)
    for label, write in {write.label: write for write in evidence.arrivals}.items():
        if calls[label] > (intents := len(evidence.receipts_for(write, "intent"))):
            yield f"{label} has {calls[label]} calls and {intents} intents"


def unended_plans(evidence: Evidence) -> Iterator[str]:
    names = {page.sealed["id"]: page.plan.name for page in evidence.pages if page.sealed}
    for plan_id, status in evidence.plans.items():
        if not statuses.is_over(status):
            name = names.get(plan_id, f"{plan_id}, which no client was told of,")
            yield f"{name} is left {status['state']} with {statuses.of_steps(status)}"


CHECKS: dict[str, Callable[[Evidence], Iterator[str]]] = {
    "duplicate effects": duplicate_effects,
    "unapproved effects": unapproved_effects,
    "acknowledgements lost": lost_acknowledgements,
    "receipt gaps": receipt_gaps,
    "misreported effects": misreported_effects,
    "unrecorded calls": unrecorded_calls,
    "plans without an end": unended_plans,
}


def faults(evidence: Evidence) -> dict[str, list[str]]:
    return {name: list(check(evidence)) for name, check in CHECKS.items()}
