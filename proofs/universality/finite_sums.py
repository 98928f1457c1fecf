"""Two facts about sums, which the paper's two recipes use."""

from attnproof import Eq, Ne, Proof, Sum, for_all, where

proof = Proof("Sums with one special term")
N = proof.sizes("N")
i, j = proof.integers("i j")
y, w = proof.reals("y w")
f, u = proof.function("f"), proof.function("u")

one_term = proof.claim(
    "finite-sums/one-term",
    Eq(Sum(where(Eq(i, j), y, w), (i, 1, N)), N * w + where(j <= N, y - w, 0)),
    given=[j >= 1],
    says="A sum in which one term differs from the rest, by induction.",
)
one_gate = [j >= 1, j <= N, Eq(u(j), 1), for_all(i, Eq(u(i), 0), given=[i >= 1, i <= N, Ne(i, j)])]
terms = proof.claim(
    "finite-sums/one-gate/terms",
    Eq(Sum(f(i) * u(i) - where(Eq(i, j), f(j), 0), (i, 1, N)), 0),
    given=one_gate,
    says="If one gate u(j) is 1 and the others are 0, each term of a gated sum is known.",
)
proof.claim(
    "finite-sums/one-gate",
    Eq(Sum(f(i) * u(i), (i, 1, N)), f(j)),
    given=one_gate,
    says="So the gated sum is the value behind that gate.",
    uses=[terms, one_term.at({y: f(j), w: 0})],
)
