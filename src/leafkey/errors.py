"""The errors leafkey raises on purpose. Each message names the cause and what to do."""


class LeafkeyError(Exception):
    """Base of every error below."""


class ImageError(LeafkeyError):
    """The file cannot be read as an image."""


class NoLeafError(LeafkeyError):
    """The image holds no leaf that can be found."""


class ScaleError(LeafkeyError):
    """The scale that was asked for cannot be established."""


class TableError(LeafkeyError):
    """A data set, checklist or table of terms cannot be used."""


class ModelError(LeafkeyError):
    """A model file is damaged, or was written by a newer leafkey."""


class WeightsError(LeafkeyError):
    """A network's weights are missing or damaged."""


class OutputError(LeafkeyError):
    """Results cannot be written where they were asked for."""


def explain(error: Exception) -> str:
    """Any failure on one file, as a message for its row."""
    if isinstance(error, LeafkeyError):
        return str(error)
    if isinstance(error, OSError):
        return f"cannot use the file ({error.strerror or error}); check the path"
    if isinstance(error, MemoryError):
        return "there is not enough memory for this image; use fewer jobs or a lower resolution"
    return f"leafkey failed on this image ({type(error).__name__}: {error}); please report it"
