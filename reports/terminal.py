"""Results on the terminal: a table of many claims, or the whole story of one."""

from collections import Counter
from collections.abc import Iterator, Mapping, Sequence
from itertools import groupby

from rich.console import Console
from rich.table import Table
from rich.text import Text

from attnproof.reports.escape import printable
from attnproof.reports.slack import Tightness
from attnproof.symbolic.claims import Claim, Result
from attnproof.symbolic.text import brief

COLOURS = {"proved": "green", "checked": "cyan", "defined": "blue", "assumed": "yellow", "unknown": "magenta"}
PIPE_WIDTH = 160


def show(results: Sequence[Result], *, explain: bool, tightness: Mapping[Claim, Tightness] | None = None) -> None:
    console = Console(highlight=False, markup=False, emoji=False)
    if not console.is_terminal:
        console.width = PIPE_WIDTH
    for paper, group in groupby(results, key=lambda result: result.paper) if not explain else ():
        _print(console, _table(paper, list(group)))
    for result in results:
        if explain or not result.as_expected:
            _details(console, result, _verdict(result), explanation(result))
        if tightness and result.claim in tightness:
            _details(console, result, Text("tightness"), tightness[result.claim].rows(result.claim))
    if tightness is not None and not tightness:
        console.print("None of these claims is a proved bound, so there is no tightness to report.")
    console.print(summary(results), soft_wrap=True)


def _details(console: Console, result: Result, title: Text, rows: Iterator[tuple[str, str]]) -> None:
    console.print(Text.assemble((printable(result.claim.id), "bold"), ": ", title))
    details = Table.grid(padding=(0, 2), pad_edge=True)
    details.add_column(style="dim", no_wrap=True)
    details.add_column(overflow="fold")
    for heading, line in rows:
        details.add_row(heading, Text(printable(line)))
    _print(console, details)


def _print(console: Console, table: Table) -> None:
    """Without the spaces that pad each row to the table's width."""
    for segments in console.render_lines(table, pad=False):
        line = Text.assemble(*((segment.text, segment.style or "") for segment in segments))
        line.rstrip()
        console.print(line, soft_wrap=True)
    console.print()


def summary(results: Sequence[Result]) -> str:
    counts = ", ".join(f"{count} {verdict}" for verdict, count in Counter(r.verdict for r in results).most_common())
    surprises = sum(not result.as_expected for result in results)
    ending = f"{surprises} not as expected" if surprises else "all as expected"
    return f"{len(results)} claim{'s' * (len(results) != 1)}: {counts or 'none'}; {ending}"


def ranges(equations: Sequence[int | str]) -> str:
    """Equation numbers as a paper writes them.

    >>> ranges([13, 14, 15, 22])
    '(13)-(15), (22)'
    """
    runs: list[list[int | str]] = []
    for number in equations:
        if runs and isinstance(number, int) and runs[-1][-1] == number - 1:
            runs[-1].append(number)
        else:
            runs.append([number])
    return ", ".join(f"({run[0]})" if len(run) == 1 else f"({run[0]})-({run[-1]})" for run in runs)


def explanation(result: Result) -> Iterator[tuple[str, str]]:
    """Headings and lines that say what a claim is and what became of it."""
    claim, outcome, shown = result.claim, result.outcome, result.claim.shown()
    rows = {
        "says": claim.says,
        "statement": "\n".join(brief(goal, 1200) for goal in shown.goals),
        "choosing": ", ".join(f"{variable} = {brief(value, 400)}" for variable, value in shown.chosen),
        "assumptions": ", ".join(brief(assumption, 400) for assumption in shown.assumptions),
        "where": "\n".join(f"{symbol} = {brief(meaning, 400)}" for symbol, meaning in shown.names),
        "equations": ranges(claim.equations),
        "method": outcome.method,
        "scope": outcome.scope,
        "reason": outcome.reason,
        "witness": ", ".join(f"{name} = {value}" for name, value in (outcome.witness or {}).items()),
        "severity": claim.severity or "",
        "repair": claim.repair,
        "uses": ", ".join(dict.fromkeys(use.id for use in claim.uses)),
        "after repairs": ", ".join(result.repairs),
        "rests on": ", ".join(result.rests_on),
        "stated at": f"{claim.place.file.name}:{claim.place.line}",
    }
    return ((heading, line) for heading, line in rows.items() if line)


def _verdict(result: Result) -> Text:
    verdict = Text(result.label, COLOURS.get(result.verdict, "red"))
    return verdict if result.as_expected else verdict.append(f" (expected {result.claim.expect})", "bold red")


def _note(result: Result) -> str:
    outcome = result.outcome
    note = outcome.reason or outcome.scope
    note = note if len(note) <= 220 else f"{note[:219]}…"
    rests = f"rests on {', '.join(result.rests_on)}" if result.rests_on else ""
    return "; ".join(filter(None, (result.claim.severity, note, rests)))


def _table(paper: str, results: Sequence[Result]) -> Table:
    table = Table(title=Text(printable(paper), "bold"), title_justify="left", box=None, pad_edge=False)
    table.add_column("claim", overflow="fold", min_width=min(44, max(len(r.claim.id) for r in results)))
    table.add_column("verdict", min_width=9)
    table.add_column("equations", max_width=18)
    table.add_column("note", overflow="fold")
    for result in results:
        cells = (ranges(result.claim.equations), _note(result))
        table.add_row(Text(printable(result.claim.id)), _verdict(result), *(Text(printable(cell)) for cell in cells))
    return table
