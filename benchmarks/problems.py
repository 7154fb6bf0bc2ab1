"""Requirements to design for: p, the most error, and the longest mean reaction."""

# Each reaction is the length of the shortest window counter that reaches the error.
SUITE = [
    ([0.9, 0.1], 1e-9, 35),
    ([0.6, 0.4], 1e-6, 553),
    ([0.75, 0.4], 1e-9, 269),
    ([0.4, 0.2], 1e-9, 730),
    ([0.9, 0.7], 1e-12, 732),
    ([0.5, 0.01], 1e-12, 91),
    ([0.55, 0.5], 1e-9, 14335),
    ([0.75, 0.7], 1e-6, 7191),
    ([0.99, 0.9], 1e-9, 707),
    ([0.01, 1e-4], 1e-9, 3908),
    ([0.001, 1e-6], 1e-9, 30805),
    ([0.3, 0.05], 1e-6, 174),
]

# The error and reaction of the paper's own star machine.
THREE_COINS = ([0.75, 0.4, 0.2], 2.739e-7, 573)

# Bad sync headers on a 10G Ethernet link, either side of the standard's 16 in 19,532.
LINK_ALARM = ([2e-4, 2e-3], 1e-7, 14000)
