"""The UART against waveforms that numpy makes and reads."""

import numpy as np
from amaranth.sim import Simulator
from hypothesis import given
from hypothesis import strategies as st

from fewbits.boards.uart import Receiver, Transmitter
from fewbits.boards.virtual import decode, encode

DIVISORS = st.sampled_from([12, 25, 27])
MESSAGES = st.binary(min_size=1, max_size=4)


def simulate(hardware, bench):
    simulator = Simulator(hardware)
    simulator.add_clock(1e-6)
    simulator.add_testbench(bench)
    simulator.run()


def received(divisor, levels):
    receiver, heard = Receiver(divisor), bytearray()

    async def bench(context):
        for level in [*levels, *[1] * 12 * divisor]:
            context.set(receiver.line, int(level))
            *_, valid, byte = await context.tick().sample(receiver.valid, receiver.byte)
            heard.extend([byte] * valid)

    simulate(receiver, bench)
    return heard


def test_a_frame_is_a_start_bit_the_bits_from_the_lowest_and_a_stop_bit():
    frame = [0, 1, 1, 0, 0, 0, 0, 1, 0, 1]
    assert encode(b"\x43", 1).tolist() == frame
    assert decode(np.repeat(np.uint8(frame), 4), 4)[0] == b"\x43"


@given(MESSAGES, DIVISORS, st.floats(0.97, 1.03))
def test_the_receiver_bears_a_sender_three_percent_off(message, divisor, skew):
    assert received(divisor, encode(message, divisor * skew)) == message


def test_the_receiver_ignores_a_glitch():
    assert received(12, [1, 0, 0, 0, 1]) == b""


def test_the_receiver_drops_a_frame_without_a_stop_bit():
    assert received(12, [0] * 115) == b""


@given(MESSAGES, DIVISORS)
def test_the_transmitter_is_exact_to_the_clock(message, divisor):
    transmitter, levels, pending = Transmitter(divisor), [], list(message)

    async def bench(context):
        for _ in range(10 * divisor * len(message)):
            context.set(transmitter.i.valid, bool(pending))
            context.set(transmitter.i.payload, pending[0] if pending else 0)
            *_, ready = await context.tick().sample(transmitter.i.ready)
            del pending[:ready]
            levels.append(context.get(transmitter.line))

    simulate(transmitter, bench)
    assert levels == encode(message, divisor).tolist()
