"""Proof search for any sequent. It takes apart logic and matrices, and leaves scalar goals to `scalar.py`."""

from __future__ import annotations

import time
from collections import defaultdict
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager

from attnproof.symbolic.kernel.check import reduce
from attnproof.symbolic.kernel.context import Context
from attnproof.symbolic.kernel.examples import is_application
from attnproof.symbolic.kernel.logic import conjuncts
from attnproof.symbolic.kernel.lowering import has_matrix
from attnproof.symbolic.kernel.steps import Rejected, Sequent, Step
from attnproof.symbolic.matrices import max_norm
from attnproof.symbolic.search import scalar
from attnproof.symbolic.search.estimates import Estimate, Estimator
from attnproof.symbolic.search.instances import instances
from attnproof.symbolic.terms import NORMS, Term, subterms, variables

Tactic = Callable[[Sequent], Step | None]


class Prover:
    """Remembers what it has proved, so that a second try with a later deadline goes on from there."""

    def __init__(self) -> None:
        self._deadline = self._last_moment = 0.0
        self._scalars: dict[Term, list[tuple[Sequent, Step]]] = defaultdict(list)  # By goal.
        self._proved: dict[Sequent, Step] = {}

    def prove(self, sequent: Sequent, deadline: float, steps: Sequence[Term] = ()) -> Step | None:
        """A proof, by way of the intermediate statements `steps` if there are any."""
        self._deadline = self._last_moment = deadline
        return self._apply(sequent, Step("have", tuple(steps)), self._any) if steps else self._any(sequent)

    @contextmanager
    def _share(self, fraction: float) -> Iterator[None]:
        """Keeps an attempt that may fail from using all the time."""
        whole, now = self._deadline, time.monotonic()
        self._deadline = now + fraction * (whole - now)
        try:
            yield
        finally:
            self._deadline = whole

    def _apply(self, sequent: Sequent, step: Step, others: Tactic, *last: Tactic) -> Step | None:
        """Take a step. The tactics `last` prove the last of the goals that it leaves, and `others` the rest."""
        try:
            goals = reduce(sequent, step)
        except Rejected:
            return None
        children = []
        for goal, tactic in zip(goals, [others] * (len(goals) - len(last)) + list(last), strict=True):
            if (child := tactic(goal)) is None:
                return None
            children.append(child)
        return Step(step.rule, step.terms, tuple(children), step.names)

    def _any(self, sequent: Sequent) -> Step | None:
        if sequent.goal in sequent.hypotheses:
            return Step("assumption")
        if sequent not in self._proved and (proof := self._search(sequent)) is not None:
            self._proved[sequent] = proof
        return self._proved.get(sequent)

    def _search(self, sequent: Sequent) -> Step | None:
        goal = sequent.goal
        if Context(sequent.hypotheses).plainly(goal):
            return Step("size")
        if not sequent.hypotheses and not goal.free and (proof := self._apply(sequent, Step("evaluate"), self._any)):
            return proof
        if not any(map(_is_structured, sequent.terms)):
            return self._scalar(sequent)
        if time.monotonic() > self._deadline:
            return None
        if goal.op in ("and", "implies", "forall"):
            return self._apply(sequent, Step("open"), self._any)
        if len(conjuncts(*sequent.hypotheses)) > len(sequent.hypotheses):
            return self._apply(sequent, Step("split"), self._any)
        if goal.op == "invertible":
            return self._apply(sequent, Step("invertible"), self._plain)
        if not has_matrix(goal):
            with self._share(0.3 if any(map(is_application, subterms(goal))) else 0.7):
                if proof := self._plain(sequent):
                    return proof
        if goal.op == "==" and goal.args[0].kind == "matrix":
            return self._identity(sequent)
        candidates = list(_inductions(sequent))
        with self._share(0.3 if candidates else 1):
            if proof := self._instantiated(sequent):
                return proof
        for step in candidates:
            if proof := self._apply(sequent, step, self._any, self._instantiated, self._instantiated):
                return proof
        return None

    def _scalar(self, sequent: Sequent) -> Step | None:
        if sequent.goal in sequent.hypotheses:
            return Step("assumption")
        if sequent not in self._proved and (proof := scalar.prove(sequent, self._deadline)) is not None:
            self._proved[sequent] = proof
        return self._proved.get(sequent)

    def _plain(self, sequent: Sequent) -> Step | None:
        """Without the hypotheses about matrices or about all values, which would only distract."""
        if _is_structured(sequent.goal):
            return Step("assumption") if sequent.goal in sequent.hypotheses else None
        return self._only(sequent, lambda h: not _is_structured(h))

    def _only(self, sequent: Sequent, keep: Callable[[Term], bool]) -> Step | None:
        for earlier, proof in self._scalars[sequent.goal]:
            if set(earlier.hypotheses) <= set(sequent.hypotheses):
                return Step("only", earlier.hypotheses, (proof,))
        smaller = Sequent(tuple(filter(keep, sequent.hypotheses)), sequent.goal)
        if (found := self._scalar(smaller)) is None:
            return None
        self._scalars[sequent.goal].append((smaller, found))
        return Step("only", smaller.hypotheses, (found,))

    def _identity(self, sequent: Sequent) -> Step | None:
        with self._share(0.6):
            if proof := self._apply(sequent, Step("equal"), self._any):
                return proof
        left, right = sequent.goal.args
        for hypothesis in sequent.hypotheses:
            if hypothesis.op == "==" and hypothesis.args[0] in set(subterms(sequent.goal)):
                with self._share(0.5):
                    if proof := self._apply(sequent, Step("rewrite", hypothesis.args), self._any, self._normal_forms):
                        return proof
        return self._apply(sequent, Step("have", (max_norm(left - right) <= 0,)), self._any, self._lowered)

    def _normal_forms(self, sequent: Sequent) -> Step | None:
        return self._apply(sequent, Step("equal"), self._any)

    def _instantiated(self, sequent: Sequent) -> Step | None:
        """Add the instances of `forall` hypotheses that the terms at hand suggest, then go on."""
        if sequent.goal.op in ("and", "implies", "forall"):
            return self._apply(sequent, Step("open"), self._instantiated)
        return self._chain(sequent, [Step("instance", terms) for terms in instances(sequent)], self._discharged)

    def _discharged(self, sequent: Sequent) -> Step | None:
        steps = []
        for hypothesis in sequent.hypotheses:
            if hypothesis.op == "implies":
                steps.append(Step("discharge", (hypothesis,)))
        return self._chain(sequent, steps, self._compared)

    def _chain(self, sequent: Sequent, steps: list[Step], finish: Tactic) -> Step | None:
        """Take each step whose side goals are easy, and pass over the others."""
        taken = []
        for step in steps:
            try:
                *side, rest = reduce(sequent, step)
            except Rejected:
                continue
            with self._share(0.05):
                proofs = [self._easy(goal) for goal in side]
            if all(proofs):
                taken.append((step, tuple(filter(None, proofs))))
                sequent = rest
        if (proof := finish(sequent)) is None:
            return None
        for step, children in reversed(taken):
            proof = Step(step.rule, step.terms, (*children, proof), step.names)
        return proof

    def _easy(self, sequent: Sequent) -> Step | None:
        if sequent.goal in sequent.hypotheses:
            return Step("assumption")
        if sequent.goal.op == "and":
            return self._apply(sequent, Step("open"), self._easy)
        if has_matrix(sequent.goal):
            return self._lowered(sequent)
        return self._apply(sequent, Step("size"), self._any) or self._plain(sequent)

    def _lowered(self, sequent: Sequent) -> Step | None:
        """Norms and entries as plain numbers, knowing only what the hypotheses say of them."""
        if sequent.goal in sequent.hypotheses:
            return Step("assumption")
        return self._apply(sequent, Step("lower"), self._side, self._relevant)

    def _side(self, sequent: Sequent) -> Step | None:
        """A condition that a normal form relied on. It must not need that normal form again."""
        if sequent.goal.op in ("and", "implies", "forall") and sequent.goal not in sequent.hypotheses:
            return self._apply(sequent, Step("open"), self._side)
        # These are easy and every attempt needs them, so they do not count against one attempt's share of the time.
        whole, self._deadline = self._deadline, max(self._deadline, min(self._last_moment, time.monotonic() + 1))
        start = time.monotonic()
        proof = self._plain(sequent) or (None if sequent.goal.op == "invertible" else self._relevant(sequent))
        self._deadline = min(self._last_moment, whole + time.monotonic() - start)
        return proof

    def _relevant(self, sequent: Sequent) -> Step | None:
        """Keep a hypothesis about norms or entries only if a chain of such hypotheses links it to the goal."""
        atoms = {part: _atoms(part) for part in sequent.terms if part.op != "forall"}
        reached = set(_atoms(sequent.goal))
        while more := {a for found in atoms.values() if found & reached for a in found} - reached:
            reached |= more
        return self._only(sequent, lambda h: h in atoms and (atoms[h] <= reached or not reached))

    def _compared(self, sequent: Sequent) -> Step | None:
        """Bound the norms on the smaller side of the goal from above, and compare the bounds."""
        if not has_matrix(sequent.goal):
            return self._lowered(sequent)
        if _atoms(sequent.goal) <= frozenset().union(*(_atoms(h) for h in sequent.hypotheses if h.op != "forall")):
            with self._share(0.3):  # The hypotheses speak of these very norms, as they are written.
                if proof := self._relevant(sequent):
                    return proof
        try:
            estimator = Estimator(sequent)
            choices = estimator.choices()
        except Rejected:
            return None
        if not choices or all(atom in estimator.known for atom in estimator.wanted):
            with self._share(0.5):
                if proof := self._lowered(sequent):
                    return proof
        for left, choice in enumerate(choices):
            bounds = Step("have", tuple(estimate.statement for estimate in choice))
            with self._share(0.9 if left == len(choices) - 1 else 0.6):
                if proof := self._apply(sequent, bounds, self._any, *map(self._estimate, choice), self._lowered):
                    return proof
        return self._by_parts(sequent)

    def _estimate(self, estimate: Estimate) -> Tactic:
        if estimate.fact is None:
            return self._lowered
        step = Step("norm", estimate.terms, names=(estimate.fact, estimate.norm))
        premises = [self._any if premise is None else self._estimate(premise) for premise in estimate.premises]
        return lambda sequent: self._apply(sequent, step, self._side, *premises)

    def _by_parts(self, sequent: Sequent) -> Step | None:
        """Bound a largest entry block by block, or entry by entry."""
        goal = sequent.goal
        if goal.op != "<=" or goal.args[0].op != "max_norm":
            return None
        for name in ("stack", "every-entry"):
            step = Step("norm", (goal.args[0].args[0], goal.args[1]), names=(name, "max_norm"))
            if proof := self._apply(sequent, step, self._side, self._any, self._any):
                return proof
        return None


def _is_structured(node: Term) -> bool:
    return has_matrix(node) or (node.op == "forall" and any(map(is_application, subterms(node))))


def _atoms(node: Term) -> frozenset[Term]:
    if not has_matrix(node):
        return frozenset()
    if node.op in (*NORMS, "entry", "invertible") or any(arg.kind == "matrix" for arg in node.args):
        # All entries of one matrix may be equal to one another.
        return frozenset([node.args[0] if node.op == "entry" else node])
    return frozenset().union(*map(_atoms, node.args))


def _inductions(sequent: Sequent) -> Iterator[Step]:
    """Induction on each integer that has a least value and indexes a function of which something is assumed."""
    general = {
        part.value for h in sequent.hypotheses if h.op == "forall" for part in subterms(h) if is_application(part)
    }
    indexed = [part for part in subterms(sequent.goal) if is_application(part) and part.value in general]
    for variable in variables(sequent.goal):
        bases = [h.args[1] for h in sequent.hypotheses if h.op == ">=" and h.args[0] == variable and not h.args[1].free]
        if variable.op == "integer" and bases and any(variable in part.args[-1].free for part in indexed):
            yield Step("induction", (variable, bases[-1]))
