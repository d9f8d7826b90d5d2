import msgspec
import numpy as np
import pytest

from cobuy import CobuyError, KnnClassifier
from cobuy.catalogue.inference import infer_categories
from cobuy.errors import InvalidArgument
from cobuy.events import Item

POINTS = [(3, 3), (2, 3), (-1, -4), (0, -5)]
MOODS = ["Happy", "Happy", "Sad", "Sad"]


def noisy_points(size):
    random = np.random.default_rng(0)
    points = random.normal(size=(size, 3))
    return points * [1, 1000, 0.01], (points.sum(axis=1) + random.normal(size=size)) > 0


def brute_force(points, labels, query, k, skip=0):
    distances = np.linalg.norm((points - query) / points.std(axis=0), axis=1)
    return labels[distances.argsort()[skip : skip + k]].mean() > 0.5


def test_the_textbook_case():
    (vote,) = KnnClassifier(k=3).fit(POINTS, MOODS).vote([(3, 4)])
    assert vote == ("Happy", pytest.approx(2 / 3))


@pytest.mark.parametrize("k", [4, 10**9])
def test_the_nearest_example_breaks_a_tie(k):
    assert KnnClassifier(k).fit(POINTS, MOODS).predict([(3, 4), (0, -3)]) == ["Happy", "Sad"]


def test_points_are_classified_as_by_brute_force():
    points, labels = noisy_points(2_200)
    examples, queries = points[:2_000], points[2_000:]
    predicted = KnnClassifier(k=5).fit(examples, labels[:2_000]).predict(queries)
    assert predicted == [brute_force(examples, labels, query, 5) for query in queries]


def test_k_is_the_one_with_the_least_held_out_error():
    points, labels = noisy_points(300)
    expected = {
        k: np.mean([brute_force(points, labels, point, k, skip=1) for point in points] != labels)
        for k in range(1, 16, 2)
    }
    classifier = KnnClassifier().fit(points, labels)
    assert classifier.errors == pytest.approx(expected)
    assert classifier.k == min(expected, key=expected.get) > 1


def test_texts_with_no_known_word_get_no_label():
    classifier = KnnClassifier(k=3).fit(["green tea", "black tea", "claw hammer"], "TTH")
    assert classifier.predict(["Big HAMMER", "mint tea", "sofa", ""]) == ["H", "T", None, None]
    assert classifier.predict([]) == []


def test_an_items_category_does_not_give_its_label_away():
    items = [Item(f"name{n}", "AB"[n % 2]) for n in range(10)]
    assert KnnClassifier().fit(items, [item.category for item in items]).errors[1] == 1


@pytest.mark.parametrize(
    ("call", "message"),
    [
        (lambda: KnnClassifier(0), "k must be"),
        (lambda: KnnClassifier(2.5), "k must be"),
        (lambda: KnnClassifier().fit([], []), "at least one"),
        (lambda: KnnClassifier().fit(POINTS, ["Happy"]), "got 1 for 4"),
        (lambda: KnnClassifier().fit([1, 2], "ab"), "sequence of numbers"),
        (lambda: KnnClassifier().fit(["tea", (1, 2)], "ab"), "like the first"),
        (lambda: KnnClassifier().fit(POINTS, MOODS).predict([(1, 2, 3)]), "length 2"),
        (lambda: KnnClassifier().fit(["tea"], "a").predict("tea"), "must be a list"),
    ],
)
def test_bad_arguments_are_named(call, message):
    with pytest.raises(InvalidArgument, match=message):
        call()


def test_predicting_needs_examples():
    with pytest.raises(CobuyError, match="call fit"):
        KnnClassifier().predict(POINTS)


def test_inference_fills_in_only_missing_categories():
    catalogue = {
        "1": Item("green tea", "Tea"),
        "2": Item("black tea", "Tea"),
        "3": Item("claw hammer", "Tools"),
        "4": Item("mint tea", inferred_category="Tools"),
        "5": Item("sofa"),
        "6": Item(),
        "7": Item(category="Tools"),
    }
    assert msgspec.json.decode(msgspec.json.encode(infer_categories(catalogue))) == {
        "k": 1,
        "errors": {"1": pytest.approx(1 / 3)},
        "assignments": [{"item_id": "4", "category": "Tea", "share": 1.0}],
    }


def test_a_price_alone_gives_no_category():
    catalogue = {
        "tea": Item("green tea", "Tea", price=4),
        "mint": Item("mint tea", price=5),
        "nails": Item("steel nails", price=4),
        "nameless": Item(price=4),
    }
    assert [each.item_id for each in infer_categories(catalogue).assignments] == ["mint"]


def test_inference_ignores_the_catalogues_order():
    items = [(str(n), Item("tea", f"c{n % 7}" if n % 5 else "")) for n in range(100)]
    assert infer_categories(dict(items)) == infer_categories(dict(reversed(items)))


@pytest.mark.parametrize("catalogue", [{}, {"1": Item("tea")}, {"1": Item("tea", "Tea")}])
def test_inference_with_nothing_to_do(catalogue):
    assert infer_categories(catalogue).assignments == []
