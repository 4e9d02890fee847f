"""An area's rates as tables for the docs: a row for each scenario, and a column for each measure."""

import re
from collections import Counter, defaultdict
from statistics import mode

from tests.tables import table


def target(rate):
    low, high = f"{100 * rate.lowest:g}", f"{100 * rate.highest:g}%"
    if rate.lowest > 0:
        return f"{low}-{high}" if rate.highest < 1 else f"≥ {low}%"
    return f"≤ {high}" if rate.highest < 1 else ""


def figure(rate):
    published = "" if rate.published is None else f" [{rate.published:.1%}]"
    return f"{rate.default:.1%}" + ("" if rate.on_target else " **missed**") + published


def _with_target(text, wanted):
    return f"{text} ({wanted})" if wanted else text


def _runs(rates):
    return "-".join(dict.fromkeys(f"{pick(rate.runs for rate in rates):,}" for pick in (min, max)))


def _grid(rows, corner, columns):
    """A column's usual target stands in its heading."""
    columns = [name for name in columns if any(name in own for own in rows.values())]
    usual = {name: mode(target(own[name]) for own in rows.values() if name in own) for name in columns}

    def cell(rate, name):
        return _with_target(figure(rate), (target(rate) or "no target") * (target(rate) != usual[name]))

    header = [_with_target(name[0].upper() + name[1:], usual[name]) for name in columns]
    lines = [
        [scenario, _runs(own.values()), *(cell(own[name], name) if name in own else "" for name in columns)]
        for scenario, own in rows.items()
    ]
    return table([corner.capitalize() or "Scenario", "Runs", *header], lines)


def _in_a_list(scenario, corner, own):
    results = (_with_target(f"{name} {figure(rate)}", target(rate)) for name, rate in own.items())
    return [scenario, _runs(own.values()), f"{corner}: " * bool(corner) + "; ".join(results)]


def _rows(rates):
    """A scenario such as "Floods: Varying" has a column for each test, and then a table for each measure."""
    split = [(*rate.scenario.rpartition(": ")[::2], rate) for rate in rates]
    titles = Counter((title, rate.measure) for title, _, rate in split)
    tests = Counter(test for test, _ in {(test, title) for title, test, _ in split})
    rows = defaultdict(dict)
    for title, test, rate in split:
        if not title or tests[test] < 3:
            rows[rate.scenario, ""][rate.measure] = rate
        elif titles[title, rate.measure] > 1:
            rows[title, rate.measure][test] = rate
        else:
            rows[title, ""][f"{rate.measure}: {test}"] = rate
    return rows


def with_columns(text, rates):
    """The page, with these rates' columns of the table that several areas share put in or replaced."""
    old = re.search(r"(?m)^\| Noise in both series .*\n(\|.*\n)+", text).group()
    header, _, *lines = (line[2:-2].split(" | ") for line in old.splitlines())
    rows = {line[0]: dict(zip(header, line, strict=True)) for line in lines}
    for rate in rates:
        rows.setdefault(rate.scenario, {header[0]: rate.scenario})[rate.column] = figure(rate)
    header = list(dict.fromkeys([*header, *(rate.column for rate in rates)]))
    cells = [[row.get(name, "") for name in header] for row in rows.values()]
    return text.replace(old, table(header, cells) + "\n")


def tables_of(rates):
    """Scenarios share a table if they share most of their columns. Those left over are listed at the end."""
    rows, groups = _rows(rates), defaultdict(dict)
    for (scenario, corner), own in rows.items():
        wider = (other for (_, kind), other in rows.items() if kind == corner and own.keys() <= other.keys())
        columns = max((tuple(other) for other in wider if len(other) <= 2 * len(own)), key=len)
        groups[corner, columns][scenario] = own
    in_grids = [key for key, group in groups.items() if len(group) > (2 if len(key[1]) > 1 else 6)]
    grids = [_grid(groups[key], *key) for key in in_grids]
    others = [
        _in_a_list(scenario, corner, own)
        for (corner, columns), group in groups.items()
        for scenario, own in group.items()
        if (corner, columns) not in in_grids
    ]
    return grids + [table(["Scenario", "Runs", "Results"], others)] * bool(others)
