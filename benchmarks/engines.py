"""The speed of the interpreter's engines, in CPU time. Run with one BLAS thread: python benchmarks/engines.py"""

import resource
import time
from collections.abc import Callable
from functools import partial

import numpy as np

from attnproof.numeric.interpreter.interpreter import Interpreter, outputs
from attnproof.numeric.interpreter.trials import draw, random_program

CLASS = (2, 4, 4, 2, 1, 0.5)
BATCH = 8
rng = np.random.default_rng(0)


def seconds(work: Callable[[], object], repeats: int) -> float:
    """The least CPU time of several runs, after one that fills the caches."""
    times = []
    for _ in range(repeats + 1):
        start = time.process_time()
        work()
        times.append(time.process_time() - start)
    return min(times[1:])


def with_heads(heads: float) -> Interpreter:
    return Interpreter(*CLASS, 1e-2 * Interpreter(*CLASS, 1e-2, "paper").heads / heads, "paper")


def main() -> None:
    matrices, x = random_program(rng, 2, 4, 2, 0.5).matrices(), draw(rng, (BATCH, 2, 4), 1)

    def job(interpreter: Interpreter, engine: str, inputs: int = BATCH) -> Callable[[], np.ndarray]:
        return partial(outputs, interpreter.plan, matrices, x[:inputs], engine)

    million = with_heads(1e6)
    for inputs in (1, BATCH):
        dense, active = job(million, "dense", inputs), job(million, "active", inputs)
        slow, fast = seconds(dense, 2), seconds(active, 50)
        print(
            f"{million.heads:,} heads, batch of {inputs}: dense {slow:.3f} s, active {1e3 * fast:.2f} ms, "
            f"ratio {slow / fast:.0f}, difference {abs(dense() - active()).max():.1e}"
        )

    coarse, fine = (seconds(job(Interpreter(*CLASS, eps, "paper"), "active"), 50) for eps in (1e-2, 1e-4))
    print(f"active at eps = 1e-4 takes {fine / coarse:.2f} times as long as at 1e-2")

    for heads in (1e5, 1e6, 1e7):
        interpreter = with_heads(heads)
        each = seconds(job(interpreter, "dense", 1), 1) / interpreter.heads
        print(f"dense at {interpreter.heads:,} heads: {1e9 * each:.0f} ns a head")
    print(f"peak memory {resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / 1e3:.0f} MB (ru_maxrss, as on Linux)")

    start = time.process_time()
    large = Interpreter(8, 16, 32, 8, 1, 1 / 8, 1e-3)
    planning = time.process_time() - start
    run = partial(large.run, random_program(rng, 8, 32, 8, 1 / 8), draw(rng, (8, 16), 1))
    print(
        f"(8, 16, 32, 8, 1, 1/8), compact, {large.heads:,} heads: planned in {planning:.1f} s, "
        f"{seconds(run, 3):.3f} s an input, error {run().error:.1e}, bound {run().bound:.1e}"
    )


if __name__ == "__main__":
    main()
