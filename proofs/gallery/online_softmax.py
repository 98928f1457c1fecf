"""Dao et al. 2022, "FlashAttention": attention computed one block of keys at a time."""

from attnproof import Proof, exp, hstack, log, ones, softmax, vstack

proof = Proof("Online softmax is exact")
n, k, d = proof.sizes("n k d")
old, new = proof.reals("m_old m_new")  # Running maxima in practice, but any offsets will do.
s, U = proof.matrix("s", n, 1), proof.matrix("U", d, n)  # The scores and values so far.
t, V = proof.matrix("t", k, 1), proof.matrix("V", d, k)  # The next block.

seen, added = exp(s - old * ones(n, 1)), exp(t - new * ones(k, 1))
total = proof.let("l", (exp(old - new) * ones(1, n) @ seen + ones(1, k) @ added)[0, 0])
exact = hstack(U, V) @ softmax(vstack(s, t))

says = "Rescaling the running output by e^({}) gives exact attention."
proof.equal("online", (exp(old - new) * U @ seen + V @ added) / total, exact, says=says.format("m_old - m_new"))
proof.equal(
    "online/inverse-factor",
    (exp(new - old) * U @ seen + V @ added) / total,
    exact,
    says=says.format("m_new - m_old"),
    trying={n: 1, k: 1, d: 1, s: [[0]], t: [[log(2)]], U: [[1]], V: [[0]], old: 0, new: log(2)},
    expect="refuted",
)
