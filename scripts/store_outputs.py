"""Copy the outputs of an executed run into notebooks/, without corpus text, progress or widgets."""

import sys
from pathlib import Path

import nbformat

ROOT = Path(__file__).parents[1]
WIDGET = "application/vnd.jupyter.widget-view+json"


def store(notebook: Path, executed: Path) -> None:
    source = nbformat.read(notebook, 4)
    ran = {cell.id: cell for cell in nbformat.read(executed, 4).cells}
    for number, cell in enumerate((cell for cell in source.cells if cell.cell_type == "code"), 1):
        if ran[cell.id].source != cell.source:
            sys.exit(f"{notebook.name} has changed since it was run")
        private = "corpus-text" in cell.metadata.get("tags", [])
        cell.outputs = [out for out in ran[cell.id].outputs if out.get("name") != "stderr" and not private]
        cell.execution_count = number
        for output in cell.outputs:
            output.get("data", {}).pop(WIDGET, None)
            if "execution_count" in output:
                output.execution_count = number
    nbformat.write(source, notebook)


if __name__ == "__main__":
    run = Path(sys.argv[1])
    for path in sorted(ROOT.glob("notebooks/0[1-9]_*.ipynb")):
        store(path, run / path.name)
