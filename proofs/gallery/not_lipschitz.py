"""Kim et al. 2021, "The Lipschitz constant of self-attention"."""

from attnproof import Proof, literal, softmax, substitute, term

proof = Proof("Self-attention is not Lipschitz")
t, a = proof.reals("t a")
L = proof.positive("L")

X = proof.let("X", literal([[t, a, -a]]))  # Three scalar tokens. Every weight is 1.
first = (X @ softmax(X.T @ X))[0, 0]
change = abs(first - substitute(first, {t: term(0)}))

slope = term(first.to_sympy().diff(t.to_sympy()).subs(t.to_sympy(), 0))
derivative = proof.argue("not-lipschitz/derivative", f"The slope at t = 0 is {slope}.", "differentiated by SymPy")
says = "At the tokens (0, a, -a) the first output has slope (2a² + 1)/3."
proof.equal("not-lipschitz/slope", slope, (2 * a**2 + 1) / 3, uses=[derivative], says=says)

says = "For every L, moving the first token by some t moves the first output by more than L|t|."
steep = proof.exists("not-lipschitz", change > L * abs(t), witness={a: L + 2, t: 1 / (L + 2)}, says=says)
tokens = {"X": "(1/(L + 2), L + 2, -L - 2) and (0, L + 2, -L - 2)"}
proof.refute("not-lipschitz/some-constant", "Self-attention has a Lipschitz constant L.", by=[steep], witness=tokens)
proof.claim("not-lipschitz/1000", change <= 1000 * abs(t), says="1000 is such a constant.", expect="refuted")
