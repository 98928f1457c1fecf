"""The rules about real numbers."""

from attnproof.symbolic.kernel.steps import Rule

RULES: dict[str, Rule] = {}
