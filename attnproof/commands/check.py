"""`attnproof check`."""

from pathlib import Path
from typing import Annotated
from urllib.parse import quote

import typer

from attnproof.commands import _checking


def command(
    targets: Annotated[list[str] | None, _checking.TARGETS] = None,
    only: Annotated[
        list[str] | None, typer.Option("--only", metavar="GLOB", help="Only these claims. A single one is explained.")
    ] = None,
    jobs: Annotated[int | None, _checking.JOBS] = None,
    timeout: Annotated[float, _checking.TIMEOUT] = _checking.DEFAULT_TIMEOUT,
    certificates: Annotated[
        Path | None, typer.Option("--certificates", metavar="DIR", help="Save a certificate for each proved claim.")
    ] = None,
    as_json: Annotated[bool, typer.Option("--json", help="Print only JSON.")] = False,
) -> None:
    """Check the claims of proof scripts."""
    from attnproof.files import write_text
    from attnproof.reports.data import to_json
    from attnproof.reports.terminal import show
    from attnproof.runner import check
    from attnproof.scripts import load_all
    from attnproof.symbolic.storage import dumps

    papers = load_all(targets or [])
    results = check(papers, only=only or [], jobs=jobs, timeout=timeout, certificates=certificates is not None)
    for result in results:
        if certificates is not None and result.outcome.certificate is not None:
            folder = certificates / result.paper
            folder.mkdir(parents=True, exist_ok=True)
            write_text(folder / f"{quote(result.claim.id, safe='')}.json", dumps(result.outcome.certificate))
    if as_json:
        print(to_json(results))
    else:
        show(results, explain=bool(only) and len(results) == 1)
    raise typer.Exit(0 if all(result.as_expected for result in results) else 1)
