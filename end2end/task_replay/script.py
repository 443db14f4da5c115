"""What the target answers while one plan runs, and the log of what it is asked."""

from collections import defaultdict

from .tasks import Call, Task


class Script:
    def __init__(self, task: Task) -> None:
        self.log: list[Call] = []
        self._writes: list[Call] = []
        self._writes_received = 0
        # Each look-up's recordings, by how many writes came before them.
        self._reads: dict[Call, dict[int, list[Call]]] = defaultdict(dict)
        for call in task.calls:
            if call.tool.is_write:
                self._writes.append(call)
            else:
                self._reads[call].setdefault(len(self._writes), []).append(call)

    def receive(self, call: Call) -> Call | None:
        """Logs a call, and finds the recording that answers it."""
        self.log.append(call)
        return self._next_write(call) if call.tool.is_write else self._look_up(call)

    def _next_write(self, call: Call) -> Call | None:
        due = self._writes[self._writes_received :][:1]
        self._writes_received += 1
        return due[0] if due == [call] else None

    def _look_up(self, call: Call) -> Call | None:
        so_far = [writes for writes in self._reads[call] if writes <= self._writes_received]
        if not so_far:
            return None
        recordings = self._reads[call][max(so_far)]
        # Before the first write a look-up is evidence, which the gate reads again and which must hold
        # still. Later ones are asked once each, and get their results in turn.
        return recordings.pop(0) if max(so_far) > 0 and len(recordings) > 1 else recordings[0]
