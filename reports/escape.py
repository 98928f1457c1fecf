"""Keeps users' text as text in a terminal."""


def printable(text: str) -> str:
    """The text with its control characters spelt out, so that it cannot move the cursor or recolour the screen."""
    return "".join(c if c.isprintable() or c == "\n" else c.encode("unicode_escape").decode() for c in text)
