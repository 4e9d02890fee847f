"""The US Geological Survey's RDB files."""

from ecots.reading.agencies.layout import Layout

RDB = Layout(
    "USGS RDB",
    ("agencycd", "siteno"),
    {
        "date": "datetime|sample_dt",
        "time": "sample_tm",
        "site": "site_no",
        "variable": "parm_cd",
        "value": "result_va",
        "qualifier": "remark_cd",
        "limit": "rpt_lev_va",
        "medium": "medium_cd",
        "purpose": "medium_cd",
    },
    variables=r"p?\d+",
)
