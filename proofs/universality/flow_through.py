"""Lemma 3.3, step 3: how far a block moves when attention copies it through softmax(I), once and twice."""

from attnproof import Eq, Proof, Term, exp, eye, hstack, log, max_norm, ones, softmax, where

proof = Proof("Copying a block through softmax")
n, d_Z = proof.sizes("n d_Z")
beta, beta_2, beta_4 = proof.reals("beta beta_2 beta_4")
B, eps = proof.positive("B_Z epsilon_hat")
Z = proof.matrix("Z", d_Z, n, bound=B)


def leak(beta: Term) -> Term:
    """The weight that a token gives to all the others."""
    return (n - 1) / (exp(beta) + n - 1)


E = proof.let("E", softmax(eye(n), beta) - eye(n))
E_1 = proof.let("E_1", softmax(eye(n), beta_2) - eye(n))
E_2 = proof.let("E_2", softmax(eye(n), beta_4) - eye(n))
twice = softmax(eye(n), beta_2) @ softmax(eye(n), beta_4) - eye(n)

expansion = proof.claim(
    "lemma-3.3/product-expansion",
    Eq(twice, E_1 @ E_2 + E_1 + E_2)
    & (max_norm(Z @ twice) <= max_norm(Z @ E_1 @ E_2) + max_norm(Z @ E_1) + max_norm(Z @ E_2)),
    says="The error of copying twice splits into a cross term and the errors of the two copies.",
    equations=[51, 52],
    uses=["definition-2.1"],
)
deviation = proof.claim(
    "lemma-3.3/softmax-deviation",
    (max_norm(E) <= leak(beta)) & Eq(abs(E[0, 0]), leak(beta)),
    says="No entry of softmax(I) - I is larger than (n - 1)/(exp(beta) + n - 1), which is its size on the diagonal.",
    equations=[54],
    uses=["definition-2.1"],
)
one_copy = proof.claim(
    "lemma-3.3/one-copy-error",
    (max_norm(Z @ E) <= n * B * max_norm(E)) & (max_norm(Z @ E) <= n * B * leak(beta)),
    says="One copy moves a bounded block by at most n B_Z times that deviation, at any temperature.",
    equations=[53, 55, 56],
    uses=[deviation],
)
cross = proof.claim(
    "lemma-3.3/cross-term",
    (max_norm(Z @ E_1 @ E_2) <= n * B * max_norm(E_1 @ E_2))
    & (max_norm(E_1 @ E_2) <= n * leak(beta_2) * leak(beta_4))
    & (max_norm(Z @ E_1 @ E_2) <= B * n * leak(beta_2) * n * leak(beta_4)),
    says="The cross term is of second order in the two deviations.",
    equations=[57, 58, 59],
    uses=[deviation.at({beta: beta_2}), deviation.at({beta: beta_4})],
)
two_copies = proof.claim(
    "lemma-3.3/two-copy-error",
    max_norm(Z @ twice) <= B * n * leak(beta_2) * n * leak(beta_4) + n * B * leak(beta_2) + n * B * leak(beta_4),
    says="Copying twice costs at most the sum of the three terms.",
    equations=[60],
    uses=[expansion, one_copy.at({beta: beta_2}), one_copy.at({beta: beta_4}), cross],
)

# The choice of temperature.
threshold = proof.constant("beta-flow", log((n - 1) * (B * n / eps - 1)), at={n: 8, B: 1, eps: "1/100"})
choice = proof.claim(
    "lemma-3.3/beta-choice",
    n * B * leak(beta) <= eps,
    given=[n >= 2, eps < n * B, beta >= threshold],
    says="Where the threshold (61) has a value, any temperature from it up brings (55) down to the tolerance.",
    equations=[61],
    uses=[one_copy],
)
proof.claim(
    "lemma-3.3/beta-domain",
    n * B * leak(threshold) <= eps,
    says="For every positive tolerance, the threshold (61) is a temperature that meets it.",
    equations=[61],
    expect="undefined",
    severity="side-condition",
    repair="Use (61) when n >= 2 and the tolerance is below (n - 1) B_Z. In every other case any beta >= 0 will do, "
    "so the small tolerances that the proofs need are not affected.",
    trying={n: 3, B: 1, eps: 4},
)
any_tolerance = proof.claim(
    "lemma-3.3/beta-domain/repaired",
    n * B * leak(beta) <= eps,
    given=[beta >= where((n >= 2) & (eps < (n - 1) * B), threshold, 0)],
    says="With (61) replaced by 0 at large tolerances and at n = 1, the choice works for every tolerance and length.",
    equations=[61],
)
flow = proof.claim(
    "lemma-3.3/flow-bound",
    max_norm(Z @ twice) <= 2 * eps + eps**2 / B,
    given=[n >= 2, eps < (n - 1) * B, beta_2 >= threshold, beta_4 >= threshold],
    says="With both temperatures as in (61), a bounded block is copied twice within 2 eps + eps^2/B. "
    "The paper applies this to Z and to X.",
    equations=[62, 63],
    uses=[two_copies, *(lemma.at({beta: b}) for lemma in (choice, any_tolerance) for b in (beta_2, beta_4))],
    steps=[leak(beta_2) >= 0, leak(beta_4) >= 0, B * n * leak(beta_2) * n * leak(beta_4) <= eps**2 / B],
)

# At the threshold the bound is an equality, so a plain floating-point comparison would fail half of the time.
proof.sweep(
    "lemma-3.3/beta-choice/mpmath",
    n * B * leak(threshold) <= eps,
    at={n: [2, 3, 10, 1000, 10**6], B: ["1/3", 1, 1000], eps: ["1e-1", "1e-3", "1e-10", "1e-30", "1e-100"]},
    digits=50,
    says="(55) at the threshold (61).",
)

# The sharp forms: (55) is loose by exactly n/2.
sharp = proof.constant("flow-sharp", 2 * B * leak(beta), at={n: 8, B: 1, beta: 5})
sharp_bound = proof.claim(
    "lemma-3.3/one-copy-error/sharp",
    max_norm(Z @ E) <= sharp,
    says="The factor n in (55) can be 2, since a column of softmax(I) - I has only that much mass.",
)
worst = B * hstack(ones(1, 1), -ones(1, n - 1))
proof.claim(
    "lemma-3.3/one-copy-error/attained",
    Eq(max_norm(worst), B) & Eq(max_norm(worst @ E), sharp),
    says="The row B_Z [1, -1, ..., -1] attains the sharp bound.",
)
sharp_threshold = proof.constant("beta-flow-sharp", log((n - 1) * (2 * B / eps - 1)), at={n: 8, B: 1, eps: "1/100"})
proof.claim(
    "lemma-3.3/beta-choice/sharp",
    (max_norm(Z @ E) <= eps) & (sharp_threshold <= threshold),
    given=[n >= 2, eps < 2 * B, beta >= sharp_threshold],
    says="So a lower temperature is enough: (61) with 2 in place of the second n.",
    uses=[sharp_bound],
)
