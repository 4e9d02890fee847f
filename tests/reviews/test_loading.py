import pytest

from ecots.errors import EcotsError
from ecots.reviews.loading import flat_settings, load_config
from ecots.reviews.run import review

STATUS = "[variables.chl.status]\n"


@pytest.mark.parametrize(
    ("tables", "message"),
    [
        ("[variabels.chl]", 'top level: "variabels" is not a known key. Did you mean "variables"'),
        ("[variables.chl]\nlable = 'x'", 'variables.chl: "lable" .* Did you mean "label"'),
        ("dept = [0, 5]", r'data \(no. 1\): "dept" .* Did you mean "depth"'),
        ("depth = [5, 0]", "the smaller first"),
        ("separator = [1]", "separator"),
        ("[[data]]\nsite = 1", r"data \(no. 2\).path: this is needed"),
        ("[variables.chl]\nbetter = 'less'", "variables.chl.better: .*'lower'"),
        ("[variables.chl]\nseason = 'sumer'\n[seasons]\nsummer = [6]", 'Did you mean "summer"'),
        ("[variables.chl]\nstable_within = nan", "stable_within"),
        ("[seasons]\nwinter = [1, 12, 2]", "seasons.winter: .*in order"),
        ("[periods]\nbaseline = [2010, 2000]", r"periods.baseline: .*\[2000, 2010\]"),
        ("[periods]\nbaseline = 2010", "periods.baseline: .*square brackets"),
        ("[periods]\ntrend_from = 2010\ntrend_to = 2005", "must come before"),
        ("[periods]\ncompare = [[2000, 2005], [2005, 2010]]", "must end before"),
        ("[periods]\nstatus_years = true", "periods.status_years"),
        ("[significance]\nalpha = 5", "significance.alpha"),
        ("[sufficiency]\nyear_share = 50", "sufficiency.year_share"),
        (STATUS + "limits = [5, 2]\nclasses = ['a', 'b', 'c']", "lowest to the highest"),
        (STATUS + "limits = [2, 5]\nclasses = ['a', 'b']", "need 3 classes"),
        (STATUS + "limits = [2]\nclasses = ['a', 'a']", "its own name"),
        (STATUS + "classes = ['a', 'b']", "have no limits"),
        ("[variables.chl]\n[sites.North]\nlimits.chl = [3]", "sites.North.limits.chl: .*need 2 classes"),
        ("[[method_changes]]\nvariable = 'chl'\ndate = 'June'", '"2003-06"'),
        ("[[window_searches]]\nresponse = 'chl'", r"needs a \[weather\]"),
        ("[[window_searches]]\nresponse = 'chl'\nstep = 'mnth'", 'Did you mean "month"'),
        ("title = unquoted", "not valid TOML: .*line 4"),
        ("[variables.chla]", 'variables.chla: .*Did you mean "chl"'),
        ("[sites.Nroth]", 'Did you mean "North"'),
        ("[[method_changes]]\nvariable = 'tmep'\ndate = 2005-01-01", 'Did you mean "temp"'),
        ("[[method_changes]]\nvariable = 'temp'\ndate = '2005-01'\nsites = 'Suth'", 'Did you mean "South"'),
        ("[variables.chl]\nunit = 'm'", 'in "µg/l", which is no multiple of "m"'),
        ("[variables.temp]\ncarlson = 'secchi'", "needs a unit"),
        ("[[comparisons]]\nresponse = 'log(chl)'\ndrivers = ['tmep']", 'comparisons: .*Did you mean "temp"'),
        ("[[comparisons]]\nresponse = '__import__(\"os\")'", "comparisons: "),
        ("[[comparisons]]\nresponse = 'chl'\nmonths = [13]", r"comparisons \(no. 1\): .*month"),
        ("[[fits]]\nformula = 'chl ~ tmep'", 'fits: .*Did you mean "temp"'),
        ("[[fits]]\nformula = 'chl ~ temp'\nmodel = 'jiont'", 'Did you mean "joint"'),
        ("[[fits]]\nformula = 'chl ~ temp'\nwhat_if = 'warmer'", "what_if: .*is not a change"),
        ("[[sampling_plans]]\nvariable = 'chl'\nvists = 4", 'Did you mean "visits"'),
        ("[[events]]\nname = 'Works'\ndate = 'spring'", r'events \(no. 1\): .*"2003"'),
        ("[[events]]\nname = 'Works'\ndate = 2005\ncontrols = 'Suth'", 'controls: .*Did you mean "South"'),
        ("[variables.chl]\nadjust_for = 'tmep'", 'adjust_for: .*Did you mean "temp"'),
        ("[variables.chl]\nadjust_for = 'chl'", "for itself"),
        ("[groups]\nHigh = ['Nroth']", 'groups.High: .*Did you mean "North"'),
        ("[[data]]\npath = 'absent.csv'", "review file's folder"),
        ("[[data]]\npath = 'samples.csv'", r"two \[\[data\]\] tables"),
    ],
)
def test_a_mistake_is_named_with_its_place_and_remedy(configure, samples, tables, message):
    with pytest.raises(EcotsError, match=message):
        review(configure(tables, samples.groupby("site").head(14)))


def test_a_newer_format_is_refused_before_its_keys_are_judged(configure):
    with pytest.raises(EcotsError, match=r"format version 2.*Upgrade"):
        load_config(configure(top="format_version = 2\nnovelty = 1"))


@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16", "cp1252"])
def test_the_file_opens_however_windows_saved_it(configure, encoding):
    path = configure('[variables.chl]\nunit = "µg/l"\nlabel = "Température °C"')
    expected = load_config(path)
    path.write_bytes(path.read_text("utf-8").replace("\n", "\r\n").encode(encoding))
    assert load_config(path) == expected


def test_a_missing_or_binary_file_is_refused(tmp_path):
    with pytest.raises(EcotsError, match="ecots init"):
        load_config(tmp_path / "review.toml")
    (tmp_path / "book.xlsx").write_bytes(b"PK\x03\x04" + bytes(range(255)))
    with pytest.raises(EcotsError, match=r"not a text file|not valid TOML"):
        load_config(tmp_path / "book.xlsx")


def test_recorded_settings_hold_defaults_but_no_folders(configure):
    settings = flat_settings(load_config(configure("[[data]]\npath = '/private/place/more.csv'\nsite = 27")))
    assert (settings["data.2.path"], settings["data.2.site"], settings["seed"]) == (["more.csv"], "27", 0)
