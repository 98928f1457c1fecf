"""How the interpreter's errors compare with its bounds: python benchmarks/interpreter_accuracy.py [CASES]"""

import sys

import numpy as np

from attnproof.numeric.interpreter.interpreter import Interpreter
from attnproof.numeric.interpreter.trials import KINDS, case, draw, random_program

CLASS = (2, 4, 4, 2, 1, 0.5)
EPS = 1e-3


def agreement(interpreter: Interpreter, cases: int) -> None:
    """float64 and mpmath against the target, on random programs and inputs, corners and seams."""
    rng, rows = np.random.default_rng(0), []
    for k in range(cases):
        program, x = case(rng, interpreter.plan, 4, 2, 1, KINDS[k % len(KINDS)])
        fast, exact = interpreter.run(program, x), interpreter.run(program, x, "mpmath")
        assert fast.engine != "mpmath"
        apart = float(abs(fast.output - exact.output).max())
        rows.append([fast.error / fast.bound, exact.error / exact.bound, fast.bound / interpreter.bound, apart])
    fast_error, exact_error, bound, apart = np.max(rows, axis=0)
    print(
        f"  {cases} cases, at worst: error/program bound {fast_error:.3f} in float64 and {exact_error:.3f} in mpmath, "
        f"program/class bound {bound:.3f}, engines {apart:.1e} apart (estimate {interpreter.plan.rounding:.1e})"
    )


def tightness(interpreter: Interpreter) -> None:
    rng, ratios = np.random.default_rng(1), []
    for _ in range(41):
        x = np.concatenate([draw(rng, (100, 2, 4), 1), draw(rng, (100, 2, 4), 1, corner=True)])
        run = interpreter.run(random_program(rng, 2, 4, 2, 0.5), x)
        ratios.append(run.bound / run.error)
    print(f"  program bound/worst error in 200 inputs: median {np.median(ratios):.1f}, largest {max(ratios):.1f}")


def main(cases: int = 1000) -> None:
    heads = {}
    for construction in ("paper", "compact"):
        interpreter = Interpreter(*CLASS, EPS, construction)
        heads[construction] = interpreter.heads
        print(f"{construction}: {interpreter.heads:,} heads, class bound {interpreter.bound:.3g}")
        tightness(interpreter)
        agreement(interpreter, cases)
        fine = Interpreter(*CLASS, 1e-20, construction)
        run = fine.run(*case(np.random.default_rng(2), interpreter.plan, 4, 2, 1, "random"))
        print(f"  eps = 1e-20: {fine.heads:,} heads, {run.engine}, error {run.error:.1e}, bound {run.bound:.1e}")
    print(f"compact needs {heads['paper'] / heads['compact']:,.0f} times fewer heads")


if __name__ == "__main__":
    main(*map(int, sys.argv[1:]))
