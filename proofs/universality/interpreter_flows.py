"""What the interpreter's flows leak, and what its steep heads make of that. F is the error that I_n has gathered."""

from attnproof import Proof, Term, column_norm, exp, eye, log, max_norm, ones, softmax, term, vstack
from attnproof.constructions import Rows, copy_head
from attnproof.constructions.interpreter import bounds

proof = Proof("The interpreter's flows")
m, n = proof.sizes("m n")
B, B_o, B_v, alpha, beta, drift, gap = proof.positive("B B_o B_v alpha beta delta g")
proof.assume(n >= 2)
Z, F = proof.matrix("Z", m, n, bound=B), proof.matrix("F", n, n, bound=drift)
identity = eye(n) + F

POINT: dict[Term, int | str] = {n: 4, alpha: "1e-30", B: 2}
least = proof.constant("interpreter/flow-temperature", bounds.flow_temperature(n, alpha), at=POINT)
error = proof.constant("interpreter/flow-error", bounds.flow_error(alpha, B), at=POINT)
copy = copy_head(Rows(Z=m, I=n), Rows(Z=m), "Z", beta)
sharp = [alpha <= 0.01, bounds.flow_is_sharp(n, alpha, drift), beta >= least, beta <= least + 1]

proof.claim(
    "interpreter/flow/first-layer",
    max_norm(copy(vstack(Z, eye(n))) - Z) <= error,
    says="While I_n is exact, the copy head is within the flow error.",
    given=[alpha < 1, beta >= least],
)
M = proof.matrix("M", n, n, bound=B)
scores = proof.claim(
    "interpreter/flow/scores",
    (max_norm(identity.T @ identity - eye(n)) <= 3 * drift)
    & (max_norm(identity.T @ M @ identity - M) <= 3 * n * drift * B),
    says="How far an error in I_n moves the scores of the copy head and of the identity head.",
    given=[n * drift <= 1],
)
copy_leak = proof.claim(
    "interpreter/flow/copy-leak",
    2 * B * (n - 1) * exp(-beta * (1 - 6 * drift)) <= error,
    says="With the moved scores, the weight off the diagonal times the width of the block is within the flow error.",
    given=sharp,
)
identity_leak = proof.claim(
    "interpreter/flow/identity-leak",
    (1 + drift) * (5 * alpha + 2 * (1 + 5 * alpha) * (n - 1) * exp(1 - log(n / alpha)))
    <= bounds.flow_error(alpha, term(0)),
    says="So is the identity head's, with the distance of its values' weights from I_n, which is 5 alpha as rounded.",
    given=sharp,
)
copy_error = max_norm(copy(vstack(Z, identity)) - Z)
copy_lead = proof.claim(
    "interpreter/flow/copy-lead",
    copy_error <= 2 * B * (n - 1) * exp(-beta * (1 - 6 * drift)),
    says="The diagonal score leads by at least beta (1 - 6 delta), which bounds the weight of the other keys.",
    given=[n * drift <= 1],
)
copied = proof.claim(
    "interpreter/flow/copy",
    copy_error <= error,
    says="In a later layer too, the copy head is within the flow error.",
    given=sharp,
    uses=[copy_lead, copy_leak],
)
proof.sweep(
    "interpreter/flow/copy/at-50-digits",
    copied,
    at={m: [2], n: [2, 4], B: [3], alpha: ["1e-30"], drift: ["1e-4"], beta: ["71.6"]},
)
proof.argue(
    "interpreter/flow/identity",
    "With its weights rounded to float64, the identity head adds at most the flow error to the error of I_n.",
    "Rounding moves an entry no further than its distance from 0 or 1, so the values' weights are within 5 alpha of "
    "I_n in each row. The diagonal score leads by at least ln(n/alpha) - 1, and the leak is as for the copy head.",
    uses=[scores, identity_leak],
)

# A head of a unit, on the top half R of Enc(w). Of its input x only the row of ones drifts, by the sums of F.
R, E_R = proof.matrix("R", m, n, bound=n * B), proof.matrix("E_R", m, n, bound=drift)
x, E_x = proof.matrix("x", m, n, bound=B), proof.matrix("E_x", m, n)
offsets, values = proof.matrix("o", 1, n, bound=B_o), proof.matrix("v", 1, n, bound=B_v)
small = [n * drift <= 1, column_norm(E_x) <= n * drift]


def unit_scores(ramp: Term, inputs: Term, identity: Term) -> Term:
    return vstack(ramp, offsets @ identity).T @ vstack(inputs, ones(1, n) @ identity)


clean, drifted = unit_scores(R, x, eye(n)), unit_scores(R + E_R, x + E_x, identity)
shift = drift * (m * (B + 1) + n**2 * B + 3 * n * B_o)
drifted_scores = proof.claim(
    "interpreter/drift/scores",
    max_norm(drifted - clean) <= shift,
    says="How far errors in Enc(w) and I_n move a unit's scores.",
    given=small,
)
S, S_1 = proof.matrix("S", n, n), proof.matrix("S_1", n, n)
drifted_output = proof.claim(
    "interpreter/drift/softmax",
    max_norm(values @ identity @ softmax(S_1, beta) - values @ softmax(S, beta)) <= B_v * (n * drift + beta * gap),
    says="The head's temperature multiplies that.",
    given=[max_norm(S_1 - S) <= gap],
)
harm = bounds.drift_error(n, m, B, B_o, B_v, beta, drift)
proof.constant("interpreter/drift-error", harm, at={n: 4, m: 3, B: 1, B_o: 6, B_v: 2, beta: 10**7, drift: "1e-30"})
proof.claim(
    "interpreter/drift",
    max_norm(values @ identity @ softmax(drifted, beta) - values @ softmax(clean, beta)) <= harm,
    says="What one head of a unit makes of the errors that the flows have left in Enc(w) and I_n.",
    given=small,
    uses=[drifted_scores, drifted_output.at({S: clean, S_1: drifted, gap: shift})],
)
