"""Writes a page with `kblame report`, and reads the data in it."""

import json
import re

from support.run import run

DATA = re.compile(r'<script type="application/json" id="data">(.*?)</script>', re.DOTALL)


class Page:
    def __init__(self, folder, *arguments):
        self.path = folder / "report.html"
        run("report", "-o", self.path, *arguments)
        self.text = self.path.read_text(encoding="utf-8")
        self.data = json.loads(DATA.search(self.text)[1])
        self.tables = {table["name"]: table for table in self.data["tables"]}

    def rows(self, name):
        names = [column["name"] for column in self.tables[name]["columns"]]
        return [dict(zip(names, cells, strict=True)) for cells in self.tables[name]["rows"]]

    def lines(self, metric):
        return [row for row in self.rows("timelines") if row["metric"] == metric]

    def total(self, metric):
        return sum(sum(line["amounts"]) for line in self.lines(metric))
