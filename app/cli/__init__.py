"""The `fewbits` command. Its modules import the rest only when they run, to keep --help quick."""

import sys
from typing import NoReturn

import click

from fewbits.cli.analyze import analyze
from fewbits.cli.audit import audit
from fewbits.cli.build import build
from fewbits.cli.check import check
from fewbits.cli.compare import compare
from fewbits.cli.demo import demo
from fewbits.cli.design import design
from fewbits.cli.fit import fit
from fewbits.cli.health import health
from fewbits.cli.interrupt import watch_for_ctrl_c
from fewbits.cli.play import play
from fewbits.cli.prove import prove
from fewbits.cli.report import report
from fewbits.cli.run import run
from fewbits.cli.verilog import verilog, vhdl
from fewbits.cli.virtual import virtual
from fewbits.spec.errors import FewbitsError


@click.group(
    commands=[
        demo,
        fit,
        design,
        health,
        check,
        analyze,
        audit,
        run,
        compare,
        play,
        report,
        verilog,
        vhdl,
        prove,
        build,
        virtual,
    ],
    context_settings={
        "help_option_names": ["-h", "--help"],
        "max_content_width": 100,
        "show_default": True,
    },
)
@click.version_option(package_name="fewbits")
def fewbits() -> None:
    """The smallest FPGA hardware for a question about a bit stream, and its exact error.

    A CORE is written kind:key=value,key=value, or is a JSON file that `design -o` saved.
    """


def main(arguments: list[str] | None = None) -> NoReturn:
    """Run the command, and turn every failure into one line on standard error and an exit status.

    Bad usage and a file's error give 2, Ctrl-C the shell's usual 130, and our own errors their own
    status.
    """
    sys.stdout.reconfigure(errors="backslashreplace")  # type: ignore[union-attr]
    if arguments is None:  # a program that passes its own keeps its own handling of signals
        watch_for_ctrl_c()
    try:
        sys.exit(fewbits.main(arguments, "fewbits", standalone_mode=False) or 0)
    except click.exceptions.NoArgsIsHelpError as error:
        error.show()
        sys.exit(error.exit_code)
    except click.ClickException as error:
        _fail(error.format_message(), 2)
    except FewbitsError as error:
        _fail(str(error), error.exit_status)
    except OSError as error:
        _fail(f"{error.filename}: {error.strerror}" if error.filename else str(error), 2)
    except click.Abort:
        _fail("interrupted", 130)


def _fail(message: str, status: int) -> NoReturn:
    click.echo(f"fewbits: {' '.join(message.split())}", err=True)
    sys.exit(status)
