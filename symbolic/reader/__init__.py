"""One reader for plain text, Unicode and LaTeX."""
