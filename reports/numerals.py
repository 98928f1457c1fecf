"""Decimal numbers as text. Nothing here rounds."""

from decimal import Decimal


def plain(value: Decimal) -> str:
    """Positional notation, unless that needs many zeros.

    >>> plain(Decimal("1.2E+3")), plain(Decimal("0.0000125"))
    ('1200', '1.25e-5')
    """
    return (
        f"{value:f}" if -4 < value.adjusted() < max(7, len(value.as_tuple().digits)) else f"{value:e}".replace("+", "")
    )


def typeset(value: Decimal) -> str:
    """The same for LaTeX's math mode."""
    digits, _, exponent = plain(value).partition("e")
    if not exponent:
        return digits
    return (digits[:-1] if digits in ("1", "-1") else digits + r" \times ") + f"10^{{{exponent}}}"
