"""Lets `python -m fewbits` stand for the command."""

from fewbits.cli import main

main()
