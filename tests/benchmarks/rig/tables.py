"""Figures as Markdown on standard output. Progress goes to standard error."""

import os
import platform

import click


def percentile(values, share):
    return sorted(values)[min(int(len(values) * share), len(values) - 1)]


def figure(value):
    """About three significant digits."""
    if value is None:
        return ""
    return f"{value:,.{0 if abs(value) >= 100 else 1 if abs(value) >= 10 else 2}f}"


def print_table(headings, rows):
    for row in [headings, ["---"] * len(headings), *rows]:
        cells = (cell if isinstance(cell, str) else figure(cell) for cell in row)
        click.echo(f"| {' | '.join(cells)} |")
    click.echo()


def print_setting(text):
    click.echo(f"{os.cpu_count()} cores, Python {platform.python_version()}. {text}\n")


def progress(text):
    click.echo(text, err=True)
