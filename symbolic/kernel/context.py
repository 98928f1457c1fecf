"""What the matrix rules may take as known, and what they have had to suppose."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from fractions import Fraction
from itertools import count
from typing import TypeVar

from attnproof.symbolic.functions import all_of, for_all, where
from attnproof.symbolic.kernel.coefficients import lowest_terms, plainly_nonnegative
from attnproof.symbolic.kernel.logic import conjuncts
from attnproof.symbolic.kernel.smt import follows
from attnproof.symbolic.kernel.steps import Rejected
from attnproof.symbolic.terms import ZERO, Term, integer, is_integer, subterms, variables

T = TypeVar("T")


class Context:
    def __init__(self, hypotheses: Sequence[Term]) -> None:
        self.hypotheses = tuple(conjuncts(*hypotheses))
        # Conditions relied on and not decided here. The rule that made this context must leave them as goals.
        self.needs: dict[Term, None] = {}
        self._on_sizes = tuple(h for h in self.hypotheses if _about_integers(h))
        self._least: dict[Term, Fraction] = {}
        self._decided: dict[Term, bool] = {}
        for h in self._on_sizes:
            if h.op == ">=" and h.args[1].op == "number":
                self._least[h.args[0]] = max(h.args[1].value, self._least.get(h.args[0], h.args[1].value))

    def tidy(self, scalar: Term) -> Term:
        value, needs = lowest_terms(scalar)
        self.need(*needs)
        return value

    def need(self, *conditions: Term) -> None:
        self.needs.update(dict.fromkeys(c for c in conditions if c not in self.hypotheses))

    def plainly(self, relation: Term) -> bool:
        """A quick, incomplete test of a relation between sizes."""
        if relation.op == "and":
            return all(map(self.plainly, relation.args))
        if relation.op not in ("<", "<=", ">=", "==") or relation.args[0].kind != "scalar":
            return False
        low, high = relation.args[::-1] if relation.op == ">=" else relation.args
        if relation.op == "==":
            return lowest_terms(high - low) == (ZERO, ())
        return plainly_nonnegative(high - low - (1 if relation.op == "<" else 0), self._least)

    def shows(self, relation: Term) -> bool:
        """Whether a relation between sizes follows from the hypotheses. False means only that it was not shown."""
        if relation not in self._decided:
            known = relation in self.hypotheses or self.plainly(relation)
            self._decided[relation] = known or follows(self._on_sizes, relation)
        return self._decided[relation]

    def ordered(self, a: Term, b: Term) -> tuple[Term, Term]:
        for test in (self.plainly, self.shows):
            for low, high in ((a, b), (b, a)):
                if test(low <= high):
                    return low, high
        raise Rejected(f"cannot tell which of the sizes {a} and {b} is the larger")

    def choose(self, condition: Term, then: Callable[[], Term], otherwise: Term) -> Term:
        """`where(condition, then, otherwise)`, settled here if it can be."""
        if self.shows(condition):
            return then()
        return otherwise if self.shows(~condition) else where(condition, then(), otherwise)

    def index(self, *avoid: Term) -> Term:
        """An integer variable about which nothing is known. Equal situations get equal names."""
        taken = {v.value for v in variables(*self.hypotheses, *avoid)}
        return integer(next(name for k in count(1) if (name := "k" + "'" * k) not in taken))

    def within(self, bound: Sequence[Term], guards: Sequence[Term], work: Callable[[Context], T]) -> T:
        """Run `work` knowing `guards` too, which may mention the new variables `bound`."""
        inner = Context((*self.hypotheses, *guards))
        result = work(inner)
        if inner.needs:
            self.need(for_all(bound, all_of(*inner.needs), given=guards))
        return result


def _about_integers(hypothesis: Term) -> bool:
    parts = list(subterms(hypothesis))
    plain = all(part.kind != "matrix" and part.op not in ("real", "forall") for part in parts)
    return plain and any(map(is_integer, parts))
