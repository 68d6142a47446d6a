"""What there is to look up: species, their pictures, terms, cautions, towns and examples.

Every reply is fixed for a model and takes no query, so that it can also be written to a file.
"""

from collections.abc import Callable, Sequence
from dataclasses import asdict
from functools import cache
from typing import Any

from fastapi import APIRouter, HTTPException
from fastapi.responses import Response

from leafkey.drawn.examples import EXAMPLES, example
from leafkey.naming.explanation import distinguishing_trait, usual_terms, usual_traits
from leafkey.naming.model import Model
from leafkey.output.pictures import jpeg
from leafkey.output.species_drawing import species_picture
from leafkey.species.checklist import names_for
from leafkey.species.look_alikes import contrast, look_alikes
from leafkey.species.places import REGIONS, towns
from leafkey.species.table import genus_names, genus_of, in_words, lookup
from leafkey.traits.fields import FLAGS
from leafkey.traits.glossary import GLOSSARY
from leafkey.web.replies import json_reply


def guide_routes(load_model: Callable[[], Model]) -> APIRouter:
    """The model is loaded by the first request that needs it."""
    routes, terms = APIRouter(), {term.name: term for term in GLOSSARY}

    @cache
    def entries() -> list[dict[str, Any]]:
        return species_entries(load_model())

    @routes.get("/species")
    def species() -> Response:
        return json_reply(entries())

    @routes.get("/pictures")
    def pictures() -> Response:
        return json_reply(species_pictures(load_model()))

    @routes.get("/glossary")
    def glossary() -> Response:
        return json_reply(glossary_entries())

    @routes.get("/glossary/{name}.svg")
    def drawing(name: str) -> Response:
        if name not in terms:
            raise HTTPException(404, "There is no such term.")
        return Response(terms[name].svg(), media_type="image/svg+xml")

    @routes.get("/towns")
    def places() -> Response:
        return json_reply(towns())

    @routes.get("/examples")
    def examples() -> list[str]:
        return list(EXAMPLES)

    @routes.get("/examples/{name}.jpg")
    def example_photo(name: str) -> Response:
        if name not in EXAMPLES:
            raise HTTPException(404, "There is no such example.")
        return Response(example_jpeg(name), media_type="image/jpeg")

    return routes


def glossary_entries() -> dict[str, Any]:
    terms = [
        {
            "name": term.name,
            "group": term.group,
            "definition": term.definition,
            "example": {"species": term.species, "common_name": in_words(term.species)},
        }
        for term in GLOSSARY
    ]
    return {"terms": terms, "flags": FLAGS}


def species_pictures(model: Model, shown: Sequence[str] = ()) -> dict[str, Any]:
    """Of the `shown` species, or else of all."""
    return {name: asdict(picture) for name in shown or model.species if (picture := species_picture(model, name))}


def species_entries(model: Model, shown: Sequence[str] = ()) -> list[dict[str, Any]]:
    """Of the `shown` species, or else of all. Look-alikes are from among them."""
    shown = shown or model.species
    return [_entry(model, model.species.index(name), shown) for name in shown]


def _entry(model: Model, label: int, shown: Sequence[str]) -> dict[str, Any]:
    name = model.species[label]
    known = lookup(name)
    # The table knows nothing of a user's own species, so the model's own measure of likeness stands in.
    alike = look_alikes(name, shown) if known.family else [one for one in model.look_alikes(label) if one in shown]
    return {
        "species": name,
        **{field: getattr(known, field) for field in ("common_name", "family", "native", "harm", "field_marks")},
        "names": names_for(name),
        "kinds": [genus_of(name), *genus_names(genus_of(name))],
        "commonness": sum(known.commonness),
        "regions": {region.name: level for region, level in zip(REGIONS, known.commonness, strict=False) if level},
        "leaves": int(model.profiles.leaves[label]),
        "leaf_types": usual_terms(model, label, "leaf_type"),
        "margins": usual_terms(model, label, "margin"),
        "measured": usual_traits(model, label),
        "look_alikes": [_look_alike(model, label, other) for other in alike],
    }


def _look_alike(model: Model, label: int, other: str) -> dict[str, Any]:
    """With `marks` for this species and the other, if they are a listed pair; or else any measured `difference`."""
    if marks := contrast(model.species[label], other):
        return {"species": other, "marks": marks}
    return {"species": other, "difference": distinguishing_trait(model, label, model.species.index(other))}


@cache
def example_jpeg(name: str) -> bytes:
    return jpeg(example(name))
