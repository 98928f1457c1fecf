"""Untrusted search for proofs and for points. A mistake here costs an `unknown`, never a wrong verdict."""
