"""Species that have no usable real leaf in the data, drawn from their descriptions. These are model-labelled."""

from dataclasses import replace

from leafkey.drawn.shapes import LeafForm, ToothForm
from scripts.pictures.compound import Drawing, palmate, pinnate, simple, twice_pinnate
from scripts.pictures.conifers import all_round, bundle, needle, rosettes, spray, two_ranks, whorls_of_three


def _form(
    width: float,
    widest_at: float,
    base: float,
    apex: float,
    teeth: int = 0,
    height: float = 0.014,
    form: ToothForm = "serrate",
    stalk: float = 0.03,
) -> LeafForm:
    return LeafForm(width, widest_at, base, apex, teeth, form, height, petiole=stalk, petiole_width=0.024)


_SHORT_STALK = LeafForm(petiole=0.03, petiole_width=0.024)
_POISON_IVY = "5 11, 15 22, 28 29, 42 31, 55 30, 54 24, 64 22, 73 19, 73 14, 86 5"
_WESTERN_POISON_IVY = "3 14, 12 28, 26 36, 44 38, 45 33, 62 31, 62 25, 76 19, 76 14, 87 5"
_BOX_ELDER = "8 11, 22 21, 38 27, 52 29, 50 21, 68 22, 66 14, 81 13, 80 7"
_TREE_OF_HEAVEN = "1 8, 5 14, 9 19, 12 14, 17 19, 21 15, 35 15, 55 11, 78 4"
_FREEMAN_MAPLE = "-2 16, 3 38, 16 27, 30 42, 48 53, 68 58, 62 42, 50 24, 42 11, 60 17, 76 17, 80 9"
_LONG_POINTED = "4 10, 16 20, 34 26, 52 25, 68 17, 78 7, 86 3"
_POISON_OAK = replace(_form(0.68, 0.5, 110, 140), pinnate_lobes=2, lobe_depth=0.24)
_CREEPER = _form(0.42, 0.58, 35, 25, 7, 0.028)
_SUMAC = simple(_form(0.27, 0.36, 130, 15, 11, 0.018, stalk=0))
_ELDER = _form(0.46, 0.45, 100, 25, 16, 0.018)

BROADLEAVES: dict[str, Drawing] = {
    "Acer negundo": pinnate(simple(_SHORT_STALK, _BOX_ELDER), 5, 0.75, lowest=1),
    "Acer x freemanii": simple(LeafForm(palmate_lobes=5, teeth=3, tooth_height=0.03, petiole=0.6), _FREEMAN_MAPLE),
    "Aesculus x carnea": palmate(_form(0.44, 0.66, 30, 70, 18, stalk=0.02), 5),
    "Ailanthus altissima": pinnate(simple(_SHORT_STALK, _TREE_OF_HEAVEN), 17, 0.48),
    "Albizia julibrissin": twice_pinnate(simple(_form(0.32, 0.5, 160, 110, stalk=0)), 30, 0.48, 14),
    "Amorpha fruticosa": pinnate(simple(replace(_form(0.42, 0.5, 150, 170, stalk=0.07), bristle=0.04)), 19, 0.62),
    "Camellia japonica": simple(_form(0.54, 0.5, 105, 28, 26, 0.008, stalk=0.12)),
    "Campsis radicans": pinnate(simple(_form(0.5, 0.4, 100, 14, 5, 0.05, stalk=0.05)), 9, 0.72),
    "Chaenomeles japonica": simple(_form(0.68, 0.62, 70, 160, 13, 0.018, "crenate", stalk=0.12)),
    "Clematis vitalba": pinnate(simple(_form(0.6, 0.28, 195, 30, 3, 0.04, stalk=0.3)), 5, 1.1, lowest=1),
    "Cornus sericea": simple(_form(0.52, 0.42, 125, 35, stalk=0.2)),
    "Cytisus scoparius": palmate(_form(0.38, 0.62, 45, 110), 3, 58),
    "Euonymus alatus": simple(_form(0.46, 0.55, 60, 35, 30, 0.007, stalk=0.04)),
    "Euonymus fortunei": simple(_form(0.6, 0.48, 105, 95, 12, 0.014, "crenate", stalk=0.12)),
    "Fraxinus americana": pinnate(simple(_form(0.44, 0.42, 110, 25, stalk=0.12)), 7, 0.66),
    "Hibiscus syriacus": simple(
        LeafForm(), "12 11, 28 24, 42 33, 45 29, 56 35, 57 30, 68 31, 62 21, 54 13, 70 17, 72 12, 84 11, 85 6"
    ),
    "Hydrangea macrophylla": simple(_form(0.68, 0.5, 95, 30, 16, 0.026, stalk=0.18)),
    "Laburnum anagyroides": palmate(_form(0.45, 0.5, 85, 115), 3, 70),
    "Lonicera japonica": simple(_form(0.52, 0.38, 160, 75, stalk=0.1)),
    "Mahonia aquifolium": pinnate(simple(_form(0.46, 0.36, 150, 55, 7, 0.07, "spiny", stalk=0)), 7, 0.72, 0.7),
    "Malus floribunda": simple(_form(0.48, 0.44, 100, 30, 19, 0.018, stalk=0.3)),
    "Parthenocissus inserta": palmate(replace(_CREEPER, tooth_height=0.04, petiole=0.08), 5, 58),
    "Parthenocissus quinquefolia": palmate(_CREEPER, 5, 58),
    "Photinia x fraseri": simple(_form(0.42, 0.58, 75, 45, 36, 0.006, stalk=0.16)),
    "Prunus cerasifera": simple(_form(0.56, 0.46, 110, 60, 28, 0.01, stalk=0.17)),
    "Prunus domestica": simple(_form(0.58, 0.56, 85, 100, 22, 0.012, "crenate", stalk=0.2)),
    "Prunus serrulata": simple(LeafForm(teeth=32, tooth_height=0.016, petiole=0.22), _LONG_POINTED),
    "Prunus virginiana": simple(_form(0.56, 0.56, 125, 40, 38, 0.01, stalk=0.2)),
    "Prunus x yedoensis": simple(LeafForm(teeth=15, tooth_form="doubly_serrate", tooth_height=0.012), _LONG_POINTED),
    "Pyrus communis": simple(_form(0.66, 0.42, 160, 50, 36, 0.004, "crenate", stalk=0.65)),
    "Rhamnus cathartica": simple(_form(0.66, 0.48, 140, 60, 26, 0.009, "crenate", stalk=0.3)),
    "Rhus glabra": pinnate(_SUMAC, 17, 0.42, degrees=78),
    "Rhus typhina": pinnate(_SUMAC, 21, 0.4, degrees=78),
    "Rosa canina": pinnate(simple(_form(0.6, 0.45, 140, 70, 13, 0.028)), 7, 0.78, lowest=0.85),
    "Rosa multiflora": pinnate(simple(_form(0.54, 0.56, 95, 70, 12, 0.026)), 9, 0.7, 0.8),
    "Rosa rugosa": pinnate(simple(_form(0.58, 0.5, 130, 125, 13, 0.018, "crenate")), 7, 0.72, 0.9),
    "Rubus fruticosus": palmate(_form(0.62, 0.54, 140, 30, 11, 0.022, "doubly_serrate", 0.12), 5, 62, 0.34),
    "Rubus idaeus": pinnate(simple(_form(0.58, 0.36, 160, 30, 10, 0.024, "doubly_serrate", 0)), 5, 0.72, lowest=1),
    "Salix x sepulcralis": simple(replace(_form(0.13, 0.36, 35, 5, 34, 0.004, stalk=0.06), petiole_width=0.012)),
    "Sambucus canadensis": pinnate(simple(replace(_ELDER, width=0.4)), 7, 0.62),
    "Sambucus nigra": pinnate(simple(_ELDER), 5, 0.66, 0.8, lowest=0.9),
    "Sambucus racemosa": pinnate(simple(replace(_ELDER, width=0.32, apex_angle=12)), 5, 0.55, 0.8, lowest=0.9),
    "Styphnolobium japonicum": pinnate(simple(_form(0.48, 0.36, 145, 60, stalk=0.07)), 13, 0.66),
    "Tilia americana": simple(
        LeafForm(teeth=24, tooth_height=0.022, petiole=0.4, lopsided=0.2),
        "-8 9, -10 24, 2 39, 26 46, 52 39, 72 22, 82 7, 89 2",
    ),
    "Toxicodendron diversilobum": palmate(_POISON_OAK, 3, 82, middle_stalk=0.3),
    "Toxicodendron pubescens": palmate(replace(_POISON_OAK, lobe_depth=0.36, apex_angle=110), 3, 82, middle_stalk=0.3),
    "Toxicodendron radicans": palmate(_SHORT_STALK, 3, 82, 0.38, _POISON_IVY),
    "Toxicodendron rydbergii": palmate(_SHORT_STALK, 3, 85, 0.38, _WESTERN_POISON_IVY),
    "Toxicodendron vernix": pinnate(simple(_form(0.44, 0.52, 80, 30, stalk=0.05)), 9, 0.7, degrees=58),
    "Vaccinium myrtillus": simple(_form(0.62, 0.4, 155, 85, 20, 0.01, stalk=0.05)),
    "Weigela florida": simple(LeafForm(teeth=30, tooth_height=0.007, petiole=0.05), _LONG_POINTED),
    "Wisteria sinensis": pinnate(simple(_form(0.42, 0.38, 120, 15, stalk=0.07)), 11, 0.64),
}

# The needles in a bundle, and their usual length in cm.
_PINES = {
    "banksiana": (2, 3), "brutia": (2, 13), "bungeana": (3, 8), "cembra": (5, 7), "contorta": (2, 5),
    "densiflora": (2, 10), "echinata": (2, 9), "edulis": (2, 4), "elliottii": (3, 21), "flexilis": (5, 6),
    "halepensis": (2, 9), "heldreichii": (2, 8), "koraiensis": (5, 10), "monticola": (5, 8), "mugo": (2, 4),
    "nigra": (2, 12), "palustris": (3, 32), "parviflora": (5, 5), "peuce": (5, 8), "pinaster": (2, 18),
    "pinea": (2, 14), "ponderosa": (3, 18), "pungens": (2, 6), "radiata": (3, 12), "resinosa": (2, 14),
    "rigida": (3, 10), "strobus": (5, 10), "sylvestris": (2, 5), "taeda": (3, 18), "thunbergii": (2, 10),
    "virginiana": (2, 5), "wallichiana": (5, 16),
}  # fmt: skip
_CURVES = {"mugo": -0.09, "edulis": -0.09, "banksiana": 0.14, "wallichiana": 0.16}
_FLAT_SPRAY, _CORDS = spray(0.036), spray(0.02, 30, 9, 0.55)
_UPSWEPT = all_round(needle(0.3, 0.03, "blunt", -0.3), degrees=75)

CONIFERS: dict[str, Drawing] = {
    **{f"Pinus {name}": bundle(*needles, _CURVES.get(name, 0.04)) for name, needles in _PINES.items()},
    "Abies alba": two_ranks(needle(0.3, 0.032, "notched"), degrees=78),
    "Abies balsamea": two_ranks(needle(0.25, 0.028, "blunt"), degrees=76),
    "Abies cephalonica": all_round(needle(0.3, 0.03), degrees=75),
    "Abies concolor": two_ranks(needle(0.55, 0.032, "blunt"), 13, 58),
    "Abies grandis": two_ranks(needle(0.42, 0.03, "notched"), 19, 84, short=0.62),
    "Abies koreana": all_round(needle(0.2, 0.036, "notched"), degrees=70),
    "Abies nordmanniana": all_round(needle(0.32, 0.032, "notched"), degrees=50),
    "Abies pinsapo": all_round(needle(0.18, 0.032, "blunt"), degrees=84),
    **dict.fromkeys(("Abies fraseri", "Abies lasiocarpa", "Abies procera"), _UPSWEPT),
    "Araucaria araucana": all_round(needle(0.32, 0.14, "awl"), 30, 55),
    "Cedrus atlantica": rosettes(0.22, 23),
    "Cedrus deodara": rosettes(0.42),
    "Cedrus libani": rosettes(0.26),
    "Cryptomeria japonica": all_round(needle(0.18, 0.036, "awl", -0.25), 60, 52),
    "Juniperus communis": whorls_of_three(needle(0.27, 0.036, "awl")),
    "Juniperus oxycedrus": whorls_of_three(needle(0.33, 0.042, "awl")),
    **dict.fromkeys(("Larix decidua", "Larix kaempferi", "Larix occidentalis"), rosettes(0.32, 25)),
    "Larix laricina": rosettes(0.24, 15),
    "Metasequoia glyptostroboides": two_ranks(needle(0.24, 0.03, "blunt"), 16, 74, opposite=True),
    "Picea abies": all_round(needle(0.24, 0.02), degrees=52),
    "Picea engelmannii": all_round(needle(0.27, 0.02), degrees=48),
    "Picea glauca": all_round(needle(0.2, 0.02), degrees=60),
    "Picea mariana": all_round(needle(0.14, 0.019, "blunt"), 76),
    "Picea omorika": all_round(needle(0.2, 0.027, "blunt"), degrees=50),
    "Picea orientalis": all_round(needle(0.11, 0.021, "blunt"), 80, 42),
    "Picea pungens": all_round(needle(0.3, 0.023), degrees=76),
    "Picea rubens": all_round(needle(0.18, 0.018, curve=-0.2), degrees=62),
    "Picea sitchensis": all_round(needle(0.27, 0.023), degrees=68),
    "Pseudotsuga menziesii": all_round(needle(0.33, 0.023, "blunt"), 54, 64),
    "Sequoia sempervirens": two_ranks(needle(0.24, 0.036), 15, 62),
    "Sequoiadendron giganteum": all_round(needle(0.12, 0.04, "awl"), 56, 32),
    "Taxodium distichum": two_ranks(needle(0.2, 0.018), 24, 62),
    "Taxus baccata": two_ranks(needle(0.32, 0.038), 13),
    "Taxus brevifolia": two_ranks(needle(0.25, 0.034), 14),
    "Taxus cuspidata": two_ranks(needle(0.27, 0.04), 13, 56),
    "Tsuga canadensis": two_ranks(needle(0.18, 0.034, "blunt"), 15, 74),
    "Tsuga heterophylla": two_ranks(needle(0.23, 0.032, "blunt"), 18, 76, short=0.55),
    "Tsuga mertensiana": all_round(needle(0.18, 0.024, "blunt"), degrees=68),
    **dict.fromkeys(("Thuja occidentalis", "Thuja plicata", "Chamaecyparis obtusa"), _FLAT_SPRAY),
    **dict.fromkeys(("Chamaecyparis lawsoniana", "Chamaecyparis pisifera", "Callitropsis nootkatensis"), spray(0.029)),
    **dict.fromkeys(("Platycladus orientalis", "Calocedrus decurrens"), spray(0.029, 32)),
    "Cupressus x leylandii": spray(0.024, 36, 10, 0.42),
    **{f"Cupressus {name}": _CORDS for name in ("arizonica", "macrocarpa", "sempervirens")},
    **{f"Juniperus {name}": _CORDS for name in ("chinensis", "osteosperma", "phoenicea", "scopulorum", "virginiana")},
}
