import pytest

from hydrofw import InputError
from hydrofw.manifest.reading import read_manifest
from project import MANIFEST, RESERVOIR


@pytest.mark.parametrize(
    ("setting", "expected"),
    [
        ("calibration.evaluatons=5", "calibration.evaluatons: no such key; did you mean 'evaluations'?"),
        ("calibration.evaluations=3.7", "calibration.evaluations: found 3.7; give a whole number"),
        ("calibration.evaluations=true", "found true; give a whole number"),
        ("calibration.evaluations=-1", "give at least 0"),
        ('models.gdm.spin_up="false"', 'found "false"; give true or false'),
        ("models.gdm.structure=publishd", "did you mean 'published'?"),
        ("models.gdm.use=gmd", "models.gdm.use: there is no model 'gmd'; did you mean 'gdm'?"),
        ("models.gdm.parameters.recession=[1, 2, 3]", "found 3 values"),
        ("models.gdm.parameters.recesion=0.5", "did you mean 'recession'?"),
        ("basin.latitude=nan", "give a finite number"),
        ("calibration.objectives=nse", "give a list"),
        ('calibration.objectives=["nse", "pbias"]', "need weights, as in"),
        ('calibration.objectives=["nse", "pbias"]', "or a Pareto method"),
        ('calibration.objectives=[{use="nse", of="snow"}]', "there are no observations 'snow'"),
        ('calibration.objectives=[{use="nse", gauge="outlt"}]', "did you mean 'outlet'?"),
        ("calibration.gdm.optimiser=sce", "calibration.gdm.optimiser.use: there is no optimiser"),
        ("periods.test=[2004-12-31, 2006-12-31]", "periods overlap"),
        ("periods.test=[2006-01-01, 2005-01-01]", "ends (2005-01-01) before it starts"),
        ("periods.test=[2005-01-01, 2012-12-31]", "no weather for 2008-01-05 to 2012-12-31"),
        ("periods.test=[2005-01-01, 2900-12-31]", "over the limit"),
        ("forcing.stations.0.file=wether.csv", "did you mean 'weather.csv'?"),
        ("forcing.stations.3.file=x", "a position from 0 to 0"),
        ('basin.bands="data\\new.csv"', "backslash"),
        ("forecast.leads=[3, 1]", "rising order"),
        ("forecast.thresholds.outlt=[3]", "did you mean 'outlet'?"),
        ("models.observed.use=gdm", "the name 'observed' is taken"),
        ("models.GDM.use=gdm", "the name 'GDM' is taken"),
        ('models={"../up" = {use="gdm"}}', "cannot name a file"),
        ('models={"=1+1" = {use="gdm"}}', "cannot name a file"),
        ('combiners.mean={use="average", members=["gdm", "gdn"]}', "combiners.mean: there is no model or combiner"),
        ('combiners.mean={use="average", members=["mean"]}', "break the circle"),
        ('combiners.h={use="residual", base="gdm", learner="gdm"}', "is not a LearnedModel"),
        ("seed", "give KEY=VALUE"),
    ],
)
def test_bad_input_exits_with_2_and_says_what_would_work(project, cli, setting, expected):
    status, printed = cli("run", project.manifest, "--out", project.out, "--set", setting)
    assert status == 2
    assert expected in printed
    assert not project.out.exists()


def test_all_problems_are_reported_at_once(project):
    with pytest.raises(InputError) as raised:
        read_manifest(project.manifest, {"sed": 1, "basin.latitude": "north", "models.gdm.laps": "monthly"})
    assert [problem.partition(":")[0] for problem in raised.value.problems] == [
        "sed",
        "basin.latitude",
        "models.gdm.laps",
    ]


@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16", "cp1252"])
def test_a_manifest_saved_on_windows_reads_the_same(project, encoding):
    project.manifest.write_text(MANIFEST.replace("Synthetic", "Rhône"), encoding=encoding, newline="\r\n")
    assert read_manifest(project.manifest).experiment.name == "Rhône"


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("a = " + "[" * 5000 + "]" * 5000, "nested"),
        ("#" * 3_000_000, "over the limit"),
        ("seed = 1\nseed = 2\n", "line 2"),
        ("seed = 1\rname = “Rhône”\r", "line 2.*replace the left double quotation mark"),
        ("seed\u00a0= 1", "replace the no-break space"),
        ("```toml\nseed = 1", "in '```toml'; correct or remove it"),
        ('basin.dem = "C:\\Users"', "use / or single quotes"),
        ("seed = " + "9" * 5000, "not valid TOML"),
        ("seed = 1", r"periods: .*calibration = \[2001-01-01"),
        ("[[basins]]", "hydrofw batch"),
    ],
    ids=range(10),
)
def test_a_manifest_that_cannot_be_one_is_refused(project, text, message):
    project.manifest.write_text(text, encoding="utf-8")
    with pytest.raises(InputError, match=message):
        read_manifest(project.manifest)


def test_only_takes_what_is_needed_and_looks_up_nothing_else(project):
    tables = {"models.later.use": "not_installed", "combiners.mean": {"use": "average", "members": ["gdm"]}}
    assert list(read_manifest(project.manifest, tables, only=["mean"]).models) == ["gdm", "mean"]


def test_a_models_own_calibration_table_overrides_the_shared_one(project):
    manifest = read_manifest(project.manifest, {"models.other.use": "gdm", "calibration.other.objectives": ["kge"]})
    found = {
        name: (each.evaluations, [goal.use for goal in each.goals]) for name, each in manifest.calibrations.items()
    }
    assert found == {"gdm": (300, []), "other": (300, ["kge"])}


@pytest.mark.parametrize(
    ("code", "reason"),
    [("1 / 0", "ZeroDivisionError"), (RESERVOIR.replace("hydrofw_models", "hydrofw_modles"), "unknown hook"),
     (RESERVOIR.replace("def prepare", "def prepar"), "lacks prepare")],
    ids=["raises", "misspelt hook", "misspelt method"],
)  # fmt: skip
def test_a_broken_plugin_is_named_and_stops_nothing_else(project, code, reason):
    local = project.plugin(code)
    assert reason in read_manifest(project.manifest, local).broken[0]
    with pytest.raises(InputError, match=f"no model 'reservoir'.*{reason}"):
        read_manifest(project.manifest, local | {"models.gdm.use": "reservoir"})


def test_a_name_clash_names_both_suppliers(project):
    with pytest.raises(InputError, match=r"both hydrofw and .*local\.py"):
        read_manifest(project.manifest, project.plugin(RESERVOIR.replace('"reservoir"', '"gdm"')))
