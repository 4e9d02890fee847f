from textwrap import dedent

import pytest

import ecots


@pytest.fixture
def read_text(tmp_path):
    """Read text as a file called lake.csv."""

    def read(text, saved_as="utf-8", **options):
        path = tmp_path / "lake.csv"
        path.write_bytes(dedent(text).removeprefix("\n").encode(saved_as))
        return ecots.read(path, **options)

    return read


@pytest.fixture
def read_cells(read_text):
    """Read one column of results, a month apart."""

    def read(*cells, name="x", separator="\t", **options):
        rows = [f"{2000 + i // 12}-{i % 12 + 1:02}-20{separator}{cell}\n" for i, cell in enumerate(cells)]
        return read_text(f"date{separator}{name}\n" + "".join(rows), **options)

    return read
