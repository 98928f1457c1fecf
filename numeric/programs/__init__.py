"""Programs for the interpreter: compiled from functions, converted from networks, and composed."""
