"""`leafkey.train`."""

import numpy as np

from leafkey.errors import SettingError
from leafkey.naming.methods import DEFAULT_METHOD, METHODS
from leafkey.naming.model import Model
from leafkey.terms import MethodName
from leafkey.training.corpus import SILENT, Corpus, Reporter
from leafkey.training.dataset import Examples, examples_in
from leafkey.training.model_file import BUILT_IN, ModelSource, built_in_model, fitted_anew, model_from


def train(
    examples: Examples,
    method: str | None = None,
    jobs: int = 1,
    reporter: Reporter = SILENT,
    *,
    extend: ModelSource | None = None,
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
        earlier = Corpus.of_kept(base.kept, names, jobs, reporter)
        known = {one.reading for one in earlier.extracted} - {b""}
        corpus = earlier + corpus.select(np.array([one.reading not in known for one in corpus.extracted]))
    return fitted_anew(corpus, chosen, bool(base and base.is_general), reporter)


def retrain(model: Model, method: MethodName | None, jobs: int = 1, reporter: Reporter = SILENT) -> Model:
    """The same leaves under another method."""
    if method is None or method is model.method:
        return model
    if not model.kept:
        raise SettingError(f"the model keeps no leaves, so it cannot be made a `{method}` one")
    corpus = Corpus.of_kept(model.kept, METHODS[method].descriptors_with_traits, jobs, reporter)
    return fitted_anew(corpus, method, model.is_general, reporter)
