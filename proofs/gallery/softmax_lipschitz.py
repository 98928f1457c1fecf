"""Edelman et al. 2022, "Inductive biases and variable creation in self-attention mechanisms".

The bound with the constant 1 is the kernel's listed fact `softmax-lipschitz`, so it is trusted and not derived.
"""

from attnproof import Proof, column_norm, max_norm, softmax

proof = Proof("Softmax is Lipschitz from the largest entry to the l1 norm")
n = proof.sizes("n")
x, y = proof.matrix("x", n, 1), proof.matrix("y", n, 1)
change, distance = column_norm(softmax(x) - softmax(y)), max_norm(x - y)

says = "Softmax has Lipschitz constant 2. This rests on the listed fact softmax-lipschitz."
proof.claim("lipschitz", change <= 2 * distance, says=says)
sharp = proof.claim("lipschitz/sharp", change <= distance, says="The constant 1 is enough: this is that listed fact.")
proof.sweep("lipschitz/at-50-digits", sharp, at={n: [1, 2, 5]})
proof.claim(
    "lipschitz/too-sharp",
    change <= 0.999 * distance,
    says="The constant 0.999 is not enough.",
    trying={n: 2, x: [[0.01], [-0.01]], y: [[0], [0]]},
    expect="refuted",
)
