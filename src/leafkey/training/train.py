"""`leafkey.train`."""

from dataclasses import replace

import numpy as np

from leafkey.errors import SettingError
from leafkey.naming.methods import DEFAULT_METHOD, METHODS
from leafkey.naming.model import Model
from leafkey.reading.storage import without_pixels
from leafkey.terms import MethodName
from leafkey.training.corpus import SILENT, Corpus, Reporter
from leafkey.training.dataset import Examples, examples_in
from leafkey.training.model_file import BUILT_IN, ModelSource, built_in_model, fitted_anew, model_from
from leafkey.training.repeats import NEW, kept_index
from leafkey.user_tables import name_key


def train(
    examples: Examples,
    method: str | None = None,
    jobs: int = 1,
    reporter: Reporter = SILENT,
    *,
    extend: ModelSource | None = None,
    shareable: bool = False,
) -> Model:
    """A model of the species in a folder, a CSV or a list of examples. With `extend`, they join that model's."""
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
    model = fitted_anew(corpus, chosen, bool(base and base.is_general), reporter)
    return for_sharing(model) if shareable else model


def for_sharing(model: Model) -> Model:
    """The same model without its leaves' pixels. It keeps their outlines and descriptors."""
    return replace(
        model, kept=[replace(one, reading=one.reading and without_pixels(one.reading)) for one in model.kept]
    )


def retrain(model: Model, method: MethodName | None, jobs: int = 1, reporter: Reporter = SILENT) -> Model:
    """The same leaves under another method."""
    if method is None or method is model.method:
        return model
    if not model.kept:
        raise SettingError(f"the model keeps no leaves, so it cannot be made a `{method}` one")
    corpus = Corpus.of_kept(model.kept, METHODS[method].descriptors_with_traits, jobs, reporter)
    return fitted_anew(corpus, method, model.is_general, reporter)
