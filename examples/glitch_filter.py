"""A glitch filter for a DCF77 time-signal receiver that is sampled at 100 Hz.

The signal has one pulse of 100 or 200 ms in each second but the last of a minute. Give the path
of a recording, or none for a simulated one.
"""

import sys

import numpy as np

import fewbits

# Take about 3% of the samples to be wrong. Ask for at most one false edge in an hour, and to
# follow all but one edge in 2,000 within the shortest pulse, which would otherwise be lost.
glitch_filter = fewbits.design_core(
    [0.03, 0.97],
    false_alarm_every="1hour",
    within="100ms",
    confidence=0.9995,
    rate="100Hz",
    hysteresis=True,
)
print(f"{glitch_filter.core.state_bits} flip-flops: {glitch_filter.core}")

if len(sys.argv) > 1:
    signal = sys.argv[1]
else:
    second = np.arange(100) // 10 == 5
    signal = np.tile(second, 1800) ^ (np.random.default_rng(0).random(180_000) < 0.03)

wire = fewbits.Counter(states=2, mirrored=True)  # its decision is the last sample
for name, core in (("before", wire), ("after", glitch_filter)):
    print(f"{name}: {(fewbits.run(core, signal).changes + 1) // 2:,} pulses")
