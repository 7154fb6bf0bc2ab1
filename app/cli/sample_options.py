"""The options of every command that reads a sample file. They are keywords of `Samples`."""

import click

from fewbits.cli.options import option_group, switch

sample_options = option_group(
    click.option(
        "--format",
        metavar="text|hex|table|bytes|packed|npy|vcd|waves|sigrok",
        help="Format of the sample file, where its content leaves a doubt.",
    ),
    click.option("--column", metavar="NAME|N", help="Table column of samples; N counts from 1."),
    click.option("--channel-column", metavar="NAME|N", help="Table column of a bank's channels."),
    click.option("--signal", metavar="NAME", help="Signal to sample; NAME[3] is one of its bits."),
    click.option("--clock", metavar="NAME", help="Sample on its rising edges; !NAME for falling."),
    click.option("--valid", metavar="NAME", help="Keep samples where it is high; !NAME for low."),
    click.option("--sample-rate", metavar="RATE", help="Sample a file with times, as at 1MHz."),
    switch("--every-row", help="Each row is a sample, whatever its time."),
    click.option("--ones", metavar="CONDITION", help="Cells that are ones: '>1.65', BAD, '!=OK'."),
    click.option("--time-unit", metavar="UNIT", help="Of times that state none: s, ms, us, ns..."),
    click.option("--radix", metavar="RADIX", help="Of cells that state none: bin, oct, dec, hex."),
    switch("--lsb-first", help="Packed bytes start at their lowest bit."),
)
