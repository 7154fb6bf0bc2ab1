"""Board tops, bitstreams, the serial link and its host side."""
