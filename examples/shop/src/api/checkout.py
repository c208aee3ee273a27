"""The answer to POST /checkout."""


def summary(subtotal_cents: int, shipping_cents: int) -> dict[str, int]:
    return {
        "subtotal": subtotal_cents,
        "shipping": shipping_cents,
        "total": subtotal_cents + shipping_cents,
    }
