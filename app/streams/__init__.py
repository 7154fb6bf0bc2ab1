"""Feeds a stream of samples to hardware, and writes what comes out."""
