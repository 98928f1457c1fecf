"""The search for a proof of a scalar statement: which move to try when.

A goal is first put in normal form and given to z3. Then come the moves that leave smaller goals, and those that may
not, of which a proof can take `depth` in a row. Samples discard every subgoal that is plainly false.
"""

from collections.abc import Iterator
from functools import partial

from attnproof.symbolic.errors import InputError
from attnproof.symbolic.kernel.smt import is_comparison
from attnproof.symbolic.kernel.steps import Rejected, Sequent, Step
from attnproof.symbolic.search import cases, monotone, ranges, renaming, series, signs, tactics
from attnproof.symbolic.search.cloud import cloud
from attnproof.symbolic.search.refine import LIGHT_WORK, arithmetic, evaluate, forms, refine
from attnproof.symbolic.search.shapes import is_algebraic
from attnproof.symbolic.search.tactics import Attempt, Budget, OutOfTime, Search, by, connected, first_of, in_turn, only
from attnproof.symbolic.terms import FALSE

# The depth and z3's work in each round. What one round has settled, the next does not try again.
ROUNDS = ((0, 30_000), (3, 30_000), (5, 30_000), (5, 300_000), (8, 300_000), (8, 5_000_000))
MAX_REMEMBERED = 1 << 14

_proved: dict[Sequent, Step] = {}
_failed: dict[Sequent, Budget] = {}
_open: set[Sequent] = set()


def prove(sequent: Sequent, deadline: float) -> Step | None:
    """A proof that the kernel accepts, or None if none is found by `deadline`, which is on `time.monotonic()`."""
    if len(_proved) + len(_failed) > MAX_REMEMBERED:
        _proved.clear()
        _failed.clear()
    try:
        return first_of(_solve(sequent, Budget(deadline, depth, work)) for depth, work in ROUNDS)
    except OutOfTime:
        return None


def _solve(sequent: Sequent, budget: Budget) -> Step | None:
    if sequent.goal in sequent.hypotheses:
        return Step("assumption")
    if sequent in _proved:
        return _proved[sequent]
    before = _failed.get(sequent)
    if sequent in _open or (before and before.depth >= budget.depth and before.work >= budget.work):
        return None
    budget.seconds()
    _open.add(sequent)
    try:
        proof = first_of(_attempts(sequent, Search(_solve, budget)))
    except (Rejected, InputError, RecursionError):  # Something grew too large.
        proof = None
    finally:
        _open.discard(sequent)
    if proof:
        _proved[sequent] = proof
    else:
        _failed[sequent] = budget
    return proof


def _attempts(sequent: Sequent, search: Search) -> Iterator[Step | None]:
    """Steps that lose nothing come first, and once one applies nothing else is tried."""
    budget = search.budget
    if any(h.op == "and" for h in sequent.hypotheses):
        yield by(sequent, Step("split"), search)
    elif sequent.goal.op in ("and", "implies", "forall"):
        yield by(sequent, Step("open"), search)
    elif (near := series.usable(sequent, connected(sequent))) != sequent.hypotheses:
        yield only(sequent, near, search)
        yield arithmetic(sequent, budget, "signs")  # The other hypotheses may contradict each other.
    else:
        yield evaluate(sequent) or arithmetic(sequent, budget, "signs")
        if cloud(sequent.hypotheses).refutes(sequent.goal):
            return
        if all(map(is_algebraic, sequent.terms)):
            yield refine(sequent, budget)
        yield from _simplified(sequent, search)


def _simplified(sequent: Sequent, search: Search) -> Iterator[Step | None]:
    budget = search.budget
    if equation := cases.solved(sequent, budget):
        yield cases.by_equation(sequent, equation, search)
    elif (normal := (form := forms(sequent, budget)).sequent(sequent)) != sequent:
        proof = search(normal)
        yield proof and form.step(sequent, proof)
    elif better := cases.sharpened(sequent, search):
        yield cases.by_sharpening(sequent, better, search)
    elif unfolding := series.unfolding(sequent, budget):
        yield series.by_unfolding(sequent, *unfolding, search)
    elif series.series_in(*sequent.terms) or any(h.op == "forall" for h in sequent.hypotheses):
        yield from _structured(sequent, search)
    else:
        if not budget.depth or cases.piecewise_condition(sequent) is None or budget.work > LIGHT_WORK:
            yield refine(sequent, budget, normal=True)
        if budget.depth:
            yield from _plain(sequent, search)


def _structured(sequent: Sequent, search: Search) -> Iterator[Step | None]:
    """With sums, products or hypotheses about all values."""

    def flat(case: Sequent) -> Step | None:
        """From here on each series is just a number."""
        return series.instantiated(case, lambda s: only(s, (h for h in s.hypotheses if h.op != "forall"), unnamed))

    def unnamed(case: Sequent) -> Step | None:
        form = forms(case, search.budget)
        normal = form.sequent(case)
        found = series.series_in(*normal.terms)
        proof = arithmetic(normal, search.budget, "signs") or (
            renaming.by_naming(normal, found[-1], Search(lambda s, _: unnamed(s), search.budget))
            if found
            else search(normal)
        )
        return proof and form.step(case, proof)

    yield flat(sequent)
    if not search.budget.depth or not series.series_in(*sequent.terms):
        return
    known = series.lemmas(sequent, search.deeper)

    def informed(case: Sequent) -> Step | None:
        proof = flat(case.given(*known))
        return proof and Step("have", tuple(known), (*known.values(), proof))

    yield informed(sequent)
    condition = cases.piecewise_condition(Sequent((), sequent.goal))
    if condition is not None and series.series_in(condition):
        yield by(sequent, Step("cases", (condition,)), search)
    yield from series.by_terms(sequent, search.deeper, informed)
    yield from series.by_induction(sequent, search)
    yield from series.by_closed_forms(sequent, search, informed)
    yield from series.by_one_term(sequent, search.deeper)


def _plain(sequent: Sequent, search: Search) -> Iterator[Step | None]:
    """In normal form, and beyond z3 with the listed facts."""
    budget, goal = search.budget, sequent.goal
    if (atom := renaming.opaque_atom(sequent)) is not None:
        yield renaming.by_naming(sequent, atom, search)
        return
    if goal != FALSE and (kept := cases.needed(sequent, budget)) != sequent.hypotheses:
        yield only(sequent, kept, search)
        if budget.work == LIGHT_WORK:
            return
    yield from renaming.by_any_bound(sequent, search)
    if (condition := cases.piecewise_condition(sequent)) is not None:
        yield by(sequent, Step("cases", (condition,)), search)
        return
    yield from cases.by_domain(sequent, search)
    if not is_comparison(goal) or goal.op in ("==", "!="):
        yield from cases.by_connective(sequent, search)
    elif cloud(sequent.hypotheses).size:
        yield _inequality(signs.Goal(sequent, budget), search)
    yield cases.by_alternatives(sequent, search)
    yield from series.by_induction(sequent, search.deeper)
    if budget.depth > 1:
        yield from ranges.by_values(sequent, search.at(2) if budget.depth > 2 else search)


def _inequality(goal: signs.Goal, search: Search) -> Step | None:
    if not goal.core.free:
        return goal.through(goal.core, search)
    line = ranges.on_line(goal)

    def enclosed() -> Step | None:
        return goal.through(goal.core, lambda s: ranges.by_enclosure(s, search.budget))

    if line and not line.tight and (proof := enclosed()):
        return proof
    return in_turn(_moves(goal, line), search) or (None if line else enclosed())


def _moves(goal: signs.Goal, line: ranges.Line | None) -> Iterator[Attempt]:
    yield from signs.by_factors(goal)
    yield from renaming.by_change(goal)
    yield from signs.by_logarithms(goal)
    plans = monotone.plans(goal)
    yield from monotone.by_derivative(goal, plans)
    if line and (cut := next(line.cuts(), None)) is not None:
        yield partial(tactics.cases, goal.sequent, line.x >= cut)
    yield from signs.by_exponentials(goal)
    if not line:
        yield from monotone.by_regions(goal)
    yield from signs.by_divisor_sign(goal)
    yield from renaming.by_change(goal, forced=True)
