"""The report's table of temperatures, and its plots of the interpreter's errors and size."""

from attnproof import Proof
from attnproof.constructions.interpreter import Interpreter, bounds, example

Series = dict[str, tuple[list[float], list[float]]]
CLASS = (2, 4, 4, 2, 1, 0.5)
CONSTRUCTIONS = ("paper", "compact")
STYLES = {"paper: bound": "line", "compact: bound": "dashed"}
STYLES |= {f"{construction}: measured error": "points" for construction in CONSTRUCTIONS}

proof = Proof("Tables and plots")
n = proof.sizes("n")
B, eps = proof.positive("B_Z epsilon_hat")

proof.table(
    "The inverse temperature β of (61), at which one copy through softmax moves a block by at most the tolerance.",
    bounds.printed_flow_temperature(n, B, eps),
    at={B: 1, n: [2, 8, 64, 1024, 10**6], eps: ["1e-1", "1e-2", "1e-3", "1e-6", "1e-12", "1e-30"]},
    rounding="up",
)


def errors() -> Series:
    tolerances = [1e-1, 1e-2, 1e-3, 1e-4, 1e-5]
    series: Series = {}
    for construction in CONSTRUCTIONS:
        runs = [Interpreter(*CLASS, tolerance, construction).run(*example()) for tolerance in tolerances]
        series[f"{construction}: bound"] = tolerances, [run.bound for run in runs]
        series[f"{construction}: measured error"] = tolerances, [run.error for run in runs]
    return series


def heads() -> Series:
    tolerances = [10.0**-k for k in range(1, 13)]
    return {
        c: (tolerances, [Interpreter(*CLASS, tolerance, c).heads for tolerance in tolerances]) for c in CONSTRUCTIONS
    }


proof.plot(
    "The certified bound and the measured error of the example program, on the interpreter of Theorem 3.1 for "
    "d = 2, n = 4, r = 4, d_h = 2, B_X = 1 and B_W = 1/2.",
    errors,
    x="tolerance ε",
    y="largest error in an entry",
    log="xy",
    styles=STYLES,
)
proof.plot("The heads that this interpreter needs.", heads, x="tolerance ε", y="heads", log="xy", beside=True)
