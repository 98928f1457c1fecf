"""Two things that Theorem 6 must say: that the weights are fixed, and where the target lives."""

from attnproof import Eq, Proof, column_norm, eye, for_all, hstack, literal, max_norm, ones, relu, sqrt, vstack, zeros
from attnproof.constructions.vocabulary import Transformer, homogeneous

proof = Proof("The scope of Theorem 6")
sigma, p = proof.function("sigma"), proof.function("p")
t, u, c = proof.reals("t u c")
token = literal([[1], [0]]), eye(1)
shifted = literal([[1, c], [0, 1]])  # With this C, the token's score is t + c.

lam, P, F = proof.matrix("lambda", 2, 1), proof.matrix("P", 1, 2), proof.matrix("F", 1, 2)
queries = vstack(P, ones(1, 2))
proof.claim(
    "theorem-6/weights-vary/step",
    max_norm(F @ lam) <= max_norm(F - relu(token[0].T @ shifted @ queries)) * column_norm(lam),
    given=[Eq(relu(token[0].T @ queries) @ lam, zeros(1, 1))],
    says="The lower bound that a vocabulary gives for C = I also holds for every other C.",
    trying={c: 2, P: [[-1, 0]], lam: [[1], [0]], F: [[1, 2]]},
    expect="refuted",
)
proof.equal(
    "theorem-6/weights-vary/one-token",
    Transformer.sparse(eye(2), shifted, eye(1), sigma)(homogeneous(t), *token)[0, 0],
    p(t),
    given=["-1 <= t <= 1", for_all(u, Eq(sigma(c + u), p(u)), [u >= -1, u <= 1])],
    says="If C may vary, one token outputs any function p that sigma contains. So a continuous sigma that lists every "
    "rational polynomial is universal.",
    trying={sigma: lambda s: 0, p: lambda s: 0, t: 0, c: 0},
)
proof.argue(
    "theorem-6/weights-vary",
    "Theorem 6 holds if its class ranges over all weights that satisfy Assumption 1, as well as over contexts. The "
    "poster leaves out, for brevity, that the weights are fixed.",
    "the outputs lie in one space of finite dimension",
    uses=["theorem-6/weights-vary/step", "theorem-6/weights-vary/one-token"],
    equations=[4, 8],
    expect="gap",
    severity="side-condition",
    repair="Fix Q, K and V before choosing f, as the full paper does. The bound for softmax needs no such condition.",
)

n, d_x, q, k = proof.sizes("n d_x q k")
x, X, Y = proof.matrix("x", d_x, 1), proof.matrix("X", d_x, n), proof.matrix("Y", 1, n)
proof.define(
    "theorem-6/domain/step",
    Transformer.sparse(eye(d_x), eye(d_x), eye(1), sigma)(homogeneous(x), X, Y),
    says="The transformer takes the query (x, 1) for an x in R^(d_x).",
    expect="refuted",
)
proof.equal(
    "theorem-6/domain/single-point",
    Transformer.sparse(eye(1), eye(1), eye(1), relu)(eye(1), ones(1, q + k), hstack(sqrt(2) * ones(1, q), -ones(1, k))),
    (q * sqrt(2) - k) * eye(1),
    says="For d_x = 1 the domain is one point, where the key 1 reaches every q sqrt(2) - k, and these are dense.",
)
proof.argue(
    "theorem-6/domain",
    "The target of Theorem 6 lives on a compact subset of R^(d_x), for every d_x.",
    "the transformer is evaluated at (x, 1) for x in that set",
    uses=["theorem-6/domain/step", "theorem-6/domain/single-point"],
    equations=[8],
    expect="gap",
    severity="typo",
    repair="Take the domain in R^(d_x - 1), with d_x >= 2.",
)
