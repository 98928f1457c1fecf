"""Veličković et al. 2024, "Softmax is not enough"."""

from attnproof import Proof, Sum, exp, for_all

proof = Proof("Attention disperses as the context grows")
n, i = proof.sizes("n i")
j, z = proof.integers("j"), proof.function("z")
low, score = proof.reals("m s")
delta, theta, S = proof.positive("delta theta S")

share = exp(score / theta) / S  # Of one score, in any total.
most, least = exp(delta / theta) / n, exp(-delta / theta) / n
small = proof.claim("dispersion/small", share <= most, given=[score <= low + delta, n * exp(low / theta) <= S])
large = proof.claim("dispersion/large", share >= least, given=[score >= low, n * exp((low + delta) / theta) >= S])

proof.assume(for_all(j, (low <= z(j)) & (z(j) <= low + delta), given=[j >= 1, j <= n]), i <= n)
total = Sum(exp(z(j) / theta), (j, 1, n))
weight, here = exp(z(i) / theta) / total, {score: z(i), S: total}

says = "If n logits lie in an interval of length δ, at temperature θ every weight is at {}."
proof.claim("dispersion/above", weight <= most, uses=[small.at(here)], says=says.format("most e^(δ/θ)/n"))
proof.claim("dispersion/below", weight >= least, uses=[large.at(here)], says=says.format("least e^(-δ/θ)/n"))
proof.claim("dispersion/uniform", weight <= 1 / n, says=says.format("most 1/n"), expect="refuted")
