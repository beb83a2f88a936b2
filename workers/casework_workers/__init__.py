"""Background jobs, run by arq or inside the embedded server."""
