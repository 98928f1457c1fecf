"""Finds proof scripts, runs them, and collects what they state."""

import ast
import importlib
import runpy
import sys
import traceback
from collections.abc import Iterator, Sequence
from contextlib import contextmanager, redirect_stdout
from pathlib import Path

import attnproof.proofs
from attnproof import proof as proof_module
from attnproof.proof import Proof
from attnproof.symbolic.claims import Constant, Paper
from attnproof.symbolic.errors import InputError
from attnproof.symbolic.graph import ordered

PAPERS = ("universality", "vocabulary")
BUNDLED = {name: Path(attnproof.proofs.__file__).parent / name for name in (*PAPERS, "gallery")}


def load_all(targets: Sequence[str]) -> list[Paper]:
    """The papers that the targets name; with no target, the two that are audited."""
    return [load(target) for target in dict.fromkeys(targets or PAPERS)]


def load(target: str | Path) -> Paper:
    """A bundled name, a script, or a folder of scripts. `./gallery` is a folder, and `gallery` the bundled one."""
    path = BUNDLED[target] if isinstance(target, str) and target in BUNDLED else Path(target)
    if not path.exists():
        raise InputError(f"{target}: no such script or folder; the bundled ones are {', '.join(BUNDLED)}")
    files = scripts_in(path) if path.is_dir() else [path]
    # A script that a sibling imports runs twice. Its last run stands for both.
    by_file: dict[Path, list[Proof]] = {}
    with _importing_from(path if path.is_dir() else path.parent):
        for file in files:
            made = _run(file)
            by_file |= {p._place.file.resolve(): [q for q in made if q._place.file == p._place.file] for p in made}
    proofs = [proof for made in by_file.values() for proof in made]
    for proof in proofs:
        if not (proof._claims or proof._constants or proof._exhibits):
            raise InputError(f"{proof._place}: this proof states no claim")
    if not any(proof._claims or proof._constants for proof in proofs):
        raise InputError(f"{path}{'' if path.is_dir() else ':1'}: no claim is stated here")
    claims = tuple(claim for proof in proofs for claim in proof._claims)
    constants = tuple(constant for proof in proofs for constant in proof._constants)
    ordered(claims)
    _refuse_repeats(constants)
    name = path.resolve().name if path.is_dir() else path.stem
    title = _folder_title(path) or (proofs[0].title if len(proofs) == 1 else "") or name
    return Paper(name, title, path, claims, constants, tuple(e for proof in proofs for e in proof._exhibits))


def scripts_in(folder: Path) -> list[Path]:
    """The `.py` files directly in a folder, but for helpers (`_*.py`) and what belongs to pytest."""
    skipped = ("_*", ".*", "test_*", "*_test.py", "conftest.py", "setup.py")
    return sorted(file for file in folder.glob("*.py") if file.is_file() and not any(map(file.match, skipped)))


def _folder_title(path: Path) -> str:
    """A folder's title is the docstring of its `__init__.py`, which is read and not run."""
    try:
        return (ast.get_docstring(ast.parse((path / "__init__.py").read_bytes())) or "").partition("\n")[0]
    except (OSError, SyntaxError, ValueError):
        return ""


def _refuse_repeats(constants: Sequence[Constant]) -> None:
    seen: dict[str, Constant] = {}
    for constant in constants:
        if (first := seen.setdefault(constant.name, constant)) is not constant:
            raise InputError(f"{constant.place}: the constant {constant.name!r} is already pinned at {first.place}")


@contextmanager
def _importing_from(folder: Path) -> Iterator[None]:
    """Lets scripts import their siblings, and forgets those afterwards, since another folder may use the same names."""
    root, before, caching = folder.resolve(), set(sys.modules), sys.dont_write_bytecode
    # Last, so that a script named `numbers.py` cannot hide a library. Bytecode could outlive an edit within a second.
    sys.path.append(str(root))
    sys.dont_write_bytecode = True
    importlib.invalidate_caches()
    try:
        yield
    finally:
        sys.path.remove(str(root))
        sys.dont_write_bytecode = caching
        for name in set(sys.modules) - before:
            if Path(getattr(sys.modules[name], "__file__", None) or "/").parent == root:
                del sys.modules[name]


def _run(file: Path) -> list[Proof]:
    made: list[Proof] = []
    proof_module.created = made
    try:
        with redirect_stdout(sys.stderr):  # What a script prints must not spoil `--json`.
            runpy.run_path(str(file), run_name="__attnproof__")
    except (Exception, SystemExit) as error:
        raise InputError(_described(error, file)) from None
    finally:
        proof_module.created = None
    return made


def _described(error: BaseException, file: Path) -> str:
    """The script's line and the cause."""
    if isinstance(error, SyntaxError):
        return f"{error.filename or file}:{error.lineno or 1}: {type(error).__name__}: {error.msg}"
    folder = file.resolve().parent
    frames = [f for f in traceback.extract_tb(error.__traceback__) if Path(f.filename).resolve().parent == folder]
    place = f"{frames[-1].filename}:{frames[-1].lineno}" if frames else f"{file}:1"
    cause = str(error) if isinstance(error, InputError) else f"{type(error).__name__}: {error}".rstrip(": ")
    return f"{place}: {' '.join(cause.split())[:500]}"
