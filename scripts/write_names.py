"""Write src/leafkey/data/names.npz: a vector for each species' name, and a map from DINOv2 into their space.

    python -m scripts.write_names DATA

It needs `torch` and `transformers`, and downloads google/siglip2-base-patch16-224. No label is used, and no image
of a test list or of the phone photos.
"""

import sys
from collections.abc import Sequence
from pathlib import Path

import numpy as np
from PIL import Image

from leafkey.arrays import Floats
from leafkey.imaging.photo import read_photo
from leafkey.naming.descriptors.appearance import FLAT, class_token
from leafkey.naming.descriptors.registry import WHOLE_VIEW
from leafkey.naming.name_embeddings import NAMES_FILE
from leafkey.species.table import Species, all_species
from leafkey.threads import all_cores
from leafkey.training.extraction import Vectors, extract
from scripts.lists import capped, listed

MODEL = "google/siglip2-base-patch16-224"
RIDGE, COMPONENTS, BATCH = 0.5, 256, 32


def prompts(one: Species) -> list[str]:
    common, marks = one.common_name or one.name, one.field_marks.split(";")[0]
    return [
        f"a photo of {common} leaves.".lower(),
        f"a photo of the leaves of {one.name}.".lower(),
        f"{common} ({one.name}) leaf. {marks}".lower(),
    ]


def embed_with_siglip(texts: Sequence[str], paths: Sequence[Path]) -> tuple[Floats, Floats]:
    import torch
    from transformers import AutoModel, AutoTokenizer

    model, tokenizer = AutoModel.from_pretrained(MODEL).eval(), AutoTokenizer.from_pretrained(MODEL)

    def of_texts(batch: Sequence[str]) -> torch.Tensor:
        tokens = tokenizer(batch, padding="max_length", max_length=64, truncation=True, return_tensors="pt")
        return model.text_model(**tokens).pooler_output

    def of_images(batch: Sequence[Path]) -> torch.Tensor:
        pixels = np.array([Image.fromarray(read_photo(path).pixels).resize((224, 224)) for path in batch])
        return model.vision_model(torch.tensor(pixels).permute(0, 3, 1, 2) / 127.5 - 1).pooler_output

    with torch.no_grad():
        return (
            np.vstack([of_texts(texts[start : start + BATCH]).numpy() for start in range(0, len(texts), BATCH)]),
            np.vstack([of_images(paths[start : start + BATCH]).numpy() for start in range(0, len(paths), BATCH)]),
        )


def unit(vectors: Floats) -> Floats:
    return np.asarray(vectors / np.linalg.norm(vectors, axis=-1, keepdims=True))


def write(species: Sequence[str], texts: Floats, images: Floats, descriptors: Sequence[Vectors]) -> None:
    """Fit a ridge regression from DINOv2 features to the name embeddings' space, and save it.

    `texts` has the embeddings of each species' prompts. `images` and `descriptors` describe the same images.
    """
    names = unit(unit(texts).mean(axis=1))
    names -= names.mean(axis=0)
    axes = np.linalg.svd(names, full_matrices=False)[2][:COMPONENTS].T
    leaves = [n for n, one in enumerate(descriptors) if "leaf_view" in one and one["texture"][0] >= FLAT]
    whole_views = [n for n, one in enumerate(descriptors) if WHOLE_VIEW in one]
    features = [
        class_token(np.array([descriptors[n]["leaf_view"] for n in leaves])),
        np.array([descriptors[n][WHOLE_VIEW] for n in whole_views]),
    ]
    inputs = np.vstack([array - array.mean(axis=0) for array in features])
    targets = np.vstack([unit(images[rows]) - unit(images[rows]).mean(axis=0) for rows in (leaves, whole_views)]) @ axes
    std = inputs.std(axis=0)
    inputs /= std
    mapping = np.linalg.solve(inputs.T @ inputs + RIDGE * len(inputs) * np.eye(len(std)), inputs.T @ targets)
    arrays = {
        "vectors": unit(names @ axes),
        "centres": np.array([array.mean(axis=0) for array in features]),
        "map": mapping / std[:, None],
    }
    np.savez_compressed(NAMES_FILE, species=species, **{key: array.astype(np.float16) for key, array in arrays.items()})


def main(data: str) -> None:
    wild = [one for one in capped(listed(Path(data), "wild"), 12) if one.view in ("outdoors", "plain")]
    paths, table = [one.path for one in wild + capped(listed(Path(data), "without-field"), 1)], all_species()
    descriptors = [one.vectors for one in extract(paths, ("leaf_view", WHOLE_VIEW, "texture"), jobs=all_cores())]
    texts, images = embed_with_siglip([text for one in table for text in prompts(one)], paths)
    write([one.name for one in table], texts.reshape(len(table), 3, -1), images, descriptors)


if __name__ == "__main__":
    main(*sys.argv[1:])
