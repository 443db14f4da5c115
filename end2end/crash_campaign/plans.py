"""The plans that clients propose, and what their owner means to do with each, drawn from a seed."""

from dataclasses import dataclass
from enum import Enum
from random import Random

from harness.values import JsonObject

from .catalog import OPERATION


class Choice(Enum):
    APPROVE = "approve"
    REJECT = "reject"
    LEAVE_ALONE = "leave alone"


@dataclass(frozen=True)
class Effect:
    step: str
    label: str
    """Unique in a trial, so that the target's log can be read without any id from the server."""
    quantity: int
    round: int
    """The first round whose approval covers it: what follows a wait needs a new one."""

    @property
    def arguments(self) -> JsonObject:
        return {"label": self.label, "quantity": self.quantity}

    def to_step(self) -> JsonObject:
        return {"id": self.step, "call": OPERATION, "input": self.arguments}


@dataclass(frozen=True)
class Plan:
    name: str
    effects: tuple[Effect, ...]
    choices: tuple[Choice, ...]
    """One for each round."""
    driver: str = "server"
    is_stopped_midway: bool = False

    def choice(self, round_number: int) -> Choice:
        return self.choices[min(round_number, len(self.choices)) - 1]

    def to_proposal(self) -> JsonObject:
        steps = [effect.to_step() for effect in self.effects]
        before_wait = sum(effect.round == 1 for effect in self.effects)
        if before_wait < len(steps):
            steps.insert(before_wait, {"id": "pause", "wait": "200ms"})
        return {"purpose": f"Post the entries of {self.name}", "driver": self.driver, "steps": steps}


def draw(name: str, random: Random) -> Plan:
    count = random.randint(2, 4)
    before_wait = random.randrange(1, count) if random.random() < 0.25 else count
    effects = tuple(
        Effect(f"entry{at}", f"{name}/entry{at}", random.randrange(1000), 1 if at < before_wait else 2)
        for at in range(count)
    )
    return Plan(
        name,
        effects,
        choices=tuple(random.choices(list(Choice), weights=[6, 1, 1], k=effects[-1].round)),
        driver="agent" if random.random() < 0.3 else "server",
        is_stopped_midway=random.random() < 0.1,
    )
