"""Says, at the speed of reading, which wordings a block may hold."""

import re
import string
from collections.abc import Callable, Iterable, Iterator, Sequence
from functools import lru_cache

from tensorsmith.explain.passage import prefix_of
from tensorsmith.explain.wording import Wording

# Colour codes and timestamps have no letters but m, K, T and Z. So one pass that keeps only the
# other letters undoes those, and wraps, quotes and bad bytes too.
LETTERS = bytes(set(string.ascii_letters.encode()) - set(b"mMkKtTzZ"))
DROPPED = bytes(set(range(256)) - set(LETTERS))
LOWER = bytes(range(256)).lower()
ALL_BUT_LINE_ENDS = DROPPED.translate(None, b"\r\n")
LOWER_WITH_NEWLINES = LOWER.replace(b"\r", b"\n")
CHOICE = r"\(\?:([^()]*)\)"  # one that holds no other
SAMPLES = 3
TOO_COMMON = 3  # a phrase that so few letters can match says nothing, and slows the scan


class Sieve:
    def __init__(self, wordings: Iterable[Wording]) -> None:
        ids: dict[str, int] = {}
        self._needs = {
            wording: {ids.setdefault(phrase, len(ids)) for phrase in phrases}
            for wording in wordings
            if (phrases := telling_phrases(wording))
        }
        self._scan = _scanner([phrase.encode() for phrase in ids])
        # Most blocks of a long log hold the same few phrases.
        self._wordings_with = lru_cache(maxsize=64)(self._look_up)

    def suspects(self, block: bytes) -> set[Wording]:
        seen = frozenset(phrase for letters in _readings(block) for phrase in self._scan(letters))
        return set(self._wordings_with(seen))

    def _look_up(self, phrases: frozenset[int]) -> frozenset[Wording]:
        return frozenset(wording for wording, needs in self._needs.items() if needs <= phrases)


def _scanner(phrases: Sequence[bytes]) -> Callable[[bytes], list[int]]:
    """A function that gives the positions in `phrases` of those that a text holds."""
    try:
        import hyperscan
    except ModuleNotFoundError:  # the conda package does without it: only a long log is slower
        return _plain_scanner(phrases)
    database = hyperscan.Database()
    ids = list(range(len(phrases)))
    database.compile(expressions=list(phrases), ids=ids, flags=hyperscan.HS_FLAG_SINGLEMATCH)

    def scan(text: bytes) -> list[int]:
        found: list[int] = []
        database.scan(text, lambda phrase, *_: found.append(phrase))
        return found

    return scan


def _plain_scanner(phrases: Sequence[bytes]) -> Callable[[bytes], list[int]]:
    """Searches for a spelling only if the text has each of its runs of four letters."""
    spellings = [
        (position, spelling, _runs_in(spelling))
        for position, phrase in enumerate(phrases)
        for spelling in _spellings(phrase)
    ]

    def scan(text: bytes) -> list[int]:
        present = _runs_in(text)
        return [at for at, spelling, runs in spellings if runs <= present and spelling in text]

    return scan


def _runs_in(text: bytes) -> set[int]:
    tails = (memoryview(text)[start:] for start in range(4))
    return set().union(*(tail[: len(tail) // 4 * 4].cast("I") for tail in tails))


def _spellings(phrase: bytes) -> set[bytes]:
    if not (choice := re.search(CHOICE.encode(), phrase)):
        return {phrase}
    before, after = phrase[: choice.start()], phrase[choice.end() :]
    return set().union(*(_spellings(before + one + after) for one in set(choice[1].split(b"|"))))


def telling_phrases(wording: Wording) -> list[str]:
    phrases = wording.phrases(_sieved, number="")
    return [phrase for phrase in phrases if len(_shortest_match(phrase)) > TOO_COMMON]


def _sieved(literal: str) -> str:
    """Words with no Latin letter leave no trace here, so they are given one that never matches."""
    letters = _letters(literal.encode()).decode()
    return letters if letters or literal.isascii() else "NEVER"


def _shortest_match(phrase: str) -> str:
    choices = 1
    while choices:
        phrase, choices = re.subn(CHOICE, lambda choice: min(choice[1].split("|"), key=len), phrase)
    return phrase


def _readings(block: bytes) -> Iterator[bytes]:
    """Its letters; and again without the words of its prefixes, which split a wrapped message."""
    yield _letters(block)
    samples = (block[len(block) * number // SAMPLES :][:600] for number in range(SAMPLES))
    lines = (line for sample in samples for line in sample.splitlines()[1:4])
    if prefixes := {_letters(prefix_of(line).encode()) for line in lines} - {b""}:
        text = block.translate(LOWER_WITH_NEWLINES, ALL_BUT_LINE_ENDS)
        for prefix in sorted(prefixes, key=len, reverse=True):
            text = text.replace(b"\n" + prefix, b"")
        yield text.replace(b"\n", b"")


def _letters(text: bytes) -> bytes:
    return text.translate(LOWER, DROPPED)
