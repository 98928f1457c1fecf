"""Contexts over a finite vocabulary, and lower bounds without a positional encoding."""
