"""The second paper: its transformer as terms, contexts over a finite vocabulary, and error floors."""

from os import PathLike
from pathlib import Path

from attnproof.files import replacing
from attnproof.numeric.vocabulary.compiler import compile_context
from attnproof.numeric.vocabulary.context import Context, Run
from attnproof.numeric.vocabulary.floor import Floor, error_floor
from attnproof.numeric.vocabulary.storage import load_context, require_suffix, write_context
from attnproof.symbolic.constructions.vocabulary import Transformer, homogeneous, network_prompt, softmax_prompt

__all__ = [
    "Context",
    "Floor",
    "Run",
    "Transformer",
    "compile_context",
    "error_floor",
    "homogeneous",
    "load_context",
    "network_prompt",
    "save_context",
    "softmax_prompt",
]


def save_context(context: Context, path: str | PathLike[str]) -> None:
    """Writes the runs to a `.json` file, or X, Y and the runs to an `.npz` file."""
    path = Path(path)
    require_suffix(path)
    with replacing(path) as stream:
        write_context(context, stream, path.suffix)
