"""Execution of terms and constructions in float64, mpmath and balls."""
