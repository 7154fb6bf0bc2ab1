"""`fewbits check`: holds a core or a module to a requirement."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import replace
from typing import Any

from fewbits.exact.powers import on_one_thread
from fewbits.files import PathLike, load_saved
from fewbits.judging.constants import Finder
from fewbits.judging.judge import judge, subject_for
from fewbits.judging.settings import check_all, check_one
from fewbits.judging.verdict import Check, decided
from fewbits.requirements.file import RequirementLike, load_requirement, load_with_module_keys
from fewbits.requirements.module import module_options
from fewbits.spec.errors import InputError
from fewbits.spec.requirement import Requirement
from fewbits.subjects.opening import is_a_module
from fewbits.subjects.subject import Conditions, Subject
from fewbits.units import samples_per_second


@on_one_thread
def check(
    requirement: RequirementLike,
    core: Any = None,
    *,
    find: Mapping[str, Any] | None = None,
    witness: PathLike | None = None,
    clock_rate: float | str | None = None,
    include: Iterable[PathLike] = (),
    top: str | None = None,
    param: Mapping[str, Any] | None = None,
    clock: str | None = None,
    reset: str | None = None,
    valid: str | None = None,
    tick_port: str | None = None,
    sample: str | None = None,
    decision: str | None = None,
    set: Mapping[str, int | str] | None = None,
    chance: Mapping[str, Any] | None = None,
    values: Sequence[int | str] | None = None,
) -> Check:
    """Hold a core or a module to all of a requirement.

    Args:
        requirement: A file's path, its keys as a dict, or a design, which may then stand alone.
        core: A core, or a module as `audit` takes one. A requirement's file may name the module.
        find: A range for each key or parameter in which to search for values that pass.
        witness: A folder for the inputs that show a module's faults.
        clock_rate: The clock, in place of the requirement's.

    The options from `include` on are for a module, and `audit` describes them. They take the place
    of the same keys in the requirement's file.

    Raises:
        InputError: If neither a pass nor a miss can be shown. It says what is lacking.
    """
    # This picks a module's options out of the arguments, which then override the file's keys.
    stated = module_options(locals())
    requirement, keys = load_with_module_keys(requirement)
    options = module_options(stated, **keys)
    named = options.pop("module", None)
    hardware = named if core is None else core

    def asked() -> Requirement:
        """Load the requirement, with any `clock_rate` in place of its own.

        This is put off, since a programmable design that stands alone has several and would be
        refused.
        """
        loaded = load_requirement(requirement)
        return replace(loaded, clock_rate=samples_per_second(clock_rate) or loaded.clock_rate)

    def verdict(subject: Subject) -> tuple[Any, Check]:
        """Return the subject and its verdict, at the values that were found if `find` is given."""
        if find:
            return Finder(asked(), subject, find).run()
        return subject, decided(judge(asked(), subject))

    # For a core, this raises if any of a module's options is set.
    if is_a_module(hardware, stated | {"witness": witness}):
        from fewbits.judging.witness import with_witnesses  # slow to import
        from fewbits.subjects.module import ModuleSubject

        module, result = verdict(ModuleSubject.of(Conditions.of(asked()), hardware, **options))
        return result if witness is None else with_witnesses(result, module, witness)
    if core is None and isinstance(requirement, Requirement):
        raise InputError("give the core or the module to check, after the requirement")
    saved = load_saved(requirement if core is None else core)  # type: ignore[arg-type]
    if not saved.core.settings:
        return verdict(subject_for(asked(), saved.core))[1]
    if find:
        raise InputError("--find is for a fixed core; design a programmable one's settings instead")
    # A programmable core is held to all its own requirements, or one setting to that given.
    is_alone = core is None and saved.settings
    return decided(check_all(saved) if is_alone else check_one(saved, asked()))
