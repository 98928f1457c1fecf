"""Contexts on disk: their runs as JSON, or every position in an `.npz` that also holds that JSON."""

import json
import zipfile
import zlib
from collections.abc import Iterable
from fractions import Fraction
from os import PathLike
from pathlib import Path
from typing import Any, BinaryIO

import numpy as np

from attnproof.numeric.vocabulary.compiler import read_task
from attnproof.numeric.vocabulary.context import Context, Run
from attnproof.symbolic.errors import InputError

FORMAT = 1
SUFFIXES = (".npz", ".json")
MAX_BYTES = 50_000_000  # Of the JSON.
_DAMAGED = (ValueError, TypeError, LookupError, OverflowError, RecursionError, EOFError, zipfile.BadZipFile, zlib.error)


def require_suffix(path: Path) -> None:
    if path.suffix not in SUFFIXES:
        raise InputError(f"{path} must end in .npz, for every position, or in .json, for the runs alone")


def write_context(context: Context, stream: BinaryIO, suffix: str) -> None:
    record = json.dumps(_record(context)).encode() + b"\n"
    if suffix == ".json":
        stream.write(record)
        return
    X, Y = context.arrays()
    weights = context._task.weights
    B, C, U = (np.array(block, dtype=float) for block in (weights.B, weights.C, weights.U))
    runs = np.frombuffer(record, dtype=np.uint8)
    np.savez_compressed(stream, format=FORMAT, activation=context.activation, X=X, Y=Y, B=B, C=C, U=U, runs=runs)


def load_context(path: str | PathLike[str]) -> Context:
    """The context whose runs a file holds. No bound is stored: it is certified again when asked for."""
    path = Path(path)
    require_suffix(path)
    try:
        record = json.loads(_text(path))
        if record["format"] != FORMAT:
            raise InputError(f"{path} has context format {record['format']!r}, and this release reads format {FORMAT}")
        fixed = (record[name] for name in ("formulas", "domain", "activation", "encoding", "tokens", "B", "C", "U"))
        runs = (
            Run(int(start), int(stride), int(count), tuple(label)) for start, stride, count, label in record["runs"]
        )
        return Context(read_task(*fixed), tuple(runs))
    except InputError:
        raise
    except OSError as error:
        raise InputError(f"cannot read {path}: {error.strerror}") from error
    except _DAMAGED as error:
        raise InputError(f"{path} is not a context file, or is damaged") from error


def _text(path: Path) -> bytes:
    if path.suffix == ".json":
        with path.open("rb") as stream:
            text = stream.read(MAX_BYTES + 1)
    else:
        with zipfile.ZipFile(path) as archive, archive.open("runs.npy") as member:
            # Reads past the header by hand, since NumPy would first allocate whatever size the header claims.
            np.lib.format.read_magic(member)
            np.lib.format.read_array_header_1_0(member)
            text = member.read(MAX_BYTES + 1)
    if len(text) > MAX_BYTES:
        raise InputError(f"{path} holds more than {MAX_BYTES:,} bytes of runs, which is the limit")
    return text


def _record(context: Context) -> dict[str, Any]:
    task = context._task
    return {
        "format": FORMAT,
        "formulas": [str(target.term) for target in task.targets],
        "domain": [str(end) for end in task.targets[0].ends],
        "activation": task.activation,
        "encoding": task.encoding.name,
        "tokens": _exact([task.token]),
        **{name: _exact(getattr(task.weights, name)) for name in "BCU"},
        # As text, because many JSON readers round a large integer.
        "runs": [[str(run.start), str(run.stride), str(run.count), run.label] for run in context.runs],
    }


def _exact(rows: Iterable[Iterable[Fraction]]) -> list[list[str]]:
    return [[str(entry) for entry in row] for row in rows]
