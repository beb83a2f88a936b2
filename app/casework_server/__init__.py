"""Starlette wiring, settings and the `casework` command."""
