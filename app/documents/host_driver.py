"""The C header of a hosted bank: its registers, and the few functions that use them rightly."""

from collections.abc import Sequence
from string import Template

from fewbits.documents.texts import c_block, c_header
from fewbits.rtl.hosted_bank import state_fields
from fewbits.spec.host import REGISTERS, HostedBank

_FUNCTIONS = Template("""\
/* Define both before including this file, if the registers are not plain memory at `base`. */
#ifndef ${P}_READ
#define ${P}_READ(base, offset) (*(volatile uint32_t *)((base) + (offset)))
#define ${P}_WRITE(base, offset, word) (*(volatile uint32_t *)((base) + (offset)) = (word))
#endif

/* Gives a channel's decision, or -1 if the command was refused. Unless `state` is null, it gets
 * ${P}_STATE_WORDS words. With `clear`, the channel then starts anew.
 * One caller at a time: do not let an interrupt handler's command cut into another.
 */
static inline int ${p}_command(uintptr_t base, uint32_t channel, int clear, uint32_t *state)
{
    uint32_t status, word;
    if (channel >= ${P}_CHANNELS)
        return -1;
    ${P}_WRITE(base, ${P}_COMMAND, channel | (clear ? ${P}_COMMAND_CLEAR_MASK : 0u));
    do
        status = ${P}_READ(base, ${P}_STATUS);
    while (status & ${P}_STATUS_BUSY_MASK);
    if (status & ${P}_STATUS_REFUSED_MASK)
        return -1;
    for (word = 0; state && word < ${P}_STATE_WORDS; word++)
        state[word] = ${P}_READ(base, ${P}_STATE + 4 * word);
    return (int)((status & ${P}_STATUS_DECISION_MASK) >> ${P}_STATUS_DECISION_SHIFT);
}

/* One part of a state, by its _SHIFT and _BITS. */
static inline uint64_t ${p}_part(const uint32_t *state, uint32_t shift, uint32_t bits)
{
    uint64_t part = 0;
    while (bits--)
        part = part << 1 | (state[(shift + bits) / 32] >> (shift + bits) % 32 & 1u);
    return part;
}

/* Removes the oldest entry of the queue and gives it: an event, the mark LOST, or else 0. */
static inline uint32_t ${p}_take_event(uintptr_t base)
{
    uint32_t entry = ${P}_READ(base, ${P}_EVENT);
    if (entry)
        ${P}_WRITE(base, ${P}_EVENT, entry);
    return entry;
}

/* Takes one entry, applies it to a copy of every channel's decision, and gives it. After LOST it
 * reads all the channels. Fill the copy with ${P}_FIRST_DECISION at reset, and call this until it
 * gives 0.
 */
static inline uint32_t ${p}_follow(uintptr_t base, uint8_t *decisions)
{
    uint32_t entry = ${p}_take_event(base), channel = 0;
    if (entry & ${P}_EVENT_VALID_MASK)
        decisions[entry & ${P}_EVENT_CHANNEL_MASK] =
            (uint8_t)((entry & ${P}_EVENT_DECISION_MASK) >> ${P}_EVENT_DECISION_SHIFT);
    while ((entry & ${P}_EVENT_LOST_MASK) && channel < ${P}_CHANNELS) {
        int decision = ${p}_command(base, channel, 0, 0);
        if (decision >= 0)
            decisions[channel++] = (uint8_t)decision;
    }
    return entry;
}""")


def driver(core: HostedBank, name: str, first_decision: int, decisions: Sequence[str]) -> str:
    """Return the header of the module `name`, for C99 or C++. `decisions` has any names.

    It has macros for the sizes, for each register's offset in bytes and its fields, and for the
    parts of a channel's state. The functions follow, with the module's name as their prefix.

    `first_decision` is every channel's after reset. A register's `address` counts words of 4 bytes.
    PATIENCE is the most clocks that a command waits before it stalls the stream.
    """
    sizes = {
        "CHANNELS": core.channels,
        "EVENTS": core.events,
        "PATIENCE": core.longest_wait,
        "STATE_WORDS": core.state_words,
        "FIRST_DECISION": first_decision,
    }
    legend = [f"Decision {index} is {each}." for index, each in enumerate(decisions)]
    blocks = ["#include <stdint.h>", c_block([str(core), *legend], f"{name}_", sizes)]
    for register in REGISTERS:
        about = [register.meaning]
        macros: dict[str, int | str] = {"": f"0x{4 * register.address:02x}u"}
        for key, field in register.fields.items():
            about.append(f"{key.upper()}: {field.meaning}.")
            macros |= {f"_{key}_SHIFT": field.low, f"_{key}_MASK": f"0x{field.mask:08x}u"}
        blocks.append(c_block(about, f"{name}_{register.name}", macros))
    for key, field in state_fields(core).items():
        about = [f"{key.upper()}: {field.meaning or 'likewise'}."]
        blocks.append(
            c_block(about, f"{name}_STATE_{key}_", {"SHIFT": field.low, "BITS": field.bits})
        )
    blocks.append(_FUNCTIONS.substitute(P=name.upper(), p=name))
    about = [
        f"The host port of the module {name}, from fewbits.",
        "Registers have 32 bits, and their offsets count bytes. No read changes anything.",
    ]
    return c_header(f"{name.upper()}_HOST_H", about, blocks)
