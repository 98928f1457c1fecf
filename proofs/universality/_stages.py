"""Modules in a row, each known only by its error on the ideal input and by its Lipschitz constant on a ball."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass

from attnproof import Proof, Term, for_all, max_norm, shape

Module = Callable[[Term], Term]


def lipschitz(proof: Proof, module: Module, like: Term, constant: Term, radius: Term) -> Term:
    """The module has this constant on inputs that are shaped `like` and have entries up to `radius`."""
    rows, columns = shape(like)
    G, G_2 = (proof.matrix(f"{name}_{module(like).value}", rows, columns) for name in "GH")
    steady = max_norm(module(G) - module(G_2)) <= constant * max_norm(G - G_2)
    return for_all([G, G_2], steady, given=[max_norm(G) <= radius, max_norm(G_2) <= radius])


@dataclass
class Stages:
    """`ideal[0]` is the prompt, and `ideal[k]` is what the first k modules should make of it."""

    proof: Proof
    ideal: Sequence[Term]
    radius: Term

    def __post_init__(self) -> None:
        self.modules = [self.proof.family(f"F{k}", *shape(part)) for k, part in enumerate(self.ideal[1:], 1)]
        self.actual = [self.ideal[0]]
        for module in self.modules:
            self.actual.append(module(self.actual[-1]))

    def error(self, count: int) -> Term:
        return max_norm(self.actual[count] - self.ideal[count])

    def accurate(self, *tolerances: Term) -> list[Term]:
        """What the lemmas give: each module is within its tolerance on the ideal input, and all inputs are bounded."""
        pairs = zip(self.modules, self.ideal, self.ideal[1:], tolerances, strict=False)
        inputs = (*self.actual[1 : len(tolerances)], *self.ideal[1 : len(tolerances)])
        errors = [max_norm(module(before) - after) <= tolerance for module, before, after, tolerance in pairs]
        return [*errors, *(max_norm(part) <= self.radius for part in inputs)]

    def steady(self, *constants: Term) -> list[Term]:
        """The Lipschitz constants of the second module and those after it."""
        pairs = zip(self.modules[1:], self.ideal[1:], constants, strict=False)
        return [lipschitz(self.proof, module, like, constant, self.radius) for module, like, constant in pairs]
