"""The search for a proof of a scalar statement."""

from attnproof.symbolic.kernel.steps import Rejected, Sequent, Step
from attnproof.symbolic.search.cloud import cloud
from attnproof.symbolic.search.refine import arithmetic, evaluate, forms, refine
from attnproof.symbolic.search.tactics import Budget, OutOfTime, by, connected, only


def prove(sequent: Sequent, deadline: float) -> Step | None:
    """A proof that the kernel accepts, or None if there is none to be found by `deadline`, on `time.monotonic()`."""
    try:
        return solve(sequent, Budget(deadline, 0, 200_000))
    except (OutOfTime, Rejected):
        return None


def solve(sequent: Sequent, budget: Budget) -> Step | None:
    def again(goal: Sequent) -> Step | None:
        return solve(goal, budget)

    if sequent.goal in sequent.hypotheses:
        return Step("assumption")
    if any(h.op == "and" for h in sequent.hypotheses):
        return by(sequent, Step("split"), again)
    if sequent.goal.op in ("and", "implies", "forall"):
        return by(sequent, Step("open"), again)
    if connected(sequent) != sequent.hypotheses:
        return only(sequent, connected(sequent), again)
    if proof := evaluate(sequent) or arithmetic(sequent, budget, "signs"):
        return proof
    if cloud(sequent.hypotheses).refutes(sequent.goal):
        return None
    normal = forms(sequent, budget)
    proof = refine(normal.sequent(sequent), budget, normal=True)
    return proof and normal.step(sequent, proof)
