"""The interpreter's class bound and program bound: how the errors of its units reach the output.

The formulas come from `bounds`, which the planner evaluates. A matrix U stands for whatever error a layer's units make.
"""

from typing import Any

from attnproof import Proof, Term, max_norm, ones, relu, softmax, term
from attnproof.constructions.interpreter import bounds, transformer

proof = Proof("The interpreter's bounds")
m, p, n, d, r, d_h, H_1, H_2 = proof.sizes("m p n d r d_h H_1 H_2")
B, B_X, B_W, eta, phi, omega, eps_0, eps = proof.positive("B B_X B_W eta phi omega epsilon_0 epsilon_hat")
e = proof.reals("e")
BIAS, NO_BIAS = term(1), term(0)

W, b = proof.matrix("W", p, m, bound=B_W), proof.matrix("b", p, 1, bound=B_W)
X, Y, U = proof.matrix("X", m, n, bound=B), proof.matrix("Y", m, n), proof.matrix("U", p, n, bound=eta)
near = [max_norm(Y - X) <= e]


def affine(W: Term, b: Term, tokens: Term) -> Term:
    return W @ tokens + b @ ones(1, n)


def within(target: Term, emulated: Term, size: Term, error: Term) -> Term:
    return (max_norm(target) <= size) & (max_norm(emulated - target) <= error)


reach, moved = bounds.affine_range(m, B_W, B, BIAS), bounds.affine_error(m, B_W, e)
proof.claim(
    "interpreter/widened-range",
    max_norm(affine(W, b, Y)) <= reach + moved,
    says="A unit whose input carries an error meets no s beyond the target's range, widened by what W makes of it.",
    given=near,
    steps=[max_norm(affine(W, b, X)) <= reach, max_norm(W @ (Y - X)) <= moved],
)
linear_step = proof.claim(
    "interpreter/linear-step",
    within(affine(W, b, X), affine(W, b, Y) + U, reach, moved + eta),
    says="The range and the error after a layer of linear units.",
    given=near,
)
shrinks = proof.claim("interpreter/relu-shrinks", max_norm(relu(X)) <= B, says="ReLU enlarges no entry.")
relu_step = proof.claim(
    "interpreter/relu-step",
    within(relu(affine(W, b, X)), relu(affine(W, b, Y)) + U, reach, moved + eta),
    says="A layer of ReLU units has the same range and error.",
    given=near,
    uses=[shrinks.at({m: p, X: affine(W, b, X), B: reach})],
)
projection = proof.claim(
    "interpreter/projection-step",
    within(W @ X, W @ Y + U, bounds.affine_range(m, B_W, B, NO_BIAS), moved + eta),
    says="The range and the error of K, Q and V, which have no bias.",
    given=near,
)

K, Q, V = (proof.matrix(name, rows, n, bound=B) for name, rows in (("K", d_h), ("Q", d_h), ("V", d)))
E_K, E_Q = proof.matrix("E_K", d_h, n, bound=e), proof.matrix("E_Q", d_h, n, bound=e)
V_1 = proof.matrix("V_1", d, n)
S, S_1 = proof.matrix("S", n, n), proof.matrix("S_1", n, n)
oscillation = d_h * bounds.score_oscillation(2 * B, e, B, e)
score_step = proof.claim(
    "interpreter/score-step",
    max_norm((K + E_K).T @ (Q + E_Q) - K.T @ Q) <= oscillation / 2,
    says="The error of a score, with the product of the errors of K and Q.",
)
apart = max_norm(V_1 @ softmax(S_1) - V @ softmax(S))
softmax_step = proof.claim(
    "interpreter/softmax-step",
    within(V @ softmax(S), V_1 @ softmax(S_1), B, bounds.attention_error(2 * B, e, omega)),
    says="A head's output moves by the error of V, and by its width times a quarter of the scores' oscillation.",
    given=[max_norm(V_1 - V) <= e, max_norm(S_1 - S) <= omega / 2],
    steps=[apart <= e + B * omega / 2, apart <= e + 2 * B],
)
X_1, F = proof.matrix("X_1", m, n), proof.matrix("F", m, n, bound=phi)
A, A_1 = proof.matrix("A", m, n), proof.matrix("A_1", m, n)
B_A, e_A = proof.reals("B_A e_A")
residual_step = proof.claim(
    "interpreter/residual-step",
    within(X + A, Y + F + A_1, B + B_A, e + phi + e_A),
    says="The residual adds its own error, and that of its flow.",
    given=[*near, within(A, A_1, B_A, e_A)],
)

# The whole stack. Each helper takes and returns a target, its emulation, a range and an error.
Stage = tuple[Term, Term, Term, Term]
etas = proof.positive("eta_1 eta_2 eta_3 eta_5 eta_6")
sizes = {"1": (r, d), "2": (d, r), "K": (d_h, d), "Q": (d_h, d), "V": (d, d), "3": (r, d), "4": (d, r)}
weights = {f"W{name}": proof.matrix(f"W_{name}", *size, bound=B_W) for name, size in sizes.items()}
weights |= {f"b{name}": proof.matrix(f"b_{name}", sizes[name][0], 1, bound=B_W) for name in "1234"}
chain: list[Any] = []


def units(name: str, stage: Stage, unit_error: Term) -> Stage:
    (target, emulated, size, error), (rows, columns) = stage, sizes[name]
    matrix, fault = weights[f"W{name}"], proof.matrix(f"U_{name}", rows, n, bound=unit_error)
    values = {p: rows, m: columns, W: matrix, X: target, Y: emulated, U: fault, B: size, e: error, eta: unit_error}
    if name in "KQV":
        chain.append(projection.at(values))
        outputs = [matrix @ target, matrix @ emulated]
    else:
        chain.append((relu_step if name in "13" else linear_step).at({**values, b: weights[f"b{name}"]}))
        outputs = [affine(matrix, weights[f"b{name}"], tokens) for tokens in (target, emulated)]
        outputs = [relu(output) if name in "13" else output for output in outputs]
    size = bounds.affine_range(columns, B_W, size, NO_BIAS if name in "KQV" else BIAS)
    return outputs[0], outputs[1] + fault, size, bounds.affine_error(columns, B_W, error) + unit_error


def attention(stage: Stage, unit_error: Term) -> Stage:
    keys, queries, (values, values_1, size, error) = (units(name, stage, unit_error) for name in "KQV")
    scores, scores_1 = keys[0].T @ queries[0], keys[1].T @ queries[1]
    swing = d_h * bounds.score_oscillation(2 * size, error, size, error)
    head, head_1 = values @ softmax(scores), values_1 @ softmax(scores_1)
    head_error = bounds.attention_error(2 * size, error, swing)
    flow = proof.matrix("F_X", d, n, bound=phi)
    errors = {E_K: keys[1] - keys[0], E_Q: queries[1] - queries[0]}
    chain.append(score_step.at({K: keys[0], Q: queries[0], **errors, B: size, e: error}))
    chain.append(softmax_step.at({V: values, V_1: values_1, S: scores, S_1: scores_1, B: size, e: error, omega: swing}))
    inputs = dict(zip((X, Y, B, e), stage, strict=True))
    chain.append(residual_step.at({**inputs, m: d, F: flow, A: head, A_1: head_1, B_A: size, e_A: head_error}))
    return stage[0] + head, stage[1] + flow + head_1, stage[2] + size, stage[3] + phi + head_error


def named(layer: int, stage: Stage) -> Stage:
    names = (f"T_{layer}", f"I_{layer}", f"R_{layer}", f"e_{layer}")
    target, emulated, size, error = (proof.let(name, part) for name, part in zip(names, stage, strict=True))
    return target, emulated, size, error


X_0 = proof.matrix("X_0", d, n, bound=B_X)
first = named(1, units("1", (X_0, X_0, B_X, term(0)), etas[0]))
second = named(2, units("2", first, etas[1]))
fourth = named(4, attention(second, etas[2]))
fifth = named(5, units("3", fourth, etas[3]))
_, output, _, class_bound = named(6, units("4", fifth, etas[4]))
proof.claim(
    "interpreter/class-bound",
    max_norm(output - transformer(X_0, weights)) <= class_bound,
    says="Six layers whose units err by at most their eta are within the class bound of every program of the class.",
    uses=chain,
)

k_1, k_2, u_1, u_2, q, z = proof.reals("k_1 k_2 u_1 u_2 q z")
width, e_K, e_Q = proof.positive("w e_K e_Q")
row_oscillation = proof.claim(
    "interpreter/row-oscillation",
    abs((k_1 + u_1) * (q + z) - k_1 * q - ((k_2 + u_2) * (q + z) - k_2 * q))
    <= bounds.score_oscillation(width, e_K, B, e_Q),
    says="For one program, the difference between two keys' score errors depends on the width of K, not on its size.",
    given=[abs(k_1 - k_2) <= width, abs(u_1) <= e_K, abs(u_2) <= e_K, abs(q) <= B, abs(z) <= e_Q],
    steps=[abs((u_1 - u_2) * (q + z)) <= 2 * e_K * (B + e_Q), abs((k_1 - k_2) * z) <= width * e_Q],
)
centre = proof.matrix("c", d, 1) @ ones(1, n)
centring = proof.equal(
    "interpreter/centring",
    (V + centre) @ softmax(S),
    V @ softmax(S) + centre,
    says="A constant in a row of V passes through a head, so only the row's width counts.",
)
proof.argue(
    "interpreter/program-bound",
    "The same steps hold row by row, with a ball for each row's range and the program's own weights for B_W.",
    "Each row of a step is a step with one output. For a head, centre each row of V, and each column of the scores' "
    "errors, which the softmax ignores; the errors are then within half their oscillation.",
    uses=[linear_step, relu_step, softmax_step, row_oscillation, centring],
)

at: dict[Term, int | str] = {d: 2, n: 4, r: 4, d_h: 2, B_X: 1, B_W: "1/2"}
at |= {**dict.fromkeys(etas, "1e-6"), phi: "1e-30", H_1: 1000, H_2: 1000, eps_0: "1e-6", eps: "1e-3", B: 1}
proof.constant("interpreter/class-bound", class_bound, at=at)
for layer, stage in ((1, first), (2, second), (4, fourth), (5, fifth)):
    proof.constant(f"interpreter/range-{layer}", stage[2], at=at)
B_1 = proof.constant("interpreter/printed-B_1", bounds.printed_hidden_range(d, B_X, B_W), at=at)
eta_1 = proof.constant("interpreter/printed-eta_1", bounds.printed_unit_error(B_1, B_1, n, H_1, eps_0), at=at)
B_2 = proof.constant("interpreter/printed-B_2", bounds.printed_output_range(r, B_W, B_1, eta_1), at=at)
proof.constant("interpreter/printed-eta_2", bounds.printed_unit_error(B_2, 2 * B_2, n, H_2, eps_0), at=at)
proof.constant("interpreter/printed-61", bounds.printed_flow_temperature(n, B, eps), at=at)
proof.claim(
    "interpreter/ranges-beside-the-paper",
    (first[2] <= B_1) & (second[2] + bounds.affine_error(r, B_W, eta) <= bounds.printed_output_range(r, B_W, B_1, eta)),
    says="The ranges of the first two layers are no wider than the paper's B_1 and B_2.",
)
