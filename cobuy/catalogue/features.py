"""Describes an item, a text or a point as named features."""

import math
import re
import unicodedata
from collections.abc import Iterable

from cobuy.events import Item

# A word maps to its count, a nominal value to 1, and the name of a number to the number.
Features = dict[str, float]

NUMBER = "#"  # starts the name of a number; no word holds this sign
PRICE = NUMBER  # the one number without a name
LARGEST_NUMBER = 1e100  # its square, summed over any catalogue, is still finite
LONGEST_NOMINAL = 60  # an attribute with more characters is prose
PROSE_WEIGHT = 0.3  # of a word in prose, where one in a name weighs 1

# `\w` leaves out the accents and vowel signs that Hebrew, Arabic and Indic words are spelled with.
_MARKS = "\u0300-\u036f\u0591-\u05bd\u064b-\u065f\u0900-\u0963\u0981-\u0dff"
# Thai, Lao, Burmese, Khmer, Japanese and Chinese put no spaces between words.
_UNSPACED = "\u0e00-\u0eff\u1000-\u109f\u1780-\u17ff\u3040-\u30ff\u3400-\u9fff"
_WORD = re.compile(rf"[\w{_MARKS}{_UNSPACED}]+")
_UNSPACED_RUN = re.compile(rf"[{_UNSPACED}]+")


def words_of(text: str) -> list[str]:
    """Words in lower case. In scripts without spaces, each pair of characters is a word.

    >>> words_of("Crème BRÛLÉE, 2-pack"), words_of("有机绿茶500g")
    (['crème', 'brûlée', '2', 'pack'], ['有机', '机绿', '绿茶', '500g'])
    """
    folded = unicodedata.normalize("NFKC", text).casefold().replace("_", " ")
    return _WORD.findall(_UNSPACED_RUN.sub(_spaced_pairs, folded))


def of_text(text: str) -> Features:
    features: Features = {}
    _add_words(features, text, 1.0)
    return features


def of_point(point: Iterable[float]) -> Features:
    features: Features = {}
    for axis, value in enumerate(point):
        _add_number(features, str(axis), value)
    return features


def of_item(item: Item, *, with_category: bool = True) -> Features:
    features = of_text(item.name)
    if with_category and item.category:
        features[f"={item.category}"] = 1.0
    if item.price is not None and item.price >= 0:
        # Prices differ by ratios: 5 is as far from 10 as 500 is from 1,000, or nearly.
        _add_number(features, "", math.log1p(item.price))
    for name, value in sorted(item.attributes.items()):
        if value is None or value == "":
            continue
        if isinstance(value, str) and len(value) > LONGEST_NOMINAL:
            _add_words(features, value, PROSE_WEIGHT)
        elif isinstance(value, str | bool):
            features[f":{name!r}={str(value).strip().casefold()}"] = 1.0
        else:
            _add_number(features, f":{name}", value)
    return features


def _add_words(features: Features, text: str, weight: float) -> None:
    for word in words_of(text):
        features[word] = features.get(word, 0.0) + weight


def _add_number(features: Features, name: str, value: float) -> None:
    if -LARGEST_NUMBER <= (number := float(value)) <= LARGEST_NUMBER:  # NaN counts as missing
        features[NUMBER + name] = number


def _spaced_pairs(match: re.Match[str]) -> str:
    run = match[0]
    pairs = (run[start : start + 2] for start in range(max(1, len(run) - 1)))
    return f" {' '.join(pairs)} "
