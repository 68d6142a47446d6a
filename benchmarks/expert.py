"""What an expert model adds on wild-test.csv: simulated experts, then each model named after the data folder.

    python -m benchmarks.expert DATA [MODEL ...]

Real models see the whole photo, and need the `expert` extra.
A name that starts with google/siglip is run through `transformers`.
"""

import sys
from dataclasses import replace

import numpy as np
from PIL import Image

from benchmarks import identification
from benchmarks.common import data_folder, print_table
from leafkey.arrays import softmax
from leafkey.imaging.photo import read_photo
from leafkey.naming.answer import NamingOptions, conclude
from leafkey.naming.calibration import calibration_error
from leafkey.naming.expert import Expert, load_expert, with_opinion
from leafkey.naming.pooling import pooled
from leafkey.species.table import genera_of

HEADER = ("Expert", "Alone", "Top 1", "Top 5", "Genus", "ECE", "At least 80% sure", "right")
# Each simulated expert is drawn this many times for each photo.
DRAWS = 50
PICTURE_PX = 900


class Siglip:
    """SigLIP in the format of `transformers`, as an encoder for `Expert`."""

    def __init__(self, name):
        import torch
        from transformers import AutoModel, AutoTokenizer

        self.model = AutoModel.from_pretrained(name, dtype=torch.bfloat16).eval().requires_grad_(False)
        self.tokenizer = AutoTokenizer.from_pretrained(name)
        self.identity, self.scale = name, float(self.model.logit_scale.float().exp())

    def of_texts(self, texts):
        lower = [text.lower() for text in texts]
        tokens = self.tokenizer(lower, padding="max_length", max_length=64, truncation=True, return_tensors="pt")
        return self.model.text_model(**tokens).pooler_output.float().numpy()

    def of_picture(self, pixels):
        import torch

        side = self.model.config.vision_config.image_size
        square = np.array(Image.fromarray(pixels).resize((side, side), Image.Resampling.BILINEAR))
        batch = torch.tensor(square).permute(2, 0, 1)[None] / 127.5 - 1
        return self.model.vision_model(batch.bfloat16()).pooler_output[0].float().numpy()


def naming_one(rng, truth, mistakes, accuracy, sure):
    """Gives one species the probability `sure`. Its mistakes are drawn from the logits `mistakes`."""
    count = mistakes.shape[1]
    wrong = np.where(np.eye(count, dtype=bool)[truth], -np.inf, mistakes + rng.gumbel(size=mistakes.shape)).argmax(1)
    named = np.where(rng.permutation(len(truth)) < accuracy * len(truth), truth, wrong)
    return np.log(np.where(np.eye(count, dtype=bool)[named], sure, (1 - sure) / (count - 1)))


def lifted(scores, truth, accuracy):
    """The scores with the true species raised just enough to reach an accuracy, and the size of that lift."""
    is_true = np.eye(scores.shape[1], dtype=bool)[truth]
    lift = np.quantile(np.where(is_true, -np.inf, scores).max(axis=1) - scores[is_true], accuracy)
    return scores + lift * is_true, lift


def simulated(own, truth, genus, rng):
    """Each simulated expert's opinions, given leafkey's own log-probabilities."""

    def graded(accuracy, genus_share):
        by_genus = rng.normal(size=(len(own), genus.max() + 1))[:, genus]
        noise = np.sqrt(genus_share) * by_genus + np.sqrt(1 - genus_share) * rng.normal(size=own.shape)
        scores, lift = lifted(noise, truth, accuracy)
        return scores * lift

    anything, relatives = np.zeros_like(own), 20.0 * (genus == genus[truth, None])
    return {
        "85%, graded scores": graded(0.85, 0),
        "85%, graded scores, alike within a genus": graded(0.85, 0.5),
        "85%, one name, errs at random": naming_one(rng, truth, anything, 0.85, 0.85),
        "85%, one name, errs within the genus": naming_one(rng, truth, relatives, 0.85, 0.85),
        "85%, one name, errs as leafkey would": naming_one(rng, truth, own, 0.85, 0.85),
        "20%, graded scores": graded(0.2, 0.5),
        "Random scores, spread 1": rng.normal(size=own.shape),
        "Random scores, spread 3": 3 * rng.normal(size=own.shape),
        "Random scores, spread 10": 10 * rng.normal(size=own.shape),
        "Always wrong and 99% sure, at random": naming_one(rng, truth, anything, 0, 0.99),
        "30% right but 99% sure, errs within the genus": naming_one(rng, truth, relatives, 0.3, 0.99),
        "Always wrong and 99% sure, within the genus": naming_one(rng, truth, relatives, 0, 0.99),
    }


def row(title, own, opinions, truth, genus):
    joint = own if opinions is None else with_opinion(own, opinions)
    ranking, sure = np.argsort(-joint), softmax(joint).max(axis=1)
    right = ranking[:, 0] == truth
    return (
        title,
        "" if opinions is None else (opinions.argmax(axis=1) == truth).mean(),
        right.mean(),
        (ranking[:, :5] == truth[:, None]).any(axis=1).mean(),
        (genus[ranking[:, 0]] == genus[truth]).mean(),
        f"{calibration_error(sure, right):.3f}",
        (sure >= 0.8).mean(),
        right[sure >= 0.8].mean(),
    )


def opinions_of(name, examples, species):
    expert = Expert(name, Siglip(name)) if name.startswith("google/siglip") else load_expert(name)
    return np.array([expert.opinion(read_photo(one.path).view.picture(PICTURE_PX), species) for one in examples])


def report(model, examples, evidence, real):
    """`real` has each real expert's opinions of the examples."""
    genus = genera_of(model.species)[1]
    truth = np.array([model.species.index(one.species) for one in examples])
    own = np.log([pooled([one], model, model.prior(None)) for one in evidence])
    rows = [row("None", own, None, truth, genus)]
    for name, opinions in real.items():
        rows.append(row(name, own, opinions, truth, genus))
        rows.append(row("The same, lifted to 85%", own, lifted(opinions, truth, 0.85)[0], truth, genus))
    own, truth = np.tile(own, (DRAWS, 1)), np.tile(truth, DRAWS)
    made_up = simulated(own, truth, genus, np.random.default_rng(0))
    rows += [row(title, own, opinions, truth, genus) for title, opinions in made_up.items()]
    print_table(f"{len(examples)} photos of wild-test.csv, among {len(genus)} species", HEADER, rows)

    rows = []
    for name, opinions in {"None": [None] * len(evidence), **real}.items():
        photos = [replace(one, expert=opinion) for one, opinion in zip(evidence, opinions, strict=True)]
        answers = [conclude([photo], model, NamingOptions())[0] for photo in photos]
        rows.append(identification.answers_row(name, [one.species for one in examples], answers))
    print_table("Verdicts", identification.HEADER, rows)


if __name__ == "__main__":
    model, examples, evidence = identification.held_out_evidence(data_folder())
    report(model, examples, evidence, {name: opinions_of(name, examples, model.species) for name in sys.argv[2:]})
