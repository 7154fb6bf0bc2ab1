"""`fewbits prove`."""

import logging
from dataclasses import asdict, dataclass
from functools import singledispatch
from typing import Any

from fewbits.exact.tables import machine
from fewbits.files import CoreLike, load
from fewbits.hdl.export import export, printer
from fewbits.hdl.style import Style
from fewbits.hdl.vhdl import Vhdl
from fewbits.sim.latency import measure_clocks
from fewbits.spec.bank import Bank
from fewbits.spec.core import Core, Decider
from fewbits.spec.health import Health, SmallHealth
from fewbits.spec.host import HostedBank
from fewbits.spec.monitor import Monitor
from fewbits.spec.monitored import MonitoredHealth
from fewbits.spec.programmable import Programmable
from fewbits.spec.star import Star
from fewbits.spec.streak import Streak
from fewbits.spec.timed import Timed
from fewbits.spec.window import Window
from fewbits.verify.proofs.claim import Claim
from fewbits.verify.proofs.decider import prove_decider, require_provable
from fewbits.verify.proofs.gates import Gates
from fewbits.verify.proofs.health import prove_health
from fewbits.verify.proofs.host import prove_host
from fewbits.verify.proofs.monitored import prove_joined
from fewbits.verify.proofs.programmable import ProgrammableProof
from fewbits.verify.proofs.references import scaled
from fewbits.verify.proofs.streak import LongStreakProof, StreakProof
from fewbits.verify.proofs.stream import prove_stream
from fewbits.verify.proofs.timed import TimedProof, is_long
from fewbits.verify.proofs.vhdl import prove_vhdl

log = logging.getLogger(__name__)


@dataclass(frozen=True)
class Proof:
    """`proved` is about `claims`, each of which names the core and the depth that it holds for."""

    core: Core
    claims: list[Claim]

    @property
    def proved(self) -> bool:
        return all(claim.proved for claim in self.claims)

    @property
    def unbounded(self) -> bool:
        """Whether every claim holds for all time."""
        return self.proved and all(claim.depth is None for claim in self.claims)

    @property
    def scaled_to(self) -> Core | None:
        """The smaller core that stood in for this one, if any did."""
        small = scaled(self.core)
        return None if small == self.core else small

    def as_dict(self) -> dict[str, Any]:
        return {
            "core": str(self.core),
            "proved": self.proved,
            "unbounded": self.unbounded,
            "scaled_to": self.scaled_to and str(self.scaled_to),
            "claims": [asdict(claim) | {"proved": claim.proved} for claim in self.claims],
        }


def prove(
    core: CoreLike, *, reset: str = "sync", registered: bool = False, vhdl: bool = False
) -> Proof:
    """Prove the exported Verilog: a decider's as it is, and a stream core's at a small size.

    With `vhdl`, also prove that the exported VHDL is the same circuit.
    """
    spec, style = load(core), Style(reset, registered)
    translation = [_translation(scaled(spec), style)] if vhdl else []
    return Proof(spec, _claims(spec, style) + translation)


def _translation(core: Core, style: Style) -> Claim:
    verilog, vhdl = export(core, style=style), export(core, style=style, language=Vhdl)
    return prove_vhdl(str(core), printer(core, None, style), verilog, vhdl)


@singledispatch
def _claims(core: Core, style: Style) -> list[Claim]:
    small = scaled(core)
    latency = measure_clocks(small, style.registered).latency
    return prove_stream(small, export(small, style=style), latency, style)


@_claims.register
def _decider(core: Decider, style: Style) -> list[Claim]:
    require_provable(core)
    log.info("Proving all %s register values", f"{1 << core.register_bits:,}")
    return prove_decider(core, export(core, style=style), machine(core).whole(), style)


@_claims.register
def _timed(core: Timed | Window | Star, style: Style) -> list[Claim]:
    if not isinstance(core, Timed) and not is_long(core):
        return _decider(core, style)
    log.info("Proving the timer, the front end and the machine")
    model = machine(core)
    return TimedProof(Gates(core, export(core, style=style), style), model).claims()


@_claims.register
def _streak(core: Streak, style: Style) -> list[Claim]:
    model = machine(core)
    proof = StreakProof if model.lengths is None else LongStreakProof
    return proof(Gates(core, export(core, style=style), style), model).claims()


@_claims.register
def _health(core: Health | SmallHealth, style: Style) -> list[Claim]:
    log.info("Proving the health test")
    return prove_health(core, Gates(core, export(core, style=style), style))


@_claims.register
def _monitored(core: MonitoredHealth, style: Style) -> list[Claim]:
    small = scaled(core)
    assert isinstance(small, MonitoredHealth)
    verilog, latency = export(small, "subject_core", style=style), measure_clocks(small).latency
    parts = _claims(core.test, Style()) + _claims(core.monitor, Style())
    return [*parts, prove_joined(small, verilog, latency, style)]


@_claims.register
def _programmable(core: Programmable, style: Style) -> list[Claim]:
    log.info("Proving each setting, and any change between them")
    models = [machine(core.bucket(setting)) for setting in range(len(core.settings))]
    return ProgrammableProof(core, Gates(core, export(core, style=style), style), models).claims()


@_claims.register
def _around_a_decider(core: Bank | Monitor, style: Style) -> list[Claim]:
    # A bank registers its stream, and not its decider's decision.
    inner = style if isinstance(core, Monitor) else Style(style.reset)
    return _claims(core.decider, inner) + _claims.dispatch(Core)(core, style)


@_claims.register
def _hosted_bank(core: HostedBank, style: Style) -> list[Claim]:
    small = scaled(core)
    assert isinstance(small, HostedBank)
    own = prove_host(small, export(small, style=style), style)
    return _claims(core.decider, Style(style.reset)) + own
