"""Theorems 6 to 8, run on one target."""

from fractions import Fraction
from functools import partial

from attnproof import Proof, Term, term
from attnproof.constructions.vocabulary import compile_context, error_floor

proof = Proof("The sine, with and without a positional encoding")
SINE = "sin(pi*x)", (-1, 1)
TOKENS = [(1, 0.5), (-1, 0.25), (2, -1), (0.5, 1)]
FLOORS = {"relu": "0.193", "tanh": "0.509"}


def floors() -> dict[str, Term]:
    found = {name: error_floor(*SINE, TOKENS, activation=name).bound for name in FLOORS}
    return {name: term(Fraction(found[name])) >= least for name, least in FLOORS.items()}


proof.compute(
    "theorem-6/element-wise/sine",
    floors,
    "sin(pi x) on [-1, 1] and the tokens (1, 1/2), (-1, 1/4), (2, -1), (1/2, 1), at every length, in balls",
    says="Four tokens leave an error of at least 0.193 under ReLU, and 0.509 under tanh.",
    uses=["theorem-6/element-wise"],
)


def errors(activation: str) -> dict[str, Term]:
    contexts = {
        eps: compile_context(*SINE, eps, activation=activation, search=False) for eps in ("0.1", "0.01", "0.001")
    }
    return {f"epsilon = {eps}": term(Fraction(context.bound)) < eps for eps, context in contexts.items()}


for theorem, activation in (("theorem-7", "tanh"), ("theorem-8/relu", "relu"), ("theorem-8/exp", "exp")):
    proof.compute(
        f"{theorem}/sine",
        partial(errors, activation),
        "sin(pi x) on all of [-1, 1], for epsilon = 0.1, 0.01 and 0.001, in balls",
        says=f"The construction, carried out for {activation}, is within epsilon.",
    )


def curves() -> dict[str, tuple[list[float], list[float]]]:
    falling = {}
    for name in FLOORS:
        tolerances = ("0.6", "0.1", "1e-2", "1e-3", "1e-4", "1e-5")
        contexts = [compile_context(*SINE, eps, activation=name, encoding="plane", tokens=TOKENS) for eps in tolerances]
        points = sorted({(float(context.length), context.bound) for context in contexts})
        falling[f"{name}, with encoding: at most"] = [n for n, _ in points], [error for _, error in points]
    longest = max(lengths[-1] for lengths, _ in falling.values())
    flat = {name: error_floor(*SINE, TOKENS, activation=name).bound for name in FLOORS}
    return falling | {f"{name}, without: at least": ([1, longest], [floor, floor]) for name, floor in flat.items()}


proof.plot(
    "Certified errors against sin(πx) on [-1, 1], for one vocabulary of four tokens. Without a positional encoding no "
    "context gets below the floor (Theorem 6). With a dense one the error falls as the context grows (Theorem 7).",
    curves,
    x="context length",
    y="largest error",
    log="xy",
    styles={
        **{f"{name}, with encoding: at most": "line+points" for name in FLOORS},
        **{f"{name}, without: at least": "dashed" for name in FLOORS},
    },
)
