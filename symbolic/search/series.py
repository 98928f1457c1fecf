"""Finite sums and products, hypotheses about all values, and induction."""

import math
from collections.abc import Callable, Iterator
from functools import partial
from itertools import permutations

from attnproof.symbolic.functions import Eq, Sum, log
from attnproof.symbolic.kernel.algebra import canonical, total
from attnproof.symbolic.kernel.calculus import derivative
from attnproof.symbolic.kernel.check import reduce
from attnproof.symbolic.kernel.normal import Normaliser
from attnproof.symbolic.kernel.scalar import replaced
from attnproof.symbolic.kernel.smt import is_comparison
from attnproof.symbolic.kernel.steps import Rejected, Sequent, Step
from attnproof.symbolic.kernel.sums import is_series, unfolded
from attnproof.symbolic.search.instances import instances
from attnproof.symbolic.search.refine import forms, side
from attnproof.symbolic.search.shapes import INTERPRETED, PIECEWISE, atoms, numerator, powers_of, roots
from attnproof.symbolic.search.tactics import Budget, Search, Tactic, by, first_of, having, portable, via
from attnproof.symbolic.terms import ONE, ZERO, Term, call, fresh, is_integer, number, substitute, subterms, variables

MAX_UNROLLED = 30


def series_in(*roots: Term) -> list[Term]:
    return [atom for atom in atoms(*roots) if is_series(atom)]


def usable(sequent: Sequent, hypotheses: tuple[Term, ...]) -> tuple[Term, ...]:
    """Less the `forall` hypotheses of which no instance would ever be taken."""

    def triggered(h: Term) -> bool:
        return any(part.op in ("apply", "entry") for part in subterms(h)) or h.args[0].args[0] in sequent.goal.free

    return tuple(h for h in hypotheses if h.op != "forall" or triggered(h))


def _gap(a: Term, b: Term) -> float:
    """`a - b` if that is a number, and otherwise nan."""
    difference = canonical(a - b)
    return float(difference.value) if difference.op == "number" and abs(difference.value) < 1e9 else math.nan


def unfolding(sequent: Sequent, budget: Budget) -> tuple[str, Term] | None:
    """A series that is empty, short, or a few terms longer than another; and the end at which to open it."""
    found = series_in(*sequent.terms)
    for series in found:
        first, last = series.args[:2]
        if side(sequent.showing(last < first), budget):
            return "empty", series
        if _gap(last, first) < MAX_UNROLLED or side(sequent.showing(last <= first), budget):
            return "last", series
    for longer, shorter in permutations(found, 2):
        below, above = _gap(shorter.args[0], longer.args[0]), _gap(longer.args[1], shorter.args[1])
        if longer.op == shorter.op and abs(below) <= 3 and abs(above) <= 3 and max(below, above) > 0:
            return "last" if above > 0 else "first", longer
    return None


def by_unfolding(sequent: Sequent, how: str, series: Term, search: Search, *more: Term) -> Step | None:
    quick = partial(side, budget=search.budget)
    condition, value = unfolded(how, series, *more)
    if not quick(sequent.showing(condition)):
        return by(sequent, Step("cases", (condition,)), search)
    return by(
        sequent, Step("replace", (series, value)), lambda s: by(s, Step("unfold", more, names=(how,)), quick), search
    )


def instantiated(sequent: Sequent, then: Tactic) -> Step | None:
    """Goes on with the instances of `forall` hypotheses that the terms at hand suggest."""
    taken = []
    for terms in instances(sequent):
        try:
            *conditions, rest = reduce(sequent, step := Step("instance", terms))
        except Rejected:
            continue
        if not conditions and rest != sequent:
            taken.append(step)
            sequent = rest
    proof = then(sequent)
    for step in reversed(taken):
        proof = proof and Step(step.rule, step.terms, (proof,))
    return proof


def _termwise(sequent: Sequent, search: Search) -> Step | None:
    return by(sequent, Step("termwise"), search, search.at(0))


def lemmas(sequent: Sequent, search: Search) -> dict[Term, Step]:
    """What comparing terms shows: the sign of each series, and which are multiples of one another."""
    found, proved = series_in(*sequent.terms), {}
    wanted = [[series > 0, series >= 0] for series in found]
    wanted += [[lemma] for a, b in permutations(found, 2) if (lemma := _multiple(a, b)) is not None]
    for choices in wanted:
        for lemma in choices:
            if proof := _termwise(sequent.showing(lemma), search):
                proved[lemma] = portable(sequent, proof)
                break
    return proved


def _multiple(a: Term, b: Term) -> Term | None:
    """That one sum is a multiple of the other, if their terms seem to be in a fixed ratio."""
    if a.op != "sum" or (a.op, a.args[:2]) != (b.op, b.args[:2]):
        return None
    k = fresh(a.args[2].args[0], a, b)
    top, bottom = canonical(call(a.args[2], k)), canonical(call(b.args[2], k))
    for inner in series_in(top):
        if inner not in series_in(bottom):
            top = replaced(top, inner, unfolded("last", inner)[1])
    ratio = Normaliser(lambda condition: condition.op != ">=" or True).scalar(top / bottom)
    return None if k in ratio.free or ratio.op == "div" else Eq(a, Sum(ratio * bottom, (k, *a.args[:2])))


def by_terms(sequent: Sequent, search: Search, then: Tactic) -> Iterator[Step | None]:
    """Gathers the goal's sums over one range into one, and compares its terms with 0 or with an even share of the rest."""
    goal = sequent.goal
    if not is_comparison(goal) or goal.op == "!=":
        return
    f, found = numerator(goal.args[0]), series_in(goal)
    for limits in dict.fromkeys(series.args[:2] for series in found if series.op == "sum"):
        k = fresh(found[0].args[2].args[0], *sequent.terms)
        powers = {s: powers_of(f, s) for s in found if s.op == "sum" and s.args[:2] == limits}
        scales = {s: p[1] for s, p in powers.items() if max(p) == 1}
        body = total(scale * call(s.args[2], k) for s, scale in scales.items())
        rest = canonical(f - total(scale * s for s, scale in scales.items()))
        share = rest / (limits[1] - limits[0] + 1)
        for each in dict.fromkeys((body, body if rest == ZERO else body + share)) if scales else ():
            lemma = Term(
                goal.op if each != body or rest == ZERO else goal.op.replace(">", ">=")[:2],
                (Sum(each, (k, *limits)), ZERO),
            )
            yield via(sequent, lemma, partial(_termwise, search=search), then)
    for a, b in permutations([series for series in found if series.op == "product"], 2):
        if a.args[:2] == b.args[:2]:
            yield via(sequent, Eq(a, b) if goal.op == "==" else a >= b, partial(_termwise, search=search), then)


def by_one_term(sequent: Sequent, search: Search) -> Iterator[Step | None]:
    """Takes out of a sum a term that the goal also mentions by itself."""
    inside = atoms(sequent.goal)
    for series in series_in(sequent.goal):
        for place in (*series.args[:2], *(x for x in variables(sequent.goal) if x.op == "integer")):
            parts = [atom for atom in atoms(call(series.args[2], place)) if atom.op not in ("real", "integer")]
            if parts and set(parts) <= set(inside):
                yield _taken_out(sequent, series, place, search)


def _taken_out(sequent: Sequent, series: Term, place: Term, search: Search) -> Step | None:
    if place in series.args[:2]:
        return by_unfolding(sequent, "first" if place == series.args[0] else "last", series, search)
    head = unfolded("split", series, place)[1].args[0]
    rest = Search(lambda s, budget: by_unfolding(s, "last", head, search), search.budget)
    inside = side(sequent.showing((series.args[0] <= place) & (place <= series.args[1])), search.budget)
    return by_unfolding(sequent, "split", series, rest, place) if inside else None


def by_induction(sequent: Sequent, search: Search) -> Iterator[Step | None]:
    """On an integer that ends a range or is in an exponent, unless an earlier induction has left its hypothesis."""

    def counters(*parts: Term) -> list[Term]:
        places = [a.args[1] for a in atoms(*parts) if is_series(a) or a.op == "pow"]
        return [x for x in variables(*places) if x.op == "integer"]

    quick = partial(side, budget=search.budget)
    for n in counters(sequent.goal):
        if n in counters(*(h for h in sequent.hypotheses if h.op != "or" and (h.op != "!=") and not _is_sign(h))):
            continue
        edges = [canonical(r) for h in sequent.hypotheses if h.op == ">=" and n in h.free for r in roots(h.args[0], n)]
        bases = [base for base in edges if is_integer(base) and quick(sequent.showing(n >= base))]
        for base in bases[-1:]:
            yield by(sequent, Step("induction", (n, base)), quick, search)
        if not bases and (found := series_in(sequent.goal)):
            yield by(sequent, Step("cases", (found[0].args[0] <= found[0].args[1],)), search)


def by_closed_forms(sequent: Sequent, search: Search, then: Tactic) -> Iterator[Step | None]:
    """Proves a formula or a bound for each sum by induction, where the goal itself is too weak to carry one."""
    found = [series for series in series_in(sequent.goal) if series.op == "sum"]
    if not found or series_in(*sequent.hypotheses):
        return
    nonempty = found[0].args[0] <= found[0].args[1]
    if not side(sequent.showing(nonempty), search.budget):
        yield by(sequent, Step("cases", (nonempty,)), search)
        return

    def induct(case: Sequent) -> Step | None:
        return first_of(by_induction(case, search.deeper))

    def normal(case: Sequent) -> Step | None:
        form = forms(case, search.budget)
        proof = induct(form.sequent(case))
        return proof and form.step(case, proof)

    if wanted := [lemma for series in found for lemma in _closed_forms(series)]:
        yield having(sequent, wanted, normal, then)


def _closed_forms(series: Term) -> Iterator[Term]:
    """Guesses: the value of a geometric or polynomial sum, and the integral bounds on a sum of powers."""
    first, last, function = series.args
    k = fresh(function.args[0], series)
    body, normal = call(function, k), Normaliser(lambda condition: True).scalar
    if not all(atom.op in INTERPRETED for atom in atoms(body)):
        return
    if k not in (ratio := normal(call(function, k + 1) / body)).free:
        yield Eq((ratio - 1) * series, ratio * call(function, last) - call(function, first))
    elif atoms(body) == [k] and canonical(body).op in ("integer", "pow") and max(powers_of(body, k)) > 0:
        # Newton's forward differences.
        parts, difference, binomial = [], body, ONE
        for j in range(max(powers_of(body, k)) + 1):
            binomial = binomial * (last - first + 1 - j) / (j + 1)
            parts.append(binomial * substitute(difference, {k: first}))
            difference = canonical(substitute(difference, {k: k + 1}) - difference)
        yield Eq(series, total(parts))
    elif (integral := _integral(body, k, normal)) is not None:
        area = substitute(integral, {k: last}) - substitute(integral, {k: first})
        for end in (first, last):
            yield from (series <= area + call(function, end), series >= area + call(function, end))


def _integral(body: Term, k: Term, normal: Callable[[Term], Term]) -> Term | None:
    """An antiderivative of c*(k + b)^p, for which f/f' is (k + b)/p; or of log(k)."""
    if body == log(k):
        return k * log(k) - k
    if any(atom.op in (*PIECEWISE, "floor", "ceiling") for atom in atoms(body)):
        return None
    line = normal(body / derivative(body, k))
    p = normal(1 / derivative(line, k))
    if k in p.free:
        return None
    return body * line * p * (log(line * p) if p == number(-1) else 1 / (p + 1))


def _is_sign(h: Term) -> bool:
    return is_comparison(h) and is_series(h.args[0])
