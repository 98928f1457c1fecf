"""`attnproof context`: compiles a formula to a context over a finite vocabulary."""

import json
from pathlib import Path
from typing import Annotated

import typer

TAKES_TEXT = True


def command(
    formula: Annotated[str, typer.Argument(metavar="FORMULA", help="A function of x, in plain text or LaTeX.")],
    domain: Annotated[tuple[str, str], typer.Option(metavar="LO HI", help="The interval of x.")],
    eps: Annotated[str, typer.Option(metavar="E", help="The largest error allowed.")],
    activation: Annotated[str, typer.Option(metavar="A", help="relu, tanh or exp.")] = "relu",
    encoding: Annotated[
        str | None,
        typer.Option(metavar="NAME", help="plane, box or ball. By default the smallest that the activation allows."),
    ] = None,
    search: Annotated[bool, typer.Option(help="First look for a context of at most 1,000 positions.")] = True,
    output: Annotated[
        Path | None,
        typer.Option("--output", "-o", metavar="FILE", help="An .npz for every position, or a .json for the runs."),
    ] = None,
    as_json: Annotated[bool, typer.Option("--json", help="Print only JSON.")] = False,
) -> None:
    """Compile a formula to a context over a finite vocabulary, with a certified error."""
    from attnproof.constructions.vocabulary import compile_context, save_context
    from attnproof.numeric.vocabulary.context import magnitude, rounded_up
    from attnproof.numeric.vocabulary.storage import require_suffix
    from attnproof.reports.escape import printable

    if output is not None:
        require_suffix(output)
    context = compile_context(formula, domain, eps, activation=activation, encoding=encoding, search=search)
    if output is not None:
        save_context(context, output)
    if as_json:
        fields = {name: getattr(context, name) for name in ("activation", "encoding", "length", "labelled", "bound")}
        print(json.dumps({"format": 1, **fields, "runs": len(context.runs)}))
        return
    print(f"activation  {context.activation}, with an encoding that is dense in the {context.encoding}")
    print(f"length      {magnitude(context.length)}")
    print(f"labelled    {magnitude(context.labelled)}, stored as {len(context.runs):,} runs")
    print(f"error       at most {rounded_up(context.bound)}, certified on the whole domain")
    if output is not None:
        print(f"written to  {printable(str(output))}")
