import pickle

import pandas as pd

import ecots
from ecots.results.result import Supplement
from ecots.results.table import Table


def test_a_supplement_reaches_every_view_of_a_result(tmp_path):
    trend = ecots.trend(ecots.simulate.lake(12).samples, "chl")
    table = Table("extra", "More rows", pd.DataFrame({"depth": [12.5]}))
    more = Supplement("Depths", ["It is deep."], [table], notes=["One sounding."], methods=["By line."])
    result = pickle.loads(pickle.dumps(trend.extended(more)))
    assert result.findings() == [*trend.findings(), "It is deep."]
    assert list(result.tables()) == [*trend.tables(), "More rows"]
    assert "One sounding." in result.summary() and result.methods()[-1] == "By line."
    page = ecots.write_report(result, tmp_path / "page.html").read_text("utf-8")
    assert page.index("<h2>Depths") < page.index("12.5</td>") < page.index("<summary><h2>Methods")
