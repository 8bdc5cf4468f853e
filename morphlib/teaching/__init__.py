"""Lessons: widgets, exercise checks, and the results that a class needs."""

from .display import lesson_file
from .exercises import check
from .experiments import at_equal_size, learn, wug_test
from .pieces import tokens
from .prepare import affix_choices, classroom, tagger_results
from .widgets import (
    explore_affix,
    explore_confusion,
    explore_derivation,
    explore_tagging,
    explore_word,
    word_lists,
)

__all__ = [
    "affix_choices",
    "at_equal_size",
    "check",
    "classroom",
    "explore_affix",
    "explore_confusion",
    "explore_derivation",
    "explore_tagging",
    "explore_word",
    "learn",
    "lesson_file",
    "tagger_results",
    "tokens",
    "word_lists",
    "wug_test",
]
