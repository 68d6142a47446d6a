"""What there is to look up: species, terms, cautions, towns and examples."""

from collections.abc import Callable
from functools import cache
from typing import Any

from fastapi import APIRouter, HTTPException
from fastapi.responses import JSONResponse, Response

from leafkey.drawn.examples import EXAMPLES, example
from leafkey.naming.explanation import distinguishing_trait, usual_terms, usual_traits
from leafkey.naming.model import Model
from leafkey.output.pictures import jpeg
from leafkey.output.species_drawing import drawing_plan, species_svg
from leafkey.species.checklist import names_for
from leafkey.species.places import REGIONS, towns
from leafkey.species.table import genus_names, genus_of, lookup
from leafkey.traits.fields import FLAGS
from leafkey.traits.glossary import GLOSSARY


def guide_routes(load_model: Callable[[], Model]) -> APIRouter:
    """The model is loaded by the first request that needs it."""
    routes, terms = APIRouter(), {term.name: term for term in GLOSSARY}

    def label_of(name: str) -> int:
        if name not in (model := load_model()).species:
            raise HTTPException(404, "The model does not know this species.")
        return model.species.index(name)

    @cache
    def entries() -> list[dict[str, Any]]:
        model = load_model()
        return [_entry(model, label) for label in range(len(model.species))]

    @routes.get("/species")
    def species() -> Response:
        return JSONResponse(entries())

    @routes.get("/species/about")
    def about(name: str) -> dict[str, Any]:
        model, label = load_model(), label_of(name)
        return {
            "terms": [usual_terms(model, label, kind) for kind in ("leaf_type", "margin")],
            "measured": usual_traits(model, label),
            "regions": {region.name: level for region, level in zip(REGIONS, lookup(name).commonness, strict=False)},
            "look_alikes": [
                {"species": other, "difference": distinguishing_trait(model, label, label_of(other))}
                for other in model.look_alikes(label)
            ],
        }

    @routes.get("/species/drawing")
    def species_drawing(name: str) -> Response:
        if (drawing := species_svg(load_model(), label_of(name))) is None:
            raise HTTPException(404, "Too few of its leaves were measured to draw one.")
        return Response(drawing, media_type="image/svg+xml")

    @routes.get("/glossary")
    def glossary() -> dict[str, Any]:
        return {
            "terms": [{"name": term.name, "group": term.group, "definition": term.definition} for term in GLOSSARY],
            "flags": FLAGS,
        }

    @routes.get("/glossary/{name}.svg")
    def drawing(name: str) -> Response:
        if name not in terms:
            raise HTTPException(404, "There is no such term.")
        return Response(terms[name].svg(), media_type="image/svg+xml")

    @routes.get("/towns")
    def places() -> dict[str, tuple[float, float]]:
        return towns()

    @routes.get("/examples")
    def examples() -> list[str]:
        return list(EXAMPLES)

    @routes.get("/examples/{name}.jpg")
    def example_photo(name: str) -> Response:
        if name not in EXAMPLES:
            raise HTTPException(404, "There is no such example.")
        return Response(_example_jpeg(name), media_type="image/jpeg")

    return routes


def _entry(model: Model, label: int) -> dict[str, Any]:
    name = model.species[label]
    known = lookup(name)
    return {
        "species": name,
        **{field: getattr(known, field) for field in ("common_name", "family", "native", "harm", "field_marks")},
        "names": names_for(name),
        "kinds": [genus_of(name), *genus_names(genus_of(name))],
        "commonness": sum(known.commonness),
        "leaves": int(model.profiles.leaves[label]),
        "has_drawing": drawing_plan(model, label) is not None,
    }


@cache
def _example_jpeg(name: str) -> bytes:
    return jpeg(example(name))
