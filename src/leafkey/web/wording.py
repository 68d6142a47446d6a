"""Reword the library's messages for the page, which has no command-line options or pixel coordinates."""

import re

_FOR_THE_PAGE = {
    r"there is no leaf at the point;.*": "there is no leaf where you tapped",
    r"there is no (other )?leaf or object at .*": "a correction points at a place where there is no leaf or object",
    r"; give pixels from .*": "",
    r", or use --all-objects.*": ", or bring in an object that was left out",
    r"point at one with --point X,Y": "tap one",
    r"--ruler takes the scale from it": "choose it under Scale",
    r"; run `leafkey fetch` when online.*": "; put the computer that runs leafkey online, and try again",
    r"use fewer jobs or a": "use a",
}


def in_page_words(message: str) -> str:
    """The message as a whole sentence."""
    for pattern, words in _FOR_THE_PAGE.items():
        message = re.sub(pattern, words, message)
    # A file's name keeps its letter case.
    first = message[:1] if re.match(r"\S+\.\w", message) else message[:1].upper()
    return first + message[1:].removesuffix(".") + "."
