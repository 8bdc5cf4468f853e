"""The two copies of each lesson agree, and every check tells right from wrong."""

import re
import runpy
from itertools import pairwise
from pathlib import Path

import nbformat
import pytest

from morphlib.teaching import affix_choices, classroom, explore_word, tagger_results
from morphlib.teaching.exercises import NotYet, answer_key, check
from morphlib.teaching.prepare import prepare

ROOT = Path(__file__).parents[1]
LESSONS = ROOT / "notebooks" / "lessons"
TEACHER = {path.name: nbformat.read(path, 4) for path in sorted(LESSONS.glob("teacher/*.ipynb"))}
BUILD = runpy.run_path(str(ROOT / "scripts" / "build_lessons.py"))
student_copy, blanked = BUILD["student_copy"], BUILD["blanked"]


def tagged(lesson, tag):
    return [cell for cell in lesson.cells if tag in cell.metadata.get("tags", [])]


def answers_in(lesson):
    def read(exercise, **answers):
        return exercise, answers

    return dict(eval(cell.source, {"check": read}) for cell in tagged(lesson, "exercise"))


SOLUTIONS = {number: found for lesson in TEACHER.values() for number, found in answers_in(lesson).items()}


@pytest.mark.parametrize("name", TEACHER)
def test_the_students_copy_is_the_teachers_without_solutions(name):
    student = nbformat.read(LESSONS / name, 4)
    assert student == student_copy(TEACHER[name]), "run scripts/build_lessons.py"
    assert "Marking notes" in str(TEACHER[name]) and "Marking notes" not in str(student)
    assert all(given in (..., "...") for found in answers_in(student).values() for given in found.values())
    assert tagged(student, "exercise") == tagged(student, "raises-exception")
    assert any(cell.outputs for cell in tagged(student, "nbval-check-output"))


@pytest.mark.parametrize("name", [name for name in TEACHER if name[0].isdigit()])
def test_a_lesson_has_its_parts(name):
    assert len(tagged(TEACHER[name], "exercise")) >= 4
    assert all(part in str(TEACHER[name]) for part in ["you will learn", "Open question", "Further reading"])


@pytest.mark.parametrize("name", TEACHER)
def test_stored_outputs_are_static(name):
    stored = nbformat.writes(TEACHER[name])
    assert "This is a still" in stored
    assert not re.search(r"vnd\.jupyter\.widget|stderr|sentences are from the corpus", stored)


def test_the_key_has_the_lessons_questions():
    assert {n: list(found) for n, found in SOLUTIONS.items()} == {n: list(q) for n, q in answer_key().items()}


@pytest.mark.parametrize("exercise", SOLUTIONS)
def test_a_check_accepts_the_solution_and_waits_for_blanks(exercise, capsys):
    check(exercise, **SOLUTIONS[exercise])
    assert "all correct" in capsys.readouterr().out
    check(exercise, **dict.fromkeys(SOLUTIONS[exercise], ...))
    assert f"0 of {len(SOLUTIONS[exercise])} answered" in capsys.readouterr().out


@pytest.mark.parametrize("exercise", SOLUTIONS)
def test_a_check_rejects_each_mistake_with_a_hint(exercise):
    for name, question in answer_key()[exercise].items():
        others = question.choices or [{"number": 77, "vector": (7, 7)}.get(question.form, "wug")]
        hints = {str(other): question.hint for other in others if other not in question.right}
        for mistake, hint in (hints | question.mistakes).items():
            with pytest.raises(NotYet, match=f"✗ {name}: .*{re.escape(hint)}"):
                check(exercise, **SOLUTIONS[exercise] | {name: mistake})


@pytest.mark.parametrize("exercise", SOLUTIONS)
def test_an_unreadable_answer_is_not_called_wrong(exercise):
    for name, question in answer_key()[exercise].items():
        for answer in ["no idea at all", "???", f"not {question.right[0]} or 5 or 6", "1/0 7 7"]:
            with pytest.raises(NotYet, match=rf"\? {name}: .* could not be read") as raised:
                check(exercise, **{name: answer})
            assert "✗" not in str(raised.value)
            assert all(str(choice) in str(raised.value) for choice in question.choices or [])


@pytest.mark.parametrize("name", TEACHER)
def test_a_closed_set_is_offered_in_the_lesson(name):
    for before, cell in pairwise(TEACHER[name].cells):
        if cell in tagged(TEACHER[name], "exercise"):
            asked = before.source + blanked(cell.source)
            questions = answer_key()[re.search(r"\d\.\d", cell.source)[0]].values()
            words = [choice for q in questions for choice in q.choices or [] if isinstance(choice, str)]
            assert all(word in asked for word in words), cell.source


WAYS = {
    "1.1 painted": ["Inflectional", "an inflection", "infl.", "It is inflection"],
    "1.2 base_of_ation": ["to modernize", "modern-ise", "*modernize*", "modern + ize"],
    "1.2 base_of_ness": ["hope-less", "'Hopeless'", "hope|less", "the word hopeless"],
    "1.3 plendive": ["im+plendive"],
    "1.4 lazy": ["lazi-ness"],
    "1.5 broken_bolt": [" Un- "],
    "1.6 shimmer": ["a false split", "false", "false-split"],
    "2.1 P": ["3/8", 0.38, "3 / 8", "0,375", "37.5 %", "P = .375", "three eighths", "3 in 8"],
    "2.1 tokens": ["8", 8.0, "eight", "8 tokens", "N=8"],
    "2.2 more_realised": ["a", "A.", "suffix A"],
    "2.3 larger_sample": ["it falls", "falling", "decreases"],
    "2.3 new_types": ["about ten"],
    "2.4 fair_size": ["3,000", "3 000 tokens"],
    "2.4 gap": ["narrows it", "narrower"],
    "2.5 lioness": ["No.", "n", False],
    "3.1 undo": ["un ## do", ["un", "##do"], "un##do", "un, ##do", "un + ##do"],
    "3.2 hopelessness_wrong": ["none", "zero"],
    "3.2 unallowed": ["two"],
    "3.3 safer": ["a suffix", "suffixes"],
    "3.3 needed": ["un ##allowed"],
    "4.5 shortcut": ["active ##ity", "active+ity"],
    "3.4 guessing": ["50%", "half", "a half", "one half", "50 per cent"],
    "4.1 drinkable": ["grade 4", "four"],
    "4.4 lazy_model": ["3 out of 4", "three of four", "three-quarters"],
    "4.5 easier": ["on attested words"],
    "5.1 our_hands": ["ELLERİMİZ", "el-ler-imiz"],
    "5.2 kota": ["the sentence", "context"],
    "5.3 blind": ["the first token"],
    "5.3 total": ["6,9", [6, 9], (12 / 2, 9)],
    "5.4 features": [6 / 8],
    "6.1 solve": ["lösung", "Loesung", "Lös-ung"],
    "6.2 cause": ["in the middle", "inside the base"],
    "6.3 flarm": ["-heit", "Flarmheit"],
    "6.4 no_umlaut": ["the speller", "the speller's"],
}


@pytest.mark.parametrize("question", WAYS)
def test_a_right_answer_may_be_written_in_many_ways(question, capsys):
    exercise, name = question.split()
    for answer in WAYS[question]:
        check(exercise, **{name: answer})
        assert f"✓ {name}" in capsys.readouterr().out


def test_a_word_may_begin_with_a_turkish_capital():
    assert "iş + ler" in repr(explore_word("İş+ler", tokenizers=False))


def test_a_damaged_cell_gets_advice():
    with pytest.raises(NotYet, match="Keep the names"):
        check("1.1", paintd="inflection")
    with pytest.raises(NotYet, match="no exercise"):
        check("9.9")


def test_the_start_page_leads_to_every_lesson_and_to_no_solution():
    links = re.findall(r"\]\((.*?)\)", str(nbformat.read(ROOT / "notebooks" / "00_start.ipynb", 4).cells))
    assert {link for link in links if link.startswith("lessons/")} == {f"lessons/{name}" for name in TEACHER}


def test_after_prepare_a_lesson_computes_nothing(monkeypatch):
    monkeypatch.setenv("MORPHLIB_PROFILE", "smoke")
    monkeypatch.chdir(ROOT)  # the notebooks' tests use the same results
    prepare()
    monkeypatch.chdir(LESSONS / "teacher")
    monkeypatch.setattr("morphlib.store.FileLock", None)  # taken before anything is computed
    assert len(affix_choices(classroom())) and len(classroom().corpus.counts)
    assert all(len(result.predictions) for result in tagger_results(classroom()).values())
