"""Remark D.1, first network: ReLU staircases that send each entry to a grid."""

from collections.abc import Callable

from attnproof import Eq, Max, Min, Proof, Sum, Term, floor, implies, shape, table, where
from attnproof.constructions import feed_forward
from attnproof.constructions.programs import lookup

proof = Proof("The quantiser")
d, n, g, m = proof.sizes("d n g m")
t, k, first, count = proof.integers("t k first count")
delta, edge, e = proof.positive("delta edge e")
z, s = proof.reals("z s")
b = proof.let("b", m / g)  # The grid needs a whole number b g.
X = proof.matrix("X", d, n)


def entrywise(function: Callable[[Term], Term]) -> Term:
    return table(d, n, lambda i, j: function(X[i, j]))


definition = proof.define(
    "remark-D.1/quantiser",
    entrywise(lambda z: lookup.quantise(z, b, g) + b + d * n * lookup.penalty(z, b)),
    says="h_1 sends each entry to the next point of a grid of step 1/g, shifts it by b, and penalises it off [-b, b].",
    equations=[81],
)

# z lies in cell k of the grid, and past that cell's ramp if it has one.
in_cell = [k / g <= z, z < (k + 1) / g]
off_ramps = [*in_cell, delta < 1 / g, (k < -m) | (k >= m) | (z >= k / g + delta)]
stairs, quantised = proof.let("stairs", lookup.staircase(z, m, g, delta)), lookup.quantise(z, b, g)
risen = where(t <= k, 1, 0)
below = Min(Max(k + m + 1, 0), 2 * m)

each_step = proof.claim(
    "remark-D.1/staircase/each-step",
    Eq(Sum(lookup.ramp(s - t / e) - risen, (t, -m, m - 1)), 0),
    given=[k <= s * e, s * e < k + 1, e < 1, (k < -m) | (k >= m) | (s * e >= k + e)],
    says="Off the ramps, each step of (82) is 1 if it lies below z, and 0 otherwise. Here s = z/delta and e = delta g.",
)
counted = proof.claim(
    "remark-D.1/staircase/count",
    Eq(Sum(risen, (t, first, first + count - 1)), Min(Max(k - first + 1, 0), count)),
    given=[count >= 0],
    says="The number of steps below z, by induction on the number of all steps.",
)
height = proof.claim(
    "remark-D.1/staircase/height",
    Eq(quantised, -b + below / g) & implies(z >= b, Eq(quantised, b)) & implies(z < -b, Eq(quantised, -b)),
    given=in_cell,
    says="The quantiser rises by 1/g for each of them, from -b to b.",
    steps=[Eq(floor(g * z), k), implies(z >= b, k >= m), implies(z < -b, k < -m)],
)
summed = proof.claim(
    "remark-D.1/staircase/sum",
    Eq(stairs, quantised),
    given=off_ramps,
    says="So (82) is the quantiser.",
    uses=[each_step.at({s: z / delta, e: delta * g}), counted.at({first: -m, count: 2 * m}), height],
)
edges = lookup.edge_ramps(z, edge, delta)
ends = proof.claim(
    "remark-D.1/staircase/ends",
    implies(abs(z) <= edge, Eq(edges, 0))
    & implies(z >= edge + delta, Eq(edges, -edge))
    & implies(z <= -edge - delta, Eq(edges, edge)),
    says="The further ramps of (83) are 0 inside the edges, and cancel the height of the staircase beyond them.",
)
f_1 = stairs + lookup.edge_ramps(z, b, delta)
staircase = proof.claim(
    "remark-D.1/staircase",
    Eq(stairs, quantised)
    & implies(abs(z) <= b, Eq(f_1, quantised))
    & implies(z >= b + delta, Eq(f_1, 0))
    & implies(z <= -b - delta, Eq(f_1, 0)),
    given=off_ramps,
    says="For any number of steps, and off the ramps, (82) is the quantiser. So is (83) on [-b, b], and it is 0 from "
    "delta beyond.",
    equations=[82, 83],
    uses=[definition, summed, height, ends.at({edge: b})],
)

settled = [(abs(z) <= b) | (abs(z) >= b + delta)]
proof.claim(
    "remark-D.1/penalty",
    Eq(lookup.penalty_ramps(z, b, delta, sign=1), lookup.penalty(z, b)),
    given=settled,
    says="(84) is the penalty, except within delta outside [-b, b].",
    equations=[84],
    uses=[definition],
    expect="refuted",
    severity="typo",
    repair="In each pair of (84), subtract the second ReLU, and change the two matching signs in W_{1,2}. As printed, "
    "the term grows without bound. It is 0 on the cube either way, so no bound in d_p changes.",
    trying={m: 1, g: 1, delta: "1/10", z: 2},
)
proof.claim(
    "remark-D.1/penalty/repaired",
    Eq(lookup.penalty_ramps(z, b, delta), lookup.penalty(z, b)),
    given=settled,
    says="With the second ReLU of each pair subtracted, (84) is the penalty there.",
    equations=[84],
    uses=[definition],
)


def printed_entry(z: Term) -> Term:
    f_2 = lookup.penalty_ramps(z, b, delta, sign=1)
    return lookup.staircase(z, m, g, delta) + lookup.edge_ramps(z, b, delta) + b + d * n * f_2


weights = lookup.quantiser_weights(d, n, m, g, delta, sign=1)
proof.execute(
    "remark-D.1/first-network",
    Eq(feed_forward(X, *weights), entrywise(printed_entry)) & Eq(shape(weights[0])[0], d * (4 * m + 8)),
    at={d: [1, 2], n: [2], m: [1, 2], g: [2], delta: ["1/8"]},
    says="FF_1, with d(4bg + 8) hidden units and no output bias, computes f_1 + b + d n f_2 in each entry.",
    uses=["definition-2.2", staircase],
)
