"""The methods as scikit-learn estimators. A separate module: importing scikit-learn doubles `identify`'s start-up."""

from collections.abc import Iterable
from typing import Any, Self

import numpy as np
from sklearn.base import BaseEstimator, ClassifierMixin, TransformerMixin
from sklearn.pipeline import Pipeline, make_pipeline
from sklearn.utils.validation import check_is_fitted

from leafkey.arrays import Floats, Indices
from leafkey.errors import TableError
from leafkey.estimator import Blocks
from leafkey.imaging.photo import ImageSource, read_photo
from leafkey.naming.methods import DEFAULT_METHOD, METHODS
from leafkey.naming.model_input import input_from_page, input_from_reading
from leafkey.reading.page_reader import PageReader
from leafkey.reading.reading import Reading
from leafkey.terms import MethodName
from leafkey.training.fitting import calibrations, hardest_splits


class LeafFeatures(TransformerMixin, BaseEstimator):  # type: ignore[misc]
    """A scikit-learn transformer from images or readings to one method's named blocks of features."""

    def __init__(self, method: str = "shape") -> None:
        self.method = method

    def fit(self, X: Any, y: Any = None) -> Self:
        self.method_ = MethodName.of(self.method)
        return self

    def transform(self, X: Iterable[ImageSource | Reading]) -> Blocks:
        check_is_fitted(self)
        method = METHODS[self.method_]
        names = method.descriptors
        model_inputs = (
            input_from_reading(one, names)
            if isinstance(one, Reading)
            else input_from_page(PageReader(read_photo(one)), names)
            for one in X
        )
        return method.features([one.vectors(names) for one in model_inputs])


class LeafClassifier(ClassifierMixin, BaseEstimator):  # type: ignore[misc]
    """One method's classifier, for that method's features."""

    def __init__(self, method: str = "shape") -> None:
        self.method = method

    def fit(self, X: Blocks, y: Indices, sources: Indices | None = None) -> Self:
        make, y = METHODS[MethodName.of(self.method)].classifier, np.asarray(y)
        sources = np.full(len(y), "") if sources is None else np.asarray(sources).astype(str)
        self.classifier_ = make().fit(X, y, sources)
        self.classes_ = self.classifier_.classes_
        splits, basis = hardest_splits(y, sources, np.arange(len(y)), grouped=False)
        self.calibration_ = calibrations(X, y, sources, splits, make, self.classes_, basis)[0] if splits else None
        return self

    def decision_function(self, X: Blocks) -> Floats:
        check_is_fitted(self)
        scores = self.classifier_.decision_function(X)
        return scores[:, 1] - scores[:, 0] if len(self.classes_) == 2 else scores

    def predict(self, X: Blocks) -> Indices:
        check_is_fitted(self)
        return self.classifier_.predict(X)

    def predict_proba(self, X: Blocks) -> Floats:
        """Calibrated on leaves that were held out of the fit."""
        check_is_fitted(self)
        if self.calibration_ is None:
            raise TableError("probabilities need at least two images of each of two species")
        return self.calibration_.probabilities(self.calibration_.logits(self.classifier_.decision_function(X)))


def pipeline(method: str = DEFAULT_METHOD) -> Pipeline:
    """Make a scikit-learn pipeline of one method, for `cross_validate` and the like.

    Parameters
    ----------
    method : str, default "fused"
        The descriptors and classifier; see `train`.

    Returns
    -------
    sklearn.pipeline.Pipeline
        An unfitted `LeafFeatures` transformer and `LeafClassifier`. Its samples are paths, Pillow images, RGB arrays
        or readings, and its labels are species names. It has `predict`, `decision_function` and a calibrated
        `predict_proba`. Unlike `train`, it raises an error for an image that cannot be analysed.

    Raises
    ------
    SettingError
        If the method is unknown.
    """
    method = str(MethodName.of(method))
    return make_pipeline(LeafFeatures(method), LeafClassifier(method))
