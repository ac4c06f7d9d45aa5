"""Numbering the words in a string of letters."""

import numpy as np

from ..arrays import Ints
from ..execution import checkpoint


def number_words(letters: Ints, length: int, stride: int = 1) -> Ints:
    """A number for the word at each offset, equal for equal words and small enough to index an array."""
    count = len(letters) - (length - 1) * stride
    alphabet = int(letters.max()) + 1
    words, possible = np.zeros(count, np.int64), 1
    for position in range(length):
        checkpoint()
        words = words * alphabet + letters[position * stride :][:count]
        possible *= alphabet
        if possible * alphabet >= 2**62 or (position == length - 1 and possible > count):
            distinct, words = np.unique(words, return_inverse=True)
            possible = len(distinct)
    return words
