"""`leafkey.train`."""

from dataclasses import replace

import numpy as np

from leafkey.errors import SettingError
from leafkey.naming.methods import DEFAULT_METHOD, METHODS
from leafkey.naming.model import Model
from leafkey.reading.storage import without_pixels
from leafkey.terms import MethodName
from leafkey.training.corpus import WARNINGS, Corpus, Reporter
from leafkey.training.dataset import Examples, examples_in
from leafkey.training.model_file import BUILT_IN, ModelSource, built_in_model, fit_or_extend, model_from
from leafkey.training.repeats import NEW, kept_index
from leafkey.user_tables import name_key


def train(
    examples: Examples,
    method: str | None = None,
    jobs: int = 1,
    reporter: Reporter = WARNINGS,
    *,
    extend: ModelSource | None = None,
    shareable: bool = False,
) -> Model:
    """Train and calibrate a model on labelled images.

    Images that cannot be read or show no leaf are left out, and so are species with fewer than two usable images.

    Parameters
    ----------
    examples : str, path-like or iterable of Example
        Labelled images: a folder or CSV as for `read_dataset`, or a list of examples.
    method : str, optional
        ``"fused"`` (outline and DINOv2 embeddings), ``"shape"`` (outline only, with no download), or one from the
        papers: ``"botanical"``, ``"botanical-no-margin"``, ``"quartile"``, ``"hu"`` or ``"quartile+hu"``. The default
        is the method of `extend`, or else ``"fused"``.
    jobs : int, default 1
        The number of worker processes. Above 1, a script needs an ``if __name__ == "__main__":`` guard.
    reporter : Reporter, optional
        Receives progress, and warnings about images and species that are left out. The default is `warnings.warn`.
    extend : Model, str or path-like, optional
        A model, a model file or ``"built-in"``, to which the examples are added. It is not itself changed. An image
        that it already keeps takes its new label. A model based on the built-in one keeps that one's calibration.
    shareable : bool, default False
        Keep only the outlines and descriptors of the training leaves, and not their pixels.

    Returns
    -------
    Model
        The model, for `identify` or `save_model`.

    Raises
    ------
    SettingError
        If an argument is invalid, or the built-in model is extended with a method other than ``"fused"`` or
        ``"shape"``.
    TableError
        If the data cannot be read, or fewer than two species have enough usable images (one, when extending the
        built-in model).
    ModelError
        If the model to extend cannot be loaded.
    WeightsError
        If the method needs a network whose weights are unavailable or damaged.
    """
    given, chosen = examples_in(examples), MethodName.of(method) if method else None
    base = (
        None
        if extend is None
        else built_in_model(chosen or DEFAULT_METHOD)
        if extend == BUILT_IN
        else model_from(extend, reporter)
    )
    chosen = chosen or (base.method if base else DEFAULT_METHOD)
    names = METHODS[chosen].descriptors_with_traits
    corpus = Corpus.read(given, names, jobs, reporter)
    if base and base.kept:
        repeated = kept_index(corpus.extracted, base.kept)
        for example, index in zip(corpus.examples, repeated.tolist(), strict=True):
            if index != NEW and name_key(example.species) != name_key(before := base.kept[index].species):
                reporter.warn(f"{example.path} was {before} in the model, and is now {example.species}")
        others = [base.kept[index] for index in np.setdiff1d(np.arange(len(base.kept)), repeated).tolist()]
        corpus = Corpus.of_kept(others, names, jobs, reporter) + corpus
    model = fit_or_extend(corpus, chosen, bool(base and base.is_general), reporter)
    return for_sharing(model) if shareable else model


def for_sharing(model: Model) -> Model:
    """The same model without its leaves' pixels. It keeps their outlines and descriptors."""
    return replace(
        model, kept=[replace(one, reading=one.reading and without_pixels(one.reading)) for one in model.kept]
    )


def retrain(model: Model, method: MethodName | None, jobs: int = 1, reporter: Reporter = WARNINGS) -> Model:
    """Fit a model's kept leaves again with another method."""
    if method is None or method is model.method:
        return model
    if not model.kept:
        raise SettingError(f"the model keeps no leaves, so it cannot be made a `{method}` one")
    corpus = Corpus.of_kept(model.kept, METHODS[method].descriptors_with_traits, jobs, reporter)
    return fit_or_extend(corpus, method, model.is_general, reporter)
