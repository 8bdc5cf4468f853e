"""Check a student's answers against answers.toml, and say what may have gone wrong."""

import math
import re
import tomllib
from functools import cache
from pathlib import Path
from typing import Any

from . import reading

TOLERANCE = 0.015  # of a fraction, so that it may be rounded to two or three places
FORMS = {
    "word": "Write one word, in quotes.",
    "number": "Write one number, such as 3 or 0.25, or a sum without quotes.",
    "vector": "Write two numbers in brackets, as in (4, 7).",
    "tokens": 'Write only the tokens, as in "do ##able".',
}


class NotYet(Exception):
    """Some answer is wrong or unreadable. A notebook shows the hints alone, with no traceback."""

    def _render_traceback_(self) -> list[str]:
        return str(self).splitlines()


class Question:
    """An entry of answers.toml."""

    def __init__(self, entry: dict[str, Any]) -> None:
        self.right = entry["right"] if isinstance(entry["right"], list) else [entry["right"]]
        self.form = entry.get("form", "word" if isinstance(self.right[0], str) else "number")
        self.choices, self.hint, self.mistakes = entry.get("choices"), entry.get("hint"), entry.get("if", {})

    def read(self, answer: object) -> Any:
        """What the answer says, or None if it is no answer to this question."""
        if self.form == "number":
            said = reading.number(answer)
            return None if self.choices and said not in self.choices else said
        if self.form == "vector":
            return reading.vector(answer)
        if self.form == "tokens":
            readings = (reading.tokens(answer, re.sub(r"\W", "", one)) for one in self.right)
            return next(filter(None, readings), None)
        if not self.choices:
            return reading.word(answer)
        also_right = reading.words_of(answer) in map(reading.words_of, self.right[1:])
        return self.right[0] if also_right else reading.choice(answer, self.choices)

    def says(self, answer: object, known: object) -> bool:
        said, wanted = self.read(answer), self.read(known)
        if self.form == "number" and not wanted.is_integer():
            return math.isclose(said, wanted, rel_tol=TOLERANCE)
        return said == wanted

    def how_to_answer(self) -> str:
        if not self.choices:
            return FORMS[self.form]
        *others, last = (f'"{one}"' if isinstance(one, str) else str(one) for one in self.choices)
        return f"Choose {', '.join(others)} or {last}."

    def mark(self, answer: object) -> tuple[str, str]:
        """A sign, and what to tell the student."""
        if answer is ... or str(answer).strip() in ("...", "…", ""):
            return "·", f"not answered. {self.how_to_answer()}"
        if self.read(answer) is None:
            return "?", f"{answer!r} could not be read, so it is not marked. {self.how_to_answer()}"
        if any(self.says(answer, one) for one in self.right):
            return "✓", "right."
        aimed = (hint for mistake, hint in self.mistakes.items() if self.says(answer, mistake))
        return "✗", f"not {answer!r}. {next(aimed, self.hint)}"


@cache
def answer_key() -> dict[str, dict[str, Question]]:
    key = tomllib.loads(Path(__file__).with_name("answers.toml").read_text("utf-8"))
    return {number: {name: Question(entry) for name, entry in key[number].items()} for number in key}


def check(exercise: str, **answers: object) -> None:
    """Mark an exercise. Answers left as ... wait; a wrong or unreadable one raises with a hint.

    >>> check("3.3", safer="...", needed="## allowed", false_friend="superb")
    · safer: not answered. Choose "prefix" or "suffix".
    ✓ needed: right.
    ✓ false_friend: right.
    Exercise 3.3: 2 of 3 answered. Replace each ... and run the cell again.
    """
    if exercise not in answer_key():
        raise NotYet(f'There is no exercise {exercise!r}. Keep its number in quotes, as in "1.1".')
    questions = answer_key()[exercise]
    if unknown := [name for name in answers if name not in questions]:
        raise NotYet(f"{unknown[0]} is not a question here. Keep the names: {', '.join(questions)}.")
    marks = {name: question.mark(answers.get(name, ...)) for name, question in questions.items()}
    lines = [f"{sign} {name}: {remark}" for name, (sign, remark) in marks.items()]
    signs = [sign for sign, _ in marks.values()]
    if faults := [sign for sign in "✗?" if sign in signs]:
        advice = f"Exercise {exercise}: mend each {' and '.join(faults)} and run the cell again."
        raise NotYet("\n".join([*lines, advice]))
    unfinished = f"{signs.count('✓')} of {len(signs)} answered. Replace each ... and run the cell again."
    print(*lines, f"Exercise {exercise}: {unfinished if '·' in signs else 'all correct.'}", sep="\n")
