"""Cerutti, Tougne, Coquin and Vacavant (2013). `analysis` follows the paper's order and calls the rest.

| Section | Module |
| --- | --- |
| 3, the polygonal model | `polygon` |
| 3.1, the contour's parts, base and apex | `contour_parts` |
| 3.2 and 3.3, the scale space and its dominant points | `scale_space` |
| 4.2 and 4.3, the margin's structures and parameters | `margin_structures` |
| 5, the models of base and apex | `end_curves` |
| 5.1 and 5.2, the classifiers | `classifiers` |
"""
