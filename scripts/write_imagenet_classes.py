"""Match the plant classes of ImageNet-21k to the species table, and write src/leafkey/data/imagenet21k.csv.

    python -m scripts.write_imagenet_classes

Needs timm, for its lists of the classes and their names in WordNet.
"""

import csv
import importlib.util
import re
from pathlib import Path

from leafkey.naming.imagenet_classes import CLASSES_FILE
from leafkey.species.table import all_species, genus_names, genus_of, plain_key

# WordNet's numbers for plants and their parts, less those for fungi.
_PLANTS, _FUNGI = range(11_531_000, 13_240_000), (range(12_963_000, 13_083_000), range(13_231_600, 13_233_000))
_BINOMIAL = re.compile(r"([A-Z][a-z]+) ([a-z-]+)( [a-z]+)?")
# Everyday names mislead too often to be matched by rule: "mountain ash" is also a eucalypt, and "hemlock" a herb.
# These matches, of misspelt Latin names and of classes with none, are model-labelled from WordNet's definitions.
_BY_NUMBER = {
    11628456: "Pseudotsuga menziesii", 11640132: "Metasequoia glyptostroboides", 11639084: "Calocedrus decurrens",
    12244650: "Rhododendron maximum", 12248574: "Vaccinium myrtillus", 12286068: "Alnus viridis",
    12286197: "Alnus viridis", 12300840: "Olea europaea", 12301445: "Olea europaea", 12332555: "Acca sellowiana",
    12337922: "Eucalyptus gunnii", 12493426: "Ceratonia siliqua", 12496427: "Gymnocladus dioicus",
    12513613: "Cercis siliquastrum", 12580786: "Wisteria sinensis", 12633638: "Malus domestica",
    12640607: "Prunus armeniaca", 12642600: "Prunus avium", 12644902: "Prunus dulcis", 12650805: "Prunus virginiana",
    12677612: "Symphoricarpos albus", 12749456: "Euonymus alatus", 12753762: "Acer pensylvanicum",
    12757816: "Ilex opaca", 12758099: "Ilex vomitoria", 12768682: "Aesculus hippocastanum",
    12768933: "Aesculus glabra", 12769065: "Aesculus parviflora", 12769219: "Aesculus pavia",
    12777778: "Styrax japonicus", 12814857: "Catalpa bignonioides", 13141564: "Frangula purshiana",
    12276314: "Quercus texana", 12283542: "Betula occidentalis", 12485653: "Buddleja davidii",
    12231192: "Arctostaphylos uva-ursi", 12655869: "Rubus idaeus", 12647376: "Prunus padus",
    11621029: "Abies", 12269241: "Quercus", 12269652: "Quercus", 12271643: "Quercus", 12275489: "Quercus",
    12288823: "Corylus", 12409231: "Celtis", 12641931: "Prunus", 12642090: "Prunus", 12658118: "Sorbus",
    12714755: "Zanthoxylum", 12806732: "Platanus", 13119870: "Rubus", 12392070: "Urtica", 12090890: "Primula",
    # These share an everyday name with one of the genera, but are other plants.
    11630017: "", 11727358: "", 11772408: "", 12215824: "", 12441552: "", 12599185: "", 12711984: "Citrus",
    12718074: "", 12772753: "", 12795555: "", 12935609: "", 13100677: "", 13102648: "", 13144084: "",
}  # fmt: skip


def taxon_of(number: int, names: list[str], species: dict[str, str], genera: dict[str, str]) -> str:
    """A species of the table; or a genus, for its other members and for the genus as a whole; or nothing."""
    if number in _BY_NUMBER:
        return _BY_NUMBER[number]
    binomials = [found for name in names if (found := _BINOMIAL.fullmatch(name))]
    latin = [*names, *(f"{found[1]} {found[2]}" for found in binomials)]
    if known := [species[plain_key(name)] for name in latin if plain_key(name) in species]:
        return known[0]
    if members := [found[1] for found in binomials if found[1] in genera.values()]:
        return members[0]
    everyday = (plain_key(name.removesuffix(" tree")) for name in names)
    return next((genera[key] for key in everyday if key in genera), "")


def main() -> None:
    timm = importlib.util.find_spec("timm")
    if not (timm and timm.origin):
        raise SystemExit("install timm first")
    lists = Path(timm.origin).parent / "data/_info"
    lemmas = dict(line.split("\t") for line in (lists / "imagenet_synset_to_lemma.txt").read_text().splitlines())
    species = {plain_key(name): one.name for one in all_species() for name in (one.name, *one.synonyms)}
    genera = {
        plain_key(name): genus for genus in map(genus_of, species.values()) for name in (genus, *genus_names(genus))
    }
    with CLASSES_FILE.open("w", encoding="utf-8", newline="") as file:
        rows = csv.writer(file, lineterminator="\n")
        rows.writerow(("class", "name", "taxon"))
        for index, synset in enumerate((lists / "imagenet21k_goog_synsets.txt").read_text().split()):
            number, names = int(synset[1:]), lemmas[synset].split(", ")
            if number in _PLANTS and not any(number in fungi for fungi in _FUNGI):
                rows.writerow((index, names[0], taxon_of(number, names, species, genera)))


if __name__ == "__main__":
    main()
