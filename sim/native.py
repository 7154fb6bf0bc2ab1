"""Compiles an LLVM module for this processor, caches the machine code, and calls it."""

import ctypes
import logging
import re
from collections.abc import Callable
from pathlib import Path
from typing import Any

import llvmlite
import llvmlite.binding as llvm
from numpy.typing import NDArray

from fewbits.sim.netlist import WordNetlist
from fewbits.synth.cache import cached, source_digest

log = logging.getLogger(__name__)


class Native:
    """The function `run` of the LLVM module that `write` makes of a netlist, compiled once.

    It takes so many `arguments` of 64 bits. `function` is its pointer for ctypes and numba, which
    is valid for as long as this object lives.
    """

    def __init__(
        self, write: Callable[[WordNetlist], object], netlist: WordNetlist, arguments: int
    ) -> None:
        """Compile the module for this very processor, or find it in the cache, and load it."""
        llvm.initialize_native_target()
        llvm.initialize_native_asmprinter()
        host = llvm.get_host_cpu_name(), llvm.get_host_cpu_features().flatten()
        target = llvm.Target.from_triple(llvm.get_process_triple()).create_target_machine(
            *host, jit=True
        )

        def make(folder: Path) -> None:
            log.info("Compiling the simulator")
            (folder / "simulator.o").write_bytes(_machine_code(str(write(netlist)), target))

        tools = [source_digest("sim"), llvmlite.__version__, target.triple, *host]
        path = cached("simulator.o", [write.__name__, repr(netlist), *tools], make)
        self._engine = llvm.create_mcjit_compiler(llvm.parse_assembly(""), target)
        self._engine.add_object_file(str(path))
        self._engine.finalize_object()
        signature = ctypes.CFUNCTYPE(ctypes.c_int64, *[ctypes.c_int64] * arguments)
        self.function = signature(self._engine.get_function_address("run"))

    def __call__(self, *arguments: NDArray[Any] | int) -> None:
        """Call the function, with each array as its address."""
        self.function(*(each if isinstance(each, int) else each.ctypes.data for each in arguments))


def _machine_code(assembly: str, target: llvm.TargetMachine) -> bytes:
    """Optimize `assembly`, and compile it for `target`."""
    module = llvm.parse_assembly(assembly)
    module.triple, module.data_layout = target.triple, str(target.target_data)
    passes = llvm.create_pass_builder(target, llvm.create_pipeline_tuning_options(speed_level=3))
    passes.getModulePassManager().run(module, passes)
    # Unless it is marked, a choice may become a branch, which random data would mispredict.
    marked = re.sub(r"(?m) = select .*", r"\g<0>, !unpredictable !{}", str(module))
    return bytes(target.emit_object(llvm.parse_assembly(marked)))
