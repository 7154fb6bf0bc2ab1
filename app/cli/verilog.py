"""The commands `verilog` and `vhdl`."""

from typing import Any

import click

from fewbits.cli.export_options import export_options
from fewbits.cli.options import output_option
from fewbits.cli.progress import progress


def _exporting(language: str, unit: str, summary: str) -> click.Command:
    """Make the command that exports in one `language`, whose design `unit` is named in its help.

    The command writes one file, by the function of the language's name, or else a whole bundle.
    """

    @click.command(language, help=summary)
    @click.argument("core")
    @click.option("--name", help=f"The {unit}'s name.  [default: fewbits_KIND]")
    @output_option(help="Write here instead of standard output.")
    @click.option(
        "--bundle",
        "folder",
        metavar="DIR",
        help="Write both languages here, with a datasheet, test benches and a FuseSoC file.",
    )
    @click.option("--p", metavar="P0,P1,...", help="State the exact figures for these hypotheses.")
    @export_options
    def command(core: str, output: str | None, folder: str | None, **options: Any) -> None:
        if folder is None:
            output = None if output == "-" else output
            from fewbits.verbs import verilog as verbs

            with progress():
                text = getattr(verbs, language)(core, output=output, **options)
            if output is None:
                click.echo(text.encode(), nl=False)  # As text, it would get CRLF on Windows.
        elif output is None:
            from fewbits.hdl.names import require_vhdl_name
            from fewbits.verbs.bundle import bundle

            if language == "vhdl" and options["name"] is not None:
                require_vhdl_name(options["name"])
            with progress():
                paths = bundle(core, folder, **options)
            click.echo("\n".join(map(str, paths)))
        else:
            raise click.UsageError("a bundle names its own files; leave out -o or --bundle")

    return command


verilog = _exporting("verilog", "module", "Export a core as one self-contained Verilog module.")
vhdl = _exporting("vhdl", "entity", "Export a core as one self-contained VHDL entity.")
