"""One core for several requirements: its design, its saved form, and its tables."""

import json
import shutil
import subprocess

import pytest

import fewbits
from fewbits import ImpossibleError, InputError
from fewbits.files import load_saved
from support import coin

TEMPLATE = """
word = {word}
{top}
[[case]]
decision = "{good}"
p = "0..{low}"
within = {within}
wrong_every = {every}

[[case]]
decision = "bad"
p = "{p}..1"
within = {within}
wrong_every = {every}
"""


def written(path, p, *, within=40, every=1e5, word=8, good="good", top=""):
    """Times are in mean waits for an error of the bad source."""
    keys = {"within": within / p, "every": every / p, "word": word, "good": good, "top": top}
    path.write_text(TEMPLATE.format(p=p, low=p / 100, **keys))
    return path


@pytest.fixture(scope="module", autouse=True)
def _brief_searches():
    """Any bucket that meets a requirement will do here, and need not be the smallest."""
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr("fewbits.design.depth._EFFORT", 3e7)
        yield


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    folder = tmp_path_factory.mktemp("decades")
    names = {3: "good", 6: "good */ | ??/", 11: "good"}
    files = [written(folder / f"ber 1e-{k}.toml", 10.0**-k, good=good) for k, good in names.items()]
    fewbits.design_core(files, output=folder / "core.json")
    return folder


def test_decades_differ_only_in_the_period_and_each_file_is_met(cli, folder):
    core = fewbits.load(folder / "core.json")
    assert list(core.firmware_ports) == ["period"]
    for index, k in enumerate((3, 6, 11)):
        file = folder / f"ber 1e-{k}.toml"
        found = cli("check", file, folder / "core.json", "--json").json
        assert found["passed"]
        assert found["notes"] == [f"Setting {index} (ber_1e_{k}): period = {core.periods[index]}."]
        assert [bool(fewbits.check(file, core.bucket(n))) for n in range(3)] == [
            n == index for n in range(3)
        ]


def test_the_saved_core_keeps_every_requirement(cli, folder):
    found = cli("check", folder / "core.json", "--json").json
    assert [bound["setting"] for bound in found["bounds"]] == [0] * 4 + [1] * 4 + [2] * 4
    assert cli("design", folder / "core.json").refused("has 3 requirements")
    fewbits.save(folder / "core.json", "copy.json")
    assert load_saved("copy.json") == load_saved(folder / "core.json")
    saved = json.loads((folder / "core.json").read_text())
    saved["core"]["periods"][2] *= 100
    (folder / "slow.json").write_text(json.dumps(saved))
    assert cli("check", folder / "slow.json").refused("misses", status=1)
    del saved["requirements"]["ber_1e_6"]
    (folder / "short.json").write_text(json.dumps(saved))
    assert cli("check", folder / "short.json").refused("one entry for each setting")


def test_another_requirement_gets_the_setting_that_suits_it(folder, tmp_path):
    near, far = (written(tmp_path / f"{p}.toml", p, within=60, every=1e4) for p in (1e-6, 1e-8))
    found = fewbits.check(near, folder / "core.json")
    assert found.passed
    assert found.notes[0].startswith("Setting 1")
    assert not fewbits.check(far, folder / "core.json")


def test_run_and_analyze_take_a_setting(cli, folder):
    core, samples = folder / "core.json", coin(1e-5, 3_000_000)
    assert [fewbits.run(core, samples, setting=n).decision for n in (0, 1)] == [0, 1]
    first, last = (cli("analyze", core, "--setting", n, "--json").json for n in (0, 2))
    assert last["reaction"] / first["reaction"] == pytest.approx(1e8, rel=0.2)


def test_the_bundle_has_the_values_and_figures_and_c_reads_them(folder, tmp_path):
    core = fewbits.load(folder / "core.json")
    fewbits.bundle(folder / "core.json", tmp_path, "lane")
    table = (tmp_path / "lane_settings.md").read_text()
    assert f"| 2 | ber_1e_11 | {core.periods[2]} |" in table
    assert table.count("| within |") == table.count("| wrong_every |") == 6
    assert r"good */ \| ??/" in table
    assert (
        f"Setting 2 (ber_1e_11): period = {core.periods[2]}." in (tmp_path / "lane.v").read_text()
    )
    if not shutil.which("cc"):
        pytest.skip("there is no C compiler")
    (tmp_path / "main.c").write_text(
        '#include <stdio.h>\n#include "lane_settings.h"\n'
        "int main(void) { unsigned long long all[LANE_SETTINGS] = LANE_PERIODS;\n"
        '  printf("%llu %llu", all[0], (unsigned long long) LANE_BER_1E_11_PERIOD); }\n'
    )
    subprocess.run(["cc", "-std=c99", "-Wall", "-Werror", "main.c"], cwd=tmp_path, check=True)
    printed = subprocess.check_output([tmp_path / "a.out"], text=True)
    assert printed == f"{core.periods[0]} {core.periods[2]}"


def test_where_no_one_bucket_serves_more_numbers_become_ports(cli, tmp_path):
    sure = written(tmp_path / "sure.toml", 1e-4, within=100, every=1e18)
    quick = written(tmp_path / "quick.toml", 1e-6, within=14, every=1e3)
    outcome = cli("design", sure, quick, "-o", "core.json")
    assert "| Setting | Name | `period`" in outcome.out
    assert "#define FEWBITS_PROGRAMMABLE_QUICK_TOP " in outcome.out
    assert all(fewbits.check(file, "core.json") for file in (sure, quick))
    assert fewbits.prove("core.json").unbounded


def test_a_latch_and_a_tick_port(tmp_path):
    cases = [
        {
            "word": 8,
            "latch": True,
            "tick": 80,
            "case": [
                {"decision": "good", "p": f"0..{p / 100}", "wrong_every": 1e6 / p},
                {"decision": "bad", "p": f"{p}..1", "within": 30 / p},
            ],
        }
        for p in (1e-4, 1e-7)
    ]
    design = fewbits.design_core(cases)
    assert {"tick", "period"} <= design.core.inputs.keys()
    assert [each["name"] for each in design.as_dict()["settings"]] == ["setting_0", "setting_1"]
    assert fewbits.check(design)


def test_what_cannot_be_one_module_is_refused_before_any_search(cli, tmp_path):
    narrow, wide = written(tmp_path / "a.toml", 1e-4), written(tmp_path / "b.toml", 1e-5, word=16)
    assert cli("design", narrow, wide).refused("one word", "a and b")
    assert cli("design", narrow, narrow, "--channels", 4).refused("leave out --channels")
    assert cli("design", narrow, narrow, "--error", 0.1).refused("its own bounds")
    assert cli("design", narrow, "missing.toml").refused("missing.toml")
    with pytest.raises(InputError, match="saved as JSON"):
        fewbits.design_core([narrow, narrow], output=narrow)


def test_the_requirement_that_nothing_meets_is_named(tmp_path):
    files = [written(tmp_path / "easy.toml", 1e-4), written(tmp_path / "hard.toml", 1e-5, within=2)]
    with pytest.raises(ImpossibleError, match=r"for hard, .* meets within .*; loosen it to"):
        fewbits.design_core(files, output=tmp_path / "core.json")
    assert not (tmp_path / "core.json").exists()
