"""A word as a tree of steps, and its drawing."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass, field
from html import escape
from math import prod

from .steps import DERIVATION, INFLECTION


@dataclass(frozen=True)
class Tree:
    """A word and the last step that made it. A simple word has no `base`, `affix` or `kind`.

    >>> from morphlib import analyse
    >>> tree = analyse("unkindnesses")
    >>> tree
    [[[un- kind] -ness] -s]
    >>> tree.affix, tree.kind, tree.base.word, tree.derivation.affix
    ('-s', 'inflection', 'unkindness', '-ness')
    """

    word: str
    base: Tree | None = None  # of a compound, its last member
    affix: str | None = None
    kind: str | None = None  # derivation, inflection or compounding
    modifier: Tree | None = None  # the first member of a compound, which has no affix
    opaque: bool = field(default=False, compare=False)  # the base does not give the word's meaning
    probability: float = field(default=1.0, compare=False)  # of this step, or of the word's being simple
    _read: Callable[[str], list[Tree]] | None = field(default=None, compare=False)

    @property
    def parts(self) -> list[Tree | str]:
        """The two things that this step joins, in reading order."""
        if not self.base:
            return []
        other = self.modifier or str(self.affix)
        return [self.base, other] if str(self.affix).startswith("-") else [other, self.base]

    @property
    def morphemes(self) -> tuple[str, ...]:
        """Canonical, in reading order and without hyphens."""
        inner = (part.morphemes if isinstance(part, Tree) else [part.strip("-")] for part in self.parts)
        return tuple(morpheme for morphemes in inner for morpheme in morphemes) or (self.word,)

    @property
    def confidence(self) -> float:
        """The probability of the whole tree."""
        return self.probability * prod(part.confidence for part in (self.modifier, self.base) if part)

    @property
    def readings(self) -> list[Tree]:
        """Every tree that the word may well have, this one first."""
        return list(dict.fromkeys([self, *(self._read(self.word) if self._read else [])]))

    @property
    def lemma(self) -> str:
        """The word without its inflection."""
        return self._uninflected().word

    @property
    def derivation(self) -> Tree | None:
        """The tree of the lemma, if its outermost step is a derivation."""
        return tree if (tree := self._uninflected()).kind == DERIVATION else None

    def steps(self) -> Iterator[Tree]:
        """This tree and every tree in it, but for simple words, the outermost first."""
        if self.base:
            yield self
            yield from self.modifier.steps() if self.modifier else ()
            yield from self.base.steps()

    def _uninflected(self) -> Tree:
        return self.base._uninflected() if self.base and self.kind == INFLECTION else self

    def __repr__(self) -> str:
        return f"[{' '.join(map(str, self.parts))}]" if self.base else self.word

    def _repr_html_(self) -> str:
        note = small(f"confidence {self.confidence:.0%}")
        return f'<div class="tex2jax_ignore mathjax_ignore" style="{FRAME}">{draw(self)}{note}</div>'


FRAME = "display: inline-block; text-align: center; margin: 0.5em 1em; white-space: nowrap"
BRACKET = "height: 0.5em; margin: 0.2em 1em; border: 1px solid; border-bottom: none"


def draw(part: Tree | str) -> str:
    """A word above a bracket over its parts."""
    if isinstance(part, str):
        return f"<div><i>{escape(part)}</i></div>"
    if not part.base:
        return f"<div><b>{escape(part.word)}</b></div>"
    note = small(f"{part.kind}, opaque" if part.opaque else str(part.kind))
    parts = "".join(map(draw, part.parts))
    below = f'<div style="display: flex; gap: 1.5em; justify-content: space-between">{parts}</div>'
    return f'<div>{escape(part.word)}{note}<div style="{BRACKET}"></div>{below}</div>'


def small(text: str) -> str:
    return f'<div style="font-size: 0.75em; opacity: 0.7">{text}</div>'
