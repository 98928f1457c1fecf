"""The text being read, its tokens, and errors that point into it."""

from dataclasses import dataclass

from attnproof.symbolic.errors import InputError

MAX_LENGTH = 20_000
MAX_NESTING = 100
MAX_SUBJECTS = 30  # Names before one relation, as in `a, b > 0`.
MAX_DIGITS = 10_000  # Of a number as written, and of the exponent in 1e-400.
MAX_MAGNITUDE = 100_000  # A power of constants stays between 10 to the minus and to the plus this.
_CONTEXT = 30


@dataclass
class Token:
    """`type` is a terminal of the grammar, and `start` an index into the original text."""

    type: str
    value: str
    start: int
    spaced: bool = False  # Whether a space comes before it.
    typeset: bool = False  # Whether it began as a LaTeX command or a Greek letter.
    cuts: tuple[int, ...] = ()  # Where a word might be two words, as in `nB`.


class Misread(Exception):
    """A fault at one place in the text."""

    def __init__(self, start: int, cause: str) -> None:
        super().__init__(start, cause)
        self.start, self.cause = start, cause

    def within(self, text: str) -> InputError:
        """The error for users, in one line, with a marker at the place."""
        before, after = text[: self.start], text[self.start :]
        before = "…" + before[-_CONTEXT:] if len(before) > _CONTEXT else before
        after = after[:_CONTEXT] + "…" if len(after) > _CONTEXT else after
        excerpt = " ".join(f"{before}▸{after}".split())
        return InputError(f"column {self.start + 1} of `{excerpt}`: {self.cause}")


def is_latex(text: str) -> bool:
    return "\\" in text or "$" in text


def ends_operand(token: Token) -> bool:
    return token.type in ("NUMBER", "WORD", "NAME", "CLOSE")


def starts_operand(token: Token) -> bool:
    return token.type in ("NUMBER", "WORD", "NAME", "OPEN", "FUNCTION", "FRACTION", "ROOT", "BIG")
