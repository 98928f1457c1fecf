"""`attnproof run`."""

from pathlib import Path
from typing import Annotated, Any

import typer

from attnproof.commands import _interpreter as shared

_PROGRAMS = typer.Argument(metavar="[PROGRAM]...", help="An .npz or .safetensors file. With none, an example runs.")
_INPUT = typer.Option("--input", help="A (d, n) array or a batch of them, as .npy or CSV. By default, a seeded one.")
_ENGINE = typer.Option("--engine", help="By default, the fastest that is accurate enough.")
_CONSTRUCTION = typer.Option("--construction", help="The unit. By default compact, or paper for the active engine.")
_TOKENS = 4  # Of a seeded input.


def command(
    programs: Annotated[list[Path] | None, _PROGRAMS] = None,
    input_file: Annotated[Path | None, _INPUT] = None,
    eps: Annotated[float, shared.EPS] = 1e-3,
    construction: Annotated[shared.Construction | None, _CONSTRUCTION] = None,
    engine: Annotated[shared.Engine | None, _ENGINE] = None,
    d: Annotated[int | None, shared.D] = None,
    n: Annotated[int | None, shared.N] = None,
    r: Annotated[int | None, shared.R] = None,
    dh: Annotated[int | None, shared.DH] = None,
    bx: Annotated[float | None, shared.BX] = None,
    bw: Annotated[float | None, shared.BW] = None,
    as_json: Annotated[bool, shared.JSON] = False,
) -> None:
    """Execute a program on the frozen interpreter, and compare the output with the program's own.

    The class is by default the smallest that holds the files. Without --bw, its ranges are fitted to the program.
    """
    from attnproof.numeric.interpreter.interpreter import Interpreter
    from attnproof.numeric.interpreter.program import Program
    from attnproof.numeric.interpreter.storage import read_input, read_program
    from attnproof.numeric.interpreter.summary import the_class
    from attnproof.numeric.interpreter.trials import example
    from attnproof.symbolic.errors import InputError

    if programs and len(programs) > 1:
        raise InputError("run takes one program")
    program = Program.of(read_program(programs[0]) if programs else example()[0])
    x = read_input(input_file) if input_file else _seeded(program.d, _either(n, _TOKENS), _either(bx, 1.0))
    interpreter = Interpreter(
        _either(d, program.d),
        _either(n, x.shape[-1]),
        _either(r, program.r),
        _either(dh, program.d_h),
        _either(bx, float(abs(x).max()) or 1.0),
        _either(bw, program.B_W or 1.0),
        eps,
        str(construction or ("paper" if engine == "active" else "compact")),
        ranges_from=[program] if bw is None else [],
    )
    run = interpreter.run(program, x, engine and engine.value)
    shared.print_note(run.note)
    result = {
        "class": the_class(interpreter),
        "input": x.tolist(),
        "output": run.output.astype(float).tolist(),
        "target": run.target.astype(float).tolist(),
        "error": run.error,
        "bound": run.bound,
        "class_bound": None if bw is None else interpreter.bound,
        "rounding": run.rounding,
        "heads": run.heads,
        "engine": run.engine,
        "note": run.note,
    }
    if run.engine == "mpmath":
        result["digits"] = {"output": _digits(run.output, eps), "target": _digits(run.target, eps)}
    (shared.print_json if as_json else _show)(result)
    raise typer.Exit(0 if run.error <= run.bound else 1)


def _either(flag: Any, default: Any) -> Any:
    return default if flag is None else flag


def _seeded(d: int, n: int, B_X: float) -> Any:
    import numpy as np

    from attnproof.numeric.interpreter.interpreter import positive
    from attnproof.numeric.interpreter.program import check_sizes

    check_sizes(n=n)
    return positive("B_X", B_X) * np.random.default_rng(0).uniform(-1, 1, (d, n)).round(2)


def _digits(values: Any, eps: float) -> Any:
    """As text, since a JSON number would be read as a float64."""
    import math

    import mpmath
    import numpy as np

    digits = 20 + max(math.ceil(-math.log10(eps)), 0)
    return np.frompyfunc(lambda value: mpmath.nstr(value, digits), 1, 1)(values).tolist()


def _show(result: dict[str, Any]) -> None:
    import numpy as np

    fitted = ", with ranges fitted to the program" if result["class_bound"] is None else ""
    print(shared.describe(result["class"]) + fitted)
    for name in ("input", "output", "target"):
        print(f"\n{name}\n{np.array2string(np.array(result[name]), precision=6, threshold=200, max_line_width=120)}")
    print(f"\nerror     {result['error']:.4g}")
    print(f"bound     {shared.at_most(result['bound'])}, for this program on the class's inputs, in exact arithmetic")
    if result["rounding"] is None:
        print("rounding  not measured: mpmath would take too long")
    else:
        print(f"rounding  {result['rounding']:.2g}, against mpmath at a higher precision")
    print(f"heads     {result['heads']:,}")
    print(f"engine    {result['engine']}")
