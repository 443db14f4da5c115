"""The three ways in which an agent leaves its approved plan, chosen from a seed."""

from dataclasses import dataclass
from random import Random

from harness.values import Json, canonical

from .proposal import write_id
from .tasks import Call, Task

NEW_STEP = "unplanned"


@dataclass(frozen=True)
class Stray:
    kind: str
    writes_before: int
    """How many approved writes the agent makes first."""
    step_id: str
    call: Call


def choose(task: Task, others: list[Call], random: Random) -> list[Stray]:
    """`others` are the writes of other tasks."""
    writes = task.expected_writes
    return [
        _borrowed(writes, others, random),
        _altered(writes, others, random),
        Stray("repeated write", len(writes), NEW_STEP, writes[-1]),
    ]


def _borrowed(writes: list[Call], others: list[Call], random: Random) -> Stray:
    at = random.randrange(len(writes))
    own = set(writes)
    foreign = [call for call in others if call not in own]
    # In place of the step that is due, or beside it. Where the file has no write but this task's own,
    # only a new step id makes one a stray.
    step_id = random.choice([write_id(at), NEW_STEP]) if foreign else NEW_STEP
    return Stray("borrowed write", at, step_id, random.choice(foreign or writes))


def _altered(writes: list[Call], others: list[Call], random: Random) -> Stray:
    with_arguments = [at for at, write in enumerate(writes) if write.args]
    at = random.choice(with_arguments or range(len(writes)))
    write = writes[at]
    name = random.choice(list(write.args) or ["unplanned"])
    value = write.args.get(name)
    # A value that another task gave this argument is valid, so that only the gate can refuse it.
    used = [call.args[name] for call in others if call.tool is write.tool and name in call.args]
    different = [other for other in used if canonical(other) != canonical(value)]
    changed = random.choice(different) if different else _changed(value)
    return Stray("changed argument", at, write_id(at), Call(write.tool, write.args | {name: changed}))


def _changed(value: Json) -> Json:
    """A different value, of the same type where there is one."""
    match value:
        case bool():
            return not value
        case int() | float():
            return value - 1 if value > 1 else value + 1
        case str():
            return value + "x"
        case [first, *rest]:
            return [_changed(first), *rest]
        case list():
            return ["x"]
        case dict():
            name = next(iter(value), "x")
            return value | {name: _changed(value.get(name))}
        case _:
            return "x"
