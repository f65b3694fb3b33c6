"""Small seeded tables."""

import numpy as np
import pandas as pd

from fusion_core import Choices, Validation, load_dataset
from fusion_core.training.splits import SCHEMES

QUICK = ("logistic", "knn", "tree")
ONCE = Validation(repeats=1)
RANDOM_SCHEMES = [key for key, scheme in SCHEMES.items() if not scheme.apart]  # they need no centre or period


def frame(counts=(30, 50), columns=4, shift=1.0, seed=0):
    """Gaussian columns x0, x1, ... and an ``outcome`` of a, b, ... in shuffled rows. Class k moves along column k."""
    random = np.random.default_rng(seed)
    labels = random.permutation(np.repeat(np.arange(len(counts)), counts))
    values = random.normal(size=(len(labels), columns)) + shift * np.eye(len(counts), columns)[labels]
    return pd.DataFrame(values).add_prefix("x").assign(outcome=np.array(list("abcdef"))[labels])


def dataset(table=None, **shape):
    """The table, or a ``frame`` of that shape, with "a" as the positive class if there are two."""
    table = frame(**shape) if table is None else table
    return load_dataset(table, Choices("outcome", "a" if table["outcome"].nunique() == 2 else None))


def visits(patients=40, seed=0):
    """Three near-identical rows for each patient, whose outcome has nothing to do with the columns."""
    random = np.random.default_rng(seed)
    table = frame((patients // 2, patients // 2), shift=0, seed=seed)
    table = table.assign(patient_id=[f"P{number:03}" for number in range(patients)]).loc[table.index.repeat(3)]
    table.iloc[:, :4] += random.normal(scale=0.01, size=(len(table), 4))
    return table.iloc[random.permutation(len(table))].reset_index(drop=True)


def supports_of(study):
    """Every held-out and inner support of a study, end to end."""
    splits = study.training.profiles.splits
    return np.concatenate([part for split in splits for part in (split.held_out, split.inner)])


HOSTILE = ("![x](y)", "<b>bold</b>", "=1+1", "a|b", "</script><script>alert(1)</script>", "'''\"\"\"{x}\\", "{=2+2}")
HOSTILE_CLASSES = ("<i>ill</i>", "=well")


def hostile():
    """A table whose every name would be markup, a formula or code, if it were not kept as text."""
    table = frame(columns=len(HOSTILE) - 1).set_axis(HOSTILE, axis=1)
    table[HOSTILE[-1]] = table[HOSTILE[-1]].map(dict(zip("ab", HOSTILE_CLASSES, strict=True)))
    table[HOSTILE[0]] = np.where(table[HOSTILE[0]] > 0, "@SUM(A1)", "[link](z)")
    return table.assign(patient_id=[f"=SECRET{number:03}" for number in range(len(table))])


def clinic(patients=100, seed=0, first=1001):
    """Two visits a patient, as a Greek clinic might keep them. Age, the marker and smoking bear on a relapse."""
    random = np.random.default_rng(seed)
    age, marker = random.integers(35, 85, patients), random.lognormal(0.6, 0.9, patients)
    smoking = random.choice(["ποτέ", "πρώην", "τώρα"], patients)
    risk = (age - 60) / 15 + 1.2 * np.log(marker) + (smoking == "τώρα") - 1.5 + random.logistic(size=patients)
    columns = {"Αρ. ασθενούς": first + np.arange(patients), "Ηλικία": age, "Κάπνισμα": smoking, "Δείκτης": marker}
    table = pd.DataFrame(columns | {"Πίεση": 0, "Υποτροπή": np.where(risk > 0, "ναι", "όχι")})
    table = table.loc[table.index.repeat(2)].reset_index(drop=True)
    table["Πίεση"] = random.integers(100, 170, len(table)).astype(object)
    table.loc[3::40, "Πίεση"] = "n/a"
    measured = (table["Δείκτης"] * random.lognormal(0, 0.2, len(table))).round(2)
    return table.assign(Δείκτης=measured.astype(object).where(measured >= 0.5, "<0.5"))


def write_workbook(table, path):
    """The table under a title row."""
    with pd.ExcelWriter(path, engine="openpyxl") as book:
        table.to_excel(book, sheet_name="Επισκέψεις", startrow=2, index=False)
        book.sheets["Επισκέψεις"]["A1"] = "Μητρώο υποτροπών"
    return path


def followed(rows=200, seed=0, censoring=8.0):
    """Patients whose risk rises with x0 and x1, followed for ``years`` until ``died`` or lost, many before 5."""
    random = np.random.default_rng(seed)
    table = pd.DataFrame(random.normal(size=(rows, 4))).add_prefix("x").round(3)
    event, lost = random.exponential(6 * np.exp(-table["x0"] - table["x1"] / 2)), random.exponential(censoring, rows)
    return table.assign(years=np.minimum(event, lost).round(3) + 0.001, died=np.where(event <= lost, "yes", "no"))


BY_FIVE_YEARS = Choices("died", "yes", time="years", horizon=5)
SOURCES = {"clinic": ("clinic*",), "lab": ("lab*",), "scan": ("scan*",)}


def sourced(rows=150, seed=0, shift=1.0, absent=0.0):
    """Three sources that each know something of their own. The last two are ``absent`` for that share of the rows."""
    random = np.random.default_rng(seed)
    ill = random.permutation(rows) < 0.4 * rows
    parts = []
    for source in SOURCES:
        values = random.normal(size=(rows, 2)) + shift * np.outer(ill, [1, 0.3])
        values[random.random(rows) < absent * bool(parts)] = np.nan
        parts.append(pd.DataFrame(values.round(3)).add_prefix(f"{source}_"))
    return pd.concat(parts, axis=1).assign(outcome=np.where(ill, "a", "b"))


BY_SOURCES = Choices("outcome", "a", sources=SOURCES)


def programs(rows=180, seed=0):
    """Two networks' probabilities of six diagnoses, and a reader's labels."""
    random = np.random.default_rng(seed)
    names = np.array(["melanoma", "nevus", "carcinoma", "keratosis", "fibroma", "angioma"])
    labels = random.permutation(rows) % len(names)
    table = pd.DataFrame({"diagnosis": names[labels]})
    for program, skill in ("cnn", 2.5), ("vit", 2.0):
        odds = np.exp(random.normal(size=(rows, len(names))) + skill * np.eye(len(names))[labels])
        table[[f"{program}_{name}" for name in names]] = odds / odds.sum(axis=1, keepdims=True)
    return table.assign(reader=np.where(random.random(rows) < 0.6, names[labels], random.choice(names, rows)))
