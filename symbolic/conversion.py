"""Terms to and from SymPy. SymPy simplifies as it builds, so a converted term is never evidence for a verdict."""

from collections.abc import Callable
from fractions import Fraction
from functools import lru_cache, reduce
from operator import add, matmul, mul
from typing import Any

import sympy

from attnproof.symbolic import functions, matrices
from attnproof.symbolic.errors import InputError
from attnproof.symbolic.explicit import entries, scalars
from attnproof.symbolic.terms import FALSE, FUNCTIONS, NORMS, ONE, TRUE, Term, integer, number, real, substitute, term

_SAME: dict[str, Any] = {
    **{op: getattr(sympy, op) for op in FUNCTIONS - {"abs"}},
    "abs": sympy.Abs,
    "max": sympy.Max,
    "min": sympy.Min,
    "add": sympy.Add,
    "mul": sympy.Mul,
    "pow": sympy.Pow,
    "<": sympy.Lt,
    "<=": sympy.Le,
    ">": sympy.Gt,
    ">=": sympy.Ge,
    "==": sympy.Eq,
    "!=": sympy.Ne,
    "and": sympy.And,
    "or": sympy.Or,
    "not": sympy.Not,
    "implies": sympy.Implies,
}
_MATRIX: dict[str, Any] = {
    "eye": sympy.Identity,
    "zeros": sympy.ZeroMatrix,
    "ones": sympy.OneMatrix,
    "transpose": sympy.Transpose,
    "inverse": sympy.Inverse,
}
_OPS = {kind: op for op, kind in (_SAME | _MATRIX).items()}
_OTHER: dict[str, Callable[..., Any]] = {
    "pi": lambda: sympy.pi,
    "neg": lambda x: -x,
    "div": lambda x, y: x / y,
    "if": lambda condition, x, y: sympy.Piecewise((x, condition), (y, True)),
    "lambda": lambda *parts: sympy.Lambda(parts[:-1], parts[-1]),
    "table": sympy.FunctionMatrix,
    "matmul": sympy.MatMul,
    "hstack": lambda *blocks: sympy.BlockMatrix([list(blocks)]),
    "vstack": lambda *blocks: sympy.BlockMatrix([[block] for block in blocks]),
    "entry": lambda source, i, j: source[i, j],
}


@lru_cache(maxsize=1 << 16)
def to_sympy(node: Term) -> Any:
    """The SymPy expression. A matrix becomes a matrix expression; `to_sympy_matrix` writes it out."""
    op = node.op
    if op == "number":
        return sympy.Rational(node.value.numerator, node.value.denominator)
    if op in ("real", "integer"):
        return sympy.Symbol(node.value, **{op: True})
    if op in NORMS:
        return to_sympy(scalars(node))
    if op in ("sum", "product"):
        first, last, index, body = map(to_sympy, (*node.args[:2], *node.args[2].args))
        # SymPy negates a sum over a reversed range; ours is empty.
        return (sympy.Sum if op == "sum" else sympy.Product)(body, (index, first, sympy.Max(last, first - 1)))
    args = [to_sympy(arg) for arg in node.args]
    if node.kind == "matrix" and (op in FUNCTIONS or op in ("max", "min", "apply")):
        x = real("x ")
        entry = to_sympy(Term(op, (x, *node.args[1:]), node.value))
        return args[0].applyfunc(sympy.Lambda(to_sympy(x), entry))
    if op == "softmax":
        weights = (args[1] * args[0]).applyfunc(sympy.exp)
        totals = sympy.OneMatrix(weights.rows, weights.rows) * weights
        return sympy.HadamardProduct(weights, totals.applyfunc(lambda x: 1 / x))
    if op == "matrix" and len(args) == 2:
        return sympy.MatrixSymbol(node.value, *args)
    if op == "apply":
        return sympy.Function(node.value, real=True)(*args)
    if op in ("add", "mul") and node.kind == "matrix":
        return reduce(add if op == "add" else mul, args)
    if (build := _SAME.get(op) or _MATRIX.get(op) or _OTHER.get(op)) is None:
        raise InputError(f"SymPy has no form for `{node}`")
    return build(*args)


def to_sympy_matrix(node: Term, sizes: dict[Term, int] | None = None) -> Any:
    """An explicit SymPy matrix, at the given sizes."""
    grid = entries(node, sizes)
    return sympy.ImmutableMatrix(*grid.shape, [to_sympy(entry) for entry in grid.flat])


def from_sympy(expression: Any) -> Term:
    """The term. A symbol becomes a real or an integer variable; SymPy's other assumptions on it are not kept."""
    constants = {sympy.pi: functions.pi, sympy.E: functions.exp(1), sympy.true: TRUE, sympy.false: FALSE}
    match expression:
        case sympy.MatrixBase():
            return matrices.literal(expression.tolist())
        case sympy.Rational():
            return number(Fraction(int(expression.p), int(expression.q)))
        case sympy.Float():
            return term(float(expression))
        case sympy.Symbol():
            return (integer if expression.is_integer else real)(expression.name)
        case sympy.MatrixSymbol():
            return matrices.matrix(expression.name, *expression.shape)
        case sympy.BlockMatrix():
            return matrices.vstack(*(matrices.hstack(*row) for row in expression.blocks.tolist()))
        case sympy.MatAdd():
            return reduce(add, map(from_sympy, expression.args))
        case sympy.MatMul():
            factor, parts = expression.as_coeff_matrices()
            product = reduce(matmul, map(from_sympy, parts))
            return product if factor == 1 else from_sympy(factor) * product
        case sympy.Sum() | sympy.Product():
            result = from_sympy(expression.function)
            for index, first, last in expression.limits:
                bound = integer(index.name)
                result = substitute(result, {from_sympy(index): bound})
                result = functions.over(type(expression).__name__.lower(), result, (bound, first, last))
            return result
        case sympy.Piecewise() if expression.args[-1].cond == sympy.true:
            result = from_sympy(expression.args[-1].expr)
            for value, condition in reversed(expression.args[:-1]):
                result = functions.where(condition, value, result)
            return result
        case sympy.Pow() if expression.exp == sympy.S.Half:
            return functions.sqrt(expression.base)
        case sympy.Pow() if expression.exp == -1:
            return ONE / expression.base
        case sympy.core.function.AppliedUndef():
            return Term("apply", tuple(map(from_sympy, expression.args)), expression.func.__name__)
    if expression in constants:
        return constants[expression]
    if type(expression) not in _OPS:
        raise InputError(f"SymPy's {type(expression).__name__} has no counterpart here")
    return Term(_OPS[type(expression)], tuple(map(from_sympy, expression.args)))
