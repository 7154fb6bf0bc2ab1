import click

from fewbits.cli.progress import progress


@click.command()
@click.argument("core")
@click.option("--name", help="The module's name.  [default: fewbits_KIND]")
@click.option("-o", "--output", metavar="FILE", help="Write here instead of standard output.")
def verilog(core: str, name: str | None, output: str | None) -> None:
    """Export a core as one self-contained Verilog module."""
    from fewbits.verbs.verilog import verilog

    with progress():
        text = verilog(core, name, output)
    if output is None:
        click.echo(text, nl=False)
