"""`attnproof compile`: turns a formula into a program for the interpreter."""

from pathlib import Path
from typing import Annotated

import typer

from attnproof.commands import _interpreter as shared

TAKES_TEXT = True


def command(
    formula: Annotated[str, typer.Argument(metavar="FORMULA", help="A function of x, in plain text or LaTeX.")],
    domain: Annotated[tuple[str, str], typer.Option(metavar="LO HI", help="The interval of x.")],
    eps: Annotated[str, typer.Option(metavar="E", help="The largest error allowed.")],
    output: Annotated[
        Path | None, typer.Option("--output", "-o", metavar="PROGRAM", help="An .npz or .safetensors file to write.")
    ] = None,
    as_json: Annotated[bool, shared.JSON] = False,
) -> None:
    """Compile a formula to a program that applies it to every token, with a certified uniform error."""
    from attnproof.constructions.programs import compile_formula, save_program
    from attnproof.numeric.interpreter.program import Program
    from attnproof.numeric.programs.compiler import require_suffix
    from attnproof.reports.escape import printable

    if output is not None:
        require_suffix(output)
    compiled = compile_formula(formula, domain, eps)
    if output is not None:
        save_program(compiled, output)
    program = Program.of(compiled)
    if as_json:
        sizes = {name: getattr(program, name) for name in ("d", "r", "d_h", "B_W")}
        shared.print_json({**sizes, "domain": compiled.domain, "bound": compiled.bound, "norm": "uniform"})
        return
    print(f"program  d = 1, r = {program.r}, d_h = 1, B_W = {shared.at_most(program.B_W)}")
    print("error    at most {}, uniformly on [{:g}, {:g}]".format(shared.at_most(compiled.bound), *compiled.domain))
    print("not written: name a file with -o" if output is None else f"written  {printable(str(output))}")
