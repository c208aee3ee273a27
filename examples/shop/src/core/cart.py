"""What is in an order."""

from dataclasses import dataclass


@dataclass(frozen=True)
class Line:
    sku: str
    quantity: int
    unit_cents: int


def subtotal(lines: list[Line]) -> int:
    return sum(line.quantity * line.unit_cents for line in lines)
