"""The frozen six-layer interpreter of Theorem 3.1: its heads and bounds as terms, and its weights to run.

>>> program, x = example()
>>> interpreter = Interpreter(d=2, n=4, r=4, d_h=2, B_X=1, B_W=0.5, eps=1e-3)
>>> run = interpreter.run(program, x)
>>> run.error <= run.bound <= interpreter.bound <= 1e-3
True
"""

from pathlib import Path

from attnproof.files import replacing
from attnproof.numeric.interpreter import export as _export
from attnproof.numeric.interpreter.interpreter import Interpreter, Run
from attnproof.numeric.interpreter.storage import read_input, read_program
from attnproof.numeric.interpreter.trials import Trial, example, trial
from attnproof.symbolic.constructions import bounds
from attnproof.symbolic.constructions.transformer import residual_attention, transformer
from attnproof.symbolic.constructions.units import (
    grid_point,
    kink_head,
    linear_head,
    paper_head,
    sigmoid,
    sigmoid_head,
    unit_head,
)

__all__ = [
    "Interpreter",
    "Run",
    "Trial",
    "bounds",
    "example",
    "export",
    "grid_point",
    "kink_head",
    "linear_head",
    "paper_head",
    "read_input",
    "read_program",
    "residual_attention",
    "sigmoid",
    "sigmoid_head",
    "transformer",
    "trial",
    "unit_head",
]


def export(interpreter: Interpreter, path: str | Path) -> None:
    """Writes the weights, as Definition 2.1 has them, to an `.npz` file. One that would not fit is refused at once."""
    _export.check_fits(interpreter.plan)
    with replacing(Path(path)) as stream:
        _export.write(interpreter.plan.layers, stream)
