"""Takes samples in turns, so that a noisy moment costs every contender alike."""

from collections.abc import Callable, Sequence
from statistics import median, quantiles
from typing import TypeVar

Contender = TypeVar("Contender")
Sample = TypeVar("Sample")


def interleave(
    contenders: Sequence[Contender],
    sample: Callable[[Contender], Sample],
    *,
    rounds: int,
    per_round: int = 1,
) -> dict[Contender, list[Sample]]:
    samples: dict[Contender, list[Sample]] = {contender: [] for contender in contenders}
    for number in range(rounds):
        first = number % len(contenders)  # each gets its turn to go first
        for contender in [*contenders[first:], *contenders[:first]]:
            samples[contender] += [sample(contender) for _ in range(per_round)]
    return samples


def medians(samples: dict[Contender, list[float]]) -> dict[Contender, float]:
    return {contender: median(values) for contender, values in samples.items()}


def percentile(values: Sequence[float], rank: int) -> float:
    return quantiles(values, n=100, method="inclusive")[rank - 1]
