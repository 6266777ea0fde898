"""Prints a Markdown table, each row as soon as it is measured."""


class Table:
    def __init__(self, *headings: str) -> None:
        self.width = len(headings)
        self.row(*headings)
        print("|---" * self.width + "|", flush=True)

    def row(self, *cells: object) -> None:
        """Cells that are not given stay empty."""
        texts = [" ".join(str(cell).split()).replace("|", r"\|") for cell in cells]
        print("|", " | ".join(texts + [""] * (self.width - len(cells))), "|", flush=True)
