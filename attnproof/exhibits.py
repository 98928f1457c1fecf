"""The half of a `Proof` that adds tables and plots to the report."""

from typing import Any


class Exhibits:
    def __init__(self) -> None:
        self._exhibits: list[Any] = []
