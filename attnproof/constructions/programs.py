"""The rest of the first paper, to run: functions as prompts, composition, and the selector route.

>>> square = compile_formula("x^2", (-1, 1), 1e-2)
>>> run = Composition([square, square], n=3, B_X=1, eps=1e-3).run([[0.0, 0.5, 1.0]])
>>> run.output.round(1).tolist(), run.error <= run.bound <= 1e-3
([[0.0, 0.1, 1.0]], True)

`selectors`, `attention_network`, `grid_network` and `lookup` hold the same constructions as terms, for proof scripts.
"""

from pathlib import Path

from attnproof.files import replacing
from attnproof.numeric.programs import compiler as _compiler
from attnproof.numeric.programs.compiler import Compiled, compile_formula
from attnproof.numeric.programs.composition import ComposedRun, Composition, Stage
from attnproof.numeric.programs.eight_layers import NetworkInterpreter, attention_only
from attnproof.numeric.programs.heads import AttentionInterpreter
from attnproof.numeric.programs.lookup import LookupTransformer
from attnproof.numeric.programs.sequences import CompiledSequence, compile_sequence
from attnproof.symbolic.constructions import attention_network, grid_network, lookup, selectors

__all__ = [
    "AttentionInterpreter",
    "Compiled",
    "CompiledSequence",
    "ComposedRun",
    "Composition",
    "LookupTransformer",
    "NetworkInterpreter",
    "Stage",
    "attention_network",
    "attention_only",
    "compile_formula",
    "compile_sequence",
    "grid_network",
    "lookup",
    "save_program",
    "selectors",
]


def save_program(program: Compiled, path: str | Path) -> None:
    """Writes a compiled program, with its domain and bound, as `.npz` or `.safetensors`."""
    _compiler.require_suffix(Path(path))
    with replacing(Path(path)) as stream:
        _compiler.write(program, stream, Path(path).suffix)
