"""The bundled proof scripts. They are found by path and run like a user's."""
