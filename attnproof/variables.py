"""The half of a `Proof` that declares variables, and turns what a script writes into a statement about them."""

from __future__ import annotations

from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass
from typing import Any

from attnproof.symbolic.errors import InputError
from attnproof.symbolic.matrices import matrix, max_norm, shape
from attnproof.symbolic.outcome import Statement
from attnproof.symbolic.reader import read_expression, read_statement
from attnproof.symbolic.terms import Like, Term, integer, real, substitute, term, variables


@dataclass(frozen=True)
class Function:
    """An arbitrary function: of scalars to a scalar or, if it has a shape, of scalars and matrices to a matrix."""

    name: str
    shape: tuple[Term, Term] | None = None

    def __call__(self, first: Like, *others: Like) -> Term:
        arguments = tuple(map(term, (first, *others)))
        return matrix(self.name, *self.shape, *arguments) if self.shape else Term("apply", arguments, self.name)


class Variables:
    def __init__(self) -> None:
        self._declared: dict[str, Term | Function] = {}
        # In the order given. One that belongs to a variable applies only to claims that have that variable.
        self._assumed: list[tuple[Term | None, Term]] = []
        self._names: dict[Term, Term] = {}

    def sizes(self, names: str) -> Any:
        """Integers from 1 up. Like the three that follow, it gives one variable or a tuple of several."""
        return self._scalars(names, integer, lambda n: [n >= 1])

    def integers(self, names: str) -> Any:
        return self._scalars(names, integer, lambda _: [])

    def positive(self, names: str) -> Any:
        return self._scalars(names, real, lambda x: [x > 0])

    def reals(self, names: str) -> Any:
        return self._scalars(names, real, lambda _: [])

    def matrix(self, name: str, rows: Like, columns: Like, bound: Like | None = None) -> Term:
        """An arbitrary matrix. With `bound`, no entry is larger than that in size."""
        variable = matrix(name, self._term(rows), self._term(columns))
        self._declare(name, variable, [] if bound is None else [max_norm(variable) <= self._term(bound)])
        return variable

    def function(self, name: str) -> Function:
        """An arbitrary real function or sequence. Applied to a matrix, it acts entry by entry."""
        self._declare(name, function := Function(name), [])
        return function

    def family(self, name: str, rows: Like, columns: Like) -> Function:
        """An arbitrary function whose values are matrices: a family `W(h)`, or a map `F(X)`."""
        self._declare(name, function := Function(name, (self._term(rows), self._term(columns))), [])
        return function

    def assume(self, *relations: Term | str) -> None:
        """Assumptions for every later claim."""
        self._assumed += [(None, self._relation(relation)) for relation in relations]

    def let(self, name: str, value: Like) -> Term:
        """Returns `value`, and shows it as `name` in later claims. It changes nothing that is checked."""
        meaning = self._term(value)
        if meaning.kind == "proposition" or name in self._declared:
            raise InputError(f"`let` takes a new name and a scalar or a matrix, unlike {name!r}")
        self._names.setdefault(meaning, matrix(name, *shape(meaning)) if meaning.kind == "matrix" else real(name))
        return meaning

    def _scalars(self, names: str, make: Callable[[str], Term], domain: Callable[[Term], list[Term]]) -> Any:
        made = [make(name) for name in str(names).replace(",", " ").split()]
        if not made:
            raise InputError('name the variables, as in "n d"')
        for variable in made:
            self._declare(variable.value, variable, domain(variable))
        return made[0] if len(made) == 1 else tuple(made)

    def _declare(self, name: str, meaning: Term | Function, domain: Sequence[Term]) -> None:
        # Brackets are kept for the entries of matrices, and spaces for indices that no script can see.
        if not isinstance(name, str) or not name or any(c.isspace() or c in "[]" for c in name):
            raise InputError(f"{name!r} cannot be a name")
        if name in self._declared:
            earlier = [condition for owner, condition in self._assumed if owner == meaning]
            if self._declared[name] != meaning or earlier != list(domain):
                raise InputError(f"{name!r} is already declared differently")
        elif isinstance(meaning, Term):
            self._assumed += [(meaning, condition) for condition in domain]
        self._declared[name] = meaning

    def _term(self, value: Any) -> Term:
        if isinstance(value, str):
            return read_expression(value, self._scalar_variables())
        if not type(value).__module__.startswith("sympy."):
            return self._known(term(value))
        for symbol in sorted(value.free_symbols, key=str):
            if symbol.name not in self._declared:
                self._adopt(symbol)
        return self._known(term(value))

    def _adopt(self, symbol: Any) -> None:
        """Declare a SymPy symbol with what SymPy assumes of it."""
        x = term(symbol)
        signs = {} if x.kind == "matrix" else {"positive": x > 0, "negative": x < 0, "nonnegative": x >= 0}
        signs |= {} if x.kind == "matrix" else {"nonpositive": x <= 0, "nonzero": Term("!=", (x, term(0)))}
        self._declare(symbol.name, x, [c for sign, c in signs.items() if getattr(symbol, f"is_{sign}")][:1])

    def _known(self, node: Term) -> Term:
        """The term in declared variables. A symbol from SymPy meets the variable of its name."""
        same = {}
        for variable in variables(node):
            declared = self._declared.get(variable.value)
            if not isinstance(declared, Term) or declared.kind != variable.kind:
                raise InputError(f"`{variable}` is not declared in this proof")
            if declared != variable and variable.kind == "scalar":
                same[variable] = declared
        return substitute(node, same)

    def _scalar_variables(self) -> dict[str, Term]:
        return {name: v for name, v in self._declared.items() if isinstance(v, Term) and v.kind == "scalar"}

    def _relation(self, value: Any) -> Term:
        node = read_statement(value, self._scalar_variables()) if isinstance(value, str) else self._term(value)
        if node.kind != "proposition":
            raise InputError(f"`{node}` is not a relation")
        return node

    def _relations(self, values: Iterable[Any] | str) -> list[Term]:
        single = isinstance(values, str) or not isinstance(values, Iterable)
        return [self._relation(value) for value in ([values] if single else values)]

    def _statement(self, goal: Term, given: Sequence[Term], *also: Term) -> Statement:
        """The goal under all that is assumed, and what was declared of the variables involved."""
        involved = set(variables(goal, *given, *also, *(c for owner, c in self._assumed if owner is None)))
        kept = []
        for owner, condition in reversed(self._assumed):  # A declaration mentions only earlier variables.
            if owner is None or owner in involved:
                involved.update(variables(condition))
                kept.append(condition)
        return Statement(tuple(dict.fromkeys((*reversed(kept), *given))), goal)
