"""Prompts that stack several programs, each with an I_n of its own, and the block Z that may flow through beneath."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np

from attnproof.numeric.interpreter.interpreter import positive
from attnproof.numeric.interpreter.layers import Layout
from attnproof.numeric.interpreter.lowering import Array, to_mpmath
from attnproof.numeric.interpreter.planner import Plan
from attnproof.numeric.interpreter.program import check_size, check_sizes, network, real_array
from attnproof.numeric.interpreter.steps import Network, Step
from attnproof.symbolic.errors import InputError


def stacked(parts: Sequence[Sequence[Step]], n: int, identity_after: int, **kept: int) -> Network:
    """X, then each part's blocks with I_n after so many of them, then the kept blocks. Only the first I_n is read."""
    checked = network(tuple(step for part in parts for step in part), n, identity_after, **kept)
    heights = {"X": checked.prompt.heights["X"]}
    for k, part in enumerate(parts):
        blocks = [(step.block, step.height) for step in part]
        blocks.insert(identity_after, (f"I {k}" if k else "I", n))
        heights |= dict(blocks)
    return Network(checked.steps, Layout(**heights, **kept), checked.keep)


def identities(layout: Network) -> dict[str, Array]:
    """The blocks that `stacked` adds."""
    return {name: np.eye(layout.n) for name in layout.prompt.heights if name.startswith("I ")}


def read_tokens(x: Any, d: int, n: int, B_X: float) -> Array:
    """A checked input of shape (d, n), or a batch of them."""
    inputs = real_array("the input X", x)
    if inputs.shape[-2:] != (d, n) or inputs.ndim > 3 or not inputs.size:
        raise InputError(f"the input X has shape {inputs.shape}, but must be (d, n) = ({d}, {n}) or a batch of those")
    check_size("the input X", inputs, B_X, "B_X")
    return inputs


@dataclass(frozen=True)
class Carried:
    """The rows of Z, which may be none, and a bound on its entries."""

    rows: int = 0
    size: float = 0.0

    @staticmethod
    def of(given: tuple[int, float] | None) -> "Carried":
        if given is None:
            return Carried()
        check_sizes(d_Z=given[0])
        return Carried(int(given[0]), positive("B_Z", given[1]))

    @property
    def heights(self) -> dict[str, int]:
        return {"Z": self.rows} if self.rows else {}

    def error(self, plan: Plan) -> float:
        error = plan.kept_error(self.size) if self.rows else 0.0
        if not error <= plan.eps:
            raise InputError(f"B_Z = {self.size:g} is too large to be carried within eps = {plan.eps:g}")
        return error

    def blocks(self, z: Any, n: int) -> dict[str, Array]:
        if (z is None) != (not self.rows):
            raise InputError("give Z if, and only if, the interpreter was built with `carries`")
        if z is None:
            return {}
        block = real_array("Z", z)
        if block.shape != (self.rows, n):
            raise InputError(f"Z has shape {block.shape}, but must be (d_Z, n) = ({self.rows}, {n})")
        check_size("Z", block, self.size, "B_Z")
        return {"Z": block}


def with_kept(batch: Array, blocks: dict[str, Array]) -> Array:
    """A batch of outputs with Z, if there is one, beneath each."""
    if "Z" not in blocks:
        return batch
    z = to_mpmath(blocks["Z"]) if batch.dtype == object else blocks["Z"]
    return np.concatenate([batch, np.broadcast_to(z, (len(batch), *z.shape))], axis=1)
