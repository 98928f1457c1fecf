"""von Oswald et al. 2023, "Transformers learn in-context by gradient descent"."""

from attnproof import Proof, eye, hstack, vstack, zeros

proof = Proof("Linear self-attention takes a step of gradient descent")
N, d, p = proof.sizes("N d p")  # Examples, and the sizes of an input and of a label.
eta = proof.positive("eta")
X, Y, W = proof.matrix("X", d, N), proof.matrix("Y", p, N), proof.matrix("W", p, d)

E = proof.let("E", vstack(X, Y))
W_K = W_Q = proof.let("W_K", vstack(hstack(eye(d), zeros(d, p)), zeros(p, d + p)))
W_V = proof.let("W_V", vstack(zeros(d, d + p), hstack(W, -eye(p))))
layer = E + eta / N * W_V @ E @ (W_K @ E).T @ W_Q @ E
step = proof.let("Delta_W", -eta / N * (W @ X - Y) @ X.T)

says = "One layer leaves the inputs alone, and moves the labels as a gradient step on least squares would."
proof.equal("gradient-descent", layer, vstack(X, Y - step @ X), says=says)
says = "The sign matters: the layer does not take the opposite step."
proof.equal("gradient-descent/uphill", layer, vstack(X, Y + step @ X), says=says, expect="refuted")
