"""Write the students' lessons from the teacher's. With --run, first store fresh outputs in those."""

import argparse
import copy
import re
from pathlib import Path

import nbformat
from nbclient import NotebookClient
from nbformat import NotebookNode

LESSONS = Path(__file__).parents[1] / "notebooks" / "lessons"
ANSWER = re.compile(r"^(    \w+=)(.*?)(,  # .*)$", re.MULTILINE)  # name=answer,  # question


def blanked(exercise: str) -> str:
    def blank(line: re.Match[str]) -> str:
        return line[1] + ('"..."' if line[2].startswith('"') else "...") + line[3]

    return ANSWER.sub(blank, exercise)


def student_copy(lesson: NotebookNode) -> NotebookNode:
    """Without the cells tagged `teacher`, and with a blank for each answer in those tagged `exercise`.

    Only the outputs that nbval compares are kept, since the rest would give predictions away.
    """
    lesson = copy.deepcopy(lesson)
    lesson.cells = [cell for cell in lesson.cells if "teacher" not in cell.metadata.get("tags", [])]
    for cell in lesson.cells:
        tags = cell.metadata.get("tags", [])
        if "exercise" in tags:
            cell.source = blanked(cell.source)
            tags.append("raises-exception")  # so that a wrong answer does not stop Run All Cells
        if cell.cell_type == "code" and "nbval-check-output" not in tags:
            cell.update(outputs=[], execution_count=None)
    return lesson


def store_outputs(lesson: NotebookNode, folder: Path) -> None:
    """Run a lesson, and keep its outputs without progress bars or live widgets."""
    options = {"store_widget_state": False, "record_timing": False, "coalesce_streams": True}
    NotebookClient(lesson, resources={"metadata": {"path": folder}}, **options).execute()
    lesson.metadata.language_info = {"name": "python"}
    for cell in lesson.cells:
        if cell.cell_type == "code":
            cell.outputs = [output for output in cell.outputs if output.get("name") != "stderr"]
            for output in cell.outputs:
                output.get("data", {}).pop("application/vnd.jupyter.widget-view+json", None)


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--run", action="store_true")
    parser.add_argument("sources", nargs="*", type=Path, default=sorted(LESSONS.glob("teacher/*.ipynb")))
    arguments = parser.parse_args()
    for source in arguments.sources:
        lesson = nbformat.read(source, 4)
        if arguments.run:
            store_outputs(lesson, source.parent)
            nbformat.write(lesson, source)
        nbformat.write(student_copy(lesson), LESSONS / source.name)
