"""The trusted code. Nothing here imports the search, and only `check.py` accepts a proof."""
