"""The wording of an answer. The offline app fills in the same templates."""

from leafkey.species.table import in_words, lookup, with_article
from leafkey.terms import Verdict

SENTENCES = {
    "species": "{likely} {called}: about {percent}% sure, if the tree is one that the model knows.",
    "genus": (
        "{likely} {called}: about {percent}% sure. "
        "The species is uncertain, and may be one that the model does not know."
    ),
    "unsure": "No candidate stands out enough to trust. The tree may be one that the model does not know.",
    "unfamiliar": (
        "This is unlike the leaves that the model has seen. The tree may be one that the model does not know."
    ),
    "unlisted": (
        "This looks more like a herb, or another plant that the model does not know, than like any that it does."
    ),
    "disagreeing": "These leaves disagree: they look like {kinds}. They may not be from one tree.",
    "copies": "Copies of one photo were counted once.",
    "unseen": "The model has seen no image of {species}, and goes by its name and its relatives.",
    "place_covered": "Trees that grow wild or are planted near {where} were favoured.",
    "place_not_covered": "Place played no part: {where} is outside Europe and North America, the regions covered.",
    "given_place": "the place that you gave",
    "photo_place": "the place where the photo was taken",
    "look_at": "Look at {part}: {first} in {first_name}, {second} in {second_name}.",
    "no_difference": "No measured trait parts {first_name} from {second_name}; look at bark, buds or fruit.",
}
LIKELIHOODS = ((0.975, "Almost certainly"), (0.895, "Very likely"), (0, "Probably"))
"""The least probability for each wording."""
MOST_PERCENT = 99
ADVICE_WITHOUT_TOUCHING = (
    "Without touching the plant, add a photo of another part of it where it grows.",
    "Keep your distance, and use the camera's zoom to show how the leaves are arranged.",
)


def called(verdict: Verdict, name: str) -> str:
    """How a verdict's sentence refers to a species or a genus."""
    if (words := in_words(name)) != name:
        return f"{with_article(words)} ({name})"
    return name if verdict is Verdict.SPECIES else f"of the genus {name}"


def kind_of(genus: str) -> str:
    return with_article(in_words(genus))


def common_name_of(name: str) -> str | None:
    """Of a species or a genus."""
    return None if in_words(name) == name else in_words(name)


def verdict_sentence(verdict: Verdict, name: str | None, probability: float, is_familiar: bool) -> str:
    if name is None:
        return SENTENCES["unsure" if is_familiar else "unfamiliar"]
    likely = next(words for least, words in LIKELIHOODS if probability >= least)
    percent = min(round(100 * probability), MOST_PERCENT)
    return SENTENCES[verdict].format(likely=likely, called=called(verdict, name), percent=percent)


def warning_of(species: str) -> str:
    plant = lookup(species)
    return f"Do not touch it: this may be {plant.common_name}. {plant.harm}"
