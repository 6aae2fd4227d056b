"""The machine's limits by themselves."""

from dataclasses import dataclass

from bench import limits
from bench.harness import Benchmark, Contender, Prepared, Role


@dataclass(frozen=True)
class Load:
    """Only arithmetic, or only traffic."""

    name: str
    flops: int = 0
    traffic: int = 0

    def make_inputs(self) -> "Load":
        """There are no tensors."""
        return self


def _machine(load: Load, threads: int) -> Prepared:
    (run,) = limits.runs_for(load, threads).values()
    return Prepared(run)


BENCHMARKS = [
    Benchmark(
        name="machine",
        title="The machine's limits",
        cases=[
            Load("multiply-adds", flops=limits.MOST_FLOPS),
            *(Load(f"copy of {size:g} MB", traffic=int(2e6 * size)) for size in (0.1, 4, 200)),
        ],
        contenders=[Contender("time", Role.OURS, "askew", _machine)],
        tolerance=0,
        time_share=0.3,
        limited=False,
    )
]
