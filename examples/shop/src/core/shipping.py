"""What it costs to send an order."""


def shipping(subtotal_cents: int, flat_rate_cents: int, free_from_cents: int) -> int:
    return 0 if subtotal_cents >= free_from_cents else flat_rate_cents
