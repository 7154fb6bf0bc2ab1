"""An early warning for a 10G Ethernet link, fed with a one for each bad sync header.

IEEE 802.3 prescribes the window of its own error-rate monitor, so this is an addition to that
monitor and not a conforming replacement.
"""

import fewbits

P = [2e-4, 2e-3]  # bad headers on a marginal link, and on a failing one

alarm = fewbits.design_core(P, error=1e-7, reaction="89us", rate="156.25MHz")
standard = fewbits.Window(length=19532, thresholds=[16], decisions=[0, 1])

for name, core in (("window", standard), ("designed", alarm.core)):
    figures = fewbits.analyze(core, P)
    print(
        f"{name}: {fewbits.report(core).flip_flops} flip-flops, error {figures.error:.2g}, "
        f"mean reaction {figures.reaction:,.0f} blocks"
    )

fewbits.verilog(alarm, name="link_alarm", output="link_alarm.v")
