"""The smallest FPGA hardware for a question about a bit stream, with its exact error."""

import lazy_loader

# The names are listed in __init__.pyi. Each loads on first use, so models never load Amaranth.
__getattr__, __dir__, __all__ = lazy_loader.attach_stub(__name__, __file__)
