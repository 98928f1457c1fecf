"""The arguments that the commands on proof scripts share."""

import typer

TARGETS = typer.Argument(
    metavar="[TARGET]...",
    help="universality, vocabulary, gallery, a script or a folder of scripts. With none, both papers.",
    show_default=False,
)
JOBS = typer.Option("--jobs", min=1, help="Worker processes; by default one for each core.", show_default=False)
TIMEOUT = typer.Option("--timeout", metavar="S", help="Seconds allowed for each claim.")
DEFAULT_TIMEOUT = 30.0
