import pytest

from ecots import EcotsError

BLOCKS = "date,tp\nNorth,\n2001-01-13,1\n2001-02-13,2\nSouth,\n2001-01-14,101\n2001-02-14,202"


def test_sites_under_titles_are_not_averaged_unasked(read_text):
    with pytest.raises(EcotsError, match='row 5: the dates start again under "South"'):
        read_text(BLOCKS)
    assert read_text(BLOCKS, site_name="Lake").monthly()["tp"].tolist() == [51, 102]


@pytest.mark.parametrize("year", ["2000", "2002"])
def test_a_remark_between_periods_is_only_set_aside(read_text, year):
    text = BLOCKS.replace("2001-01-14", f"{year}-01-14").replace("2001-02-14", f"{year}-02-14")
    assert len(read_text(text).monthly()) == 4


def test_a_site_written_once_belongs_to_the_rows_below(read_text):
    samples = read_text("site,date,tp\nA,2001-01-13,1\n,2001-02-13,3\nB,2001-01-13,10\n,2001-02-13,30")
    assert samples.monthly()[["site", "tp"]].to_numpy().tolist() == [["A", 1], ["A", 3], ["B", 10], ["B", 30]]
    assert samples.notes == ("2 rows with no site took the site written above.",)


def test_a_forgotten_site_is_not_guessed(read_text):
    samples = read_text("site,date,tp\nA,2001-01-13,1\nA,2001-02-13,3\n,2001-01-13,10\n,2001-02-13,30")
    assert samples.sites == ["A", "unnamed"]
    samples = read_text("site,date,tp\nA,2001-01-13,1\n,2001-01-13,10\nA,2001-02-13,3\n,2001-02-13,30")
    assert samples.sites == ["A", "unnamed"]
