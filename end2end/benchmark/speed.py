"""The five-step plan, measured as the peers are, and under the names that their results have."""

from statistics import median

from .rig import rigged

Figures = dict[str, float]


def measure(binary: str, runs: int, postgres_url: str | None = None, servers: int = 1) -> Figures:
    """The median of the runs, each on a fresh database."""
    results = [_run(binary, postgres_url, servers) for _ in range(runs)]
    return {name: median(result[name] for result in results) for name in results[0]}


def _run(binary: str, postgres_url: str | None, servers: int) -> Figures:
    with rigged(binary, postgres_url) as rig:
        empty = rig.stored_bytes()
        for _ in range(servers):
            rig.start()
        rig.run("throughput", clients=1, seconds=60, plans=servers)
        figures = {
            "plans_per_s_c1": rig.run("throughput", clients=1, seconds=5),
            "approval_p50_ms": median(rig.run("latency", samples=200)),
            "plans_per_s_c32": rig.run("throughput", clients=32, seconds=8),
            "loaded_mib": rig.resident_mib(),
        }
        rig.close()
        figures["bytes_per_plan"] = (rig.stored_bytes() - empty) / rig.count_plans()
        return figures | {"start_ready_s": rig.start()}
