"""Runs the functions in each module's FIGURES, and writes their rows into the docs."""

import importlib
import pkgutil
import re

import click

import benchmarks
from benchmarks import ROOT, Unavailable
from fewbits.cli.tables import markdown


def all_figures():
    names = [module.name for module in pkgutil.iter_modules(benchmarks.__path__)]
    modules = [importlib.import_module(f"benchmarks.{name}") for name in names if name[0] != "_"]
    return {name: rows for each in modules for name, rows in getattr(each, "FIGURES", {}).items()}


def publish(name, table):
    block = re.compile(rf"(<!-- figures: {re.escape(name)} -->\n).*?(<!-- end -->)", re.DOTALL)
    for page in [ROOT / "README.md", *(ROOT / "docs").rglob("*.md")]:
        text, count = block.subn(lambda ends: f"{ends[1]}{table}\n{ends[2]}", page.read_text())
        if count:
            page.write_text(text)


@click.command()
@click.argument("names", nargs=-1)
@click.option("--list", "only_list", is_flag=True, help="Name the tables and stop.")
def main(names, only_list):
    """Measure the named tables, or all, and rewrite them in the docs."""
    figures = all_figures()
    if only_list:
        return click.echo("\n".join(figures))
    for name in set(names) - set(figures):
        raise click.UsageError(f"there is no table {name!r}; see --list")
    for name in names or figures:
        try:
            table = markdown(figures[name]())
        except Unavailable as reason:
            click.echo(f"{name}: skipped, {reason}\n")
            continue
        click.echo(f"{name}\n{table}\n")
        publish(name, table)
    return None


if __name__ == "__main__":
    main()
