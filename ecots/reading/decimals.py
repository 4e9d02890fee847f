"""The decimal mark of each column of one table, decided on evidence."""

import re
from functools import cached_property

import numpy as np

from ecots.errors import EcotsError
from ecots.reading.cells import Texts
from ecots.reading.dating import DatedTable
from ecots.reading.numbers import Numbers, decimal_marks, parse_numbers
from ecots.reading.options import ReadOptions

_TWO_WAYS = {
    mark: re.compile(rf"^[<>= −-]*[1-9]\d{{0,2}}[{mark}]\d{{3}}(?![\d.,eE]).*", re.MULTILINE) for mark in ".,"
}


class NumberReader:
    """A column's own evidence comes first, then that of the other columns."""

    def __init__(self, table: DatedTable, options: ReadOptions) -> None:
        self.table, self.options = table, options
        self.marks_used: set[str] = set()

    @cached_property
    def _table_marks(self) -> set[str]:
        table = self.table
        indices = {i for each in table.measures for i in (each.value, each.high or each.value, *each.limit)}
        indices.update(table.roles.get("depth", ()))
        return set().union(*(decimal_marks(self._telling(table.columns[index].texts)) for index in indices))

    def _telling(self, texts: Texts) -> str:
        """A workbook's true numbers say nothing about the habits of whoever typed its text."""
        return "\n".join(text for text in texts if self.table.sheet.separator or "," in text)

    def _mark(self, index: int) -> str:
        texts = self.table.columns[index].texts
        lines = "\n".join(texts.tolist())
        if "," not in lines and "." not in lines:
            return "."
        own = decimal_marks(lines)
        marks = own if len(own) == 2 or "," not in lines else decimal_marks(self._telling(texts))
        marks = marks or self._table_marks
        if len(marks) == 1:
            return next(iter(marks))
        mark = "," if "," in marks and lines.count(",") > lines.count(".") else "."
        if len(own) == 2:
            doubted = "." if mark == "," else ","
        else:
            doubted = ".," if marks or self.table.sheet.separator == ";" else ","
        for doubt in doubted:
            if doubt in lines and (found := _TWO_WAYS[doubt].search(lines)):
                position = int(np.argmax(self.table.columns[index].cells() == found[0]))
                raise EcotsError(
                    f'{self.table.cell_place(position, index)}: in "{found[0]}" the "{doubt}" could mark '
                    'decimals or thousands. Set decimal="." or "," (--decimal).'
                )
        return mark

    def read(self, index: int) -> Numbers:
        mark = self.options.decimal or self._mark(index)
        self.marks_used.add(mark)
        return parse_numbers(self.table.columns[index].texts, mark, self.options.missing)
