"""How many planted leaks the guards catch, how many false alarms untouched tables raise, and how their time grows.

Run as ``python -m benchmarks.leaks FOLDER``, on a folder of ordinary CSV tables with their class in the last column.
Each kind of leak is planted into the two commonest classes of each table, under a name that the guards do not list.
A leak is *stopped* if its column is no feature or its rows stay together, and *asked* about if it is kept but a serious
finding names it. Either counts as caught.
"""

import argparse
import time
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path

import numpy as np
import pandas as pd
from numpy.random import Generator
from scipy.spatial import KDTree

from benchmarks.measuring import report
from fusion_core.tables import Choices, Dataset, inspect, make_dataset, read_table

# Finnish, Hungarian, Turkish and Polish, and names that say nothing.
NAMES = ("seuranta", "kesto", "túlélés", "azonosító", "izlem", "kayıt", "wznowa", "obserwacja", "V17", "q_4b", "kol")
STATES = (("1", "0"), ("igen", "nem"), ("kyllä", "ei"), ("2", "1"), ("tak", "nie"), ("X", "O"))
CODES: tuple[Callable[[int, Generator], str], ...] = (
    lambda i, rng: str(i + 1),
    lambda i, rng: str(5001 + 3 * i),
    lambda i, rng: str(rng.integers(10**7, 10**8)),
    lambda i, rng: f"{i % 7 + 1}.{i // 7 + 1:03}",
    lambda i, rng: f"{i + 1}/{2015 + i % 6}",
    lambda i, rng: f"{rng.integers(2**32):08x}",
    lambda i, rng: f"{'ABCD'[i % 4]}{i // 4 + 1}-{rng.integers(10, 99)}",
    lambda i, rng: f"{i % 3 + 10}.{i // 3 + 1}",
    lambda i, rng: f"{rng.random():.6f}",
    lambda i, rng: "".join(rng.choice(list("bcdfghklmnprstvz"), 5)),
)
MOST_ROWS = 600


@dataclass(frozen=True)
class Planted:
    """A table with its outcome in ``y``, and either its leaking columns, each row's true patient, or neither."""

    table: pd.DataFrame
    columns: tuple[str, ...] = ()
    patients: np.ndarray | None = None


def with_columns(table: pd.DataFrame, rng: Generator, *columns: np.ndarray) -> Planted:
    names, table = tuple(rng.choice(NAMES, len(columns), replace=False).tolist()), table.copy()
    for name, values in zip(names, columns, strict=True):
        table.insert(int(rng.integers(table.shape[1])), name, values)
    return Planted(table, names)


def times(events: np.ndarray, rng: Generator) -> np.ndarray:
    """Patients enter over some of a study's length and are followed to its end, unless the event comes first."""
    length = rng.choice([5, 60, 120, 730, 3650])
    ends = length * (1 - rng.choice([0, 0.3, 0.6, 0.9]) * rng.random(len(events)))
    return np.where(events, ends * rng.beta(rng.uniform(0.7, 1.3), 2, len(events)), ends).round(
        2 if length < 200 else 0
    )


def states(flags: np.ndarray, rng: Generator) -> np.ndarray:
    return np.where(flags, *STATES[rng.integers(len(STATES))])


def follow_up_time(table: pd.DataFrame, rng: Generator) -> Planted:
    """Half the time as above, and otherwise with a constant hazard and patients who may be lost at any time."""
    events = table["y"].to_numpy(bool)
    if rng.random() < 0.5:
        return with_columns(table, rng, times(events, rng))
    event, lost = rng.exponential(rng.uniform(50, 150), 20 * len(table)), rng.uniform(6, 96, 20 * len(table))
    months = np.where(events, event[event < lost][: len(table)], lost[event >= lost][: len(table)])
    return with_columns(table, rng, months.round(1))


def other_outcome(table: pd.DataFrame, rng: Generator) -> Planted:
    """A wider endpoint, as progression is beside death, or a narrower one, as death from the disease is."""
    events, other = table["y"].to_numpy(bool), rng.random(len(table)) < rng.uniform(0.1, 0.3)
    return with_columns(table, rng, states(events | other if rng.random() < 0.5 else events & ~other, rng))


def endpoints_and_times(table: pd.DataFrame, rng: Generator) -> Planted:
    events = table["y"].to_numpy(bool)
    whole, earlier = times(events, rng), rng.random(len(table)) < np.where(events, 0.7, 0.25)
    first = np.where(earlier, (whole * rng.uniform(0.2, 0.9, len(table))).round(2), whole)
    return with_columns(table, rng, whole, first, states(earlier | events, rng))


def filled_in_one_class(table: pd.DataFrame, rng: Generator) -> Planted:
    filled = (table["y"] == rng.integers(2)) & (rng.random(len(table)) < rng.uniform(0.5, 1))
    values = rng.choice(["sydän", "syöpä", "muu"], len(table)) if rng.random() < 0.5 else rng.gamma(2, 9, len(table))
    return with_columns(table, rng, np.where(filled, values.astype(str), ""))


def bookkeeping(table: pd.DataFrame, rng: Generator) -> Planted:
    """Two settings of a program or states of a form, which mostly follow the class."""
    pairs = [("v2.2.0", "v3.0.1a1"), ("[0.5, 0.5, 3]", "[1, 1, 1]"), ("0", "2"), ("D:\\a\\cases", "D:\\a\\controls")]
    pairs += [("{'bins': 32}", "{'bins': 64}"), ("1.4.2", "1.5.0"), ("512x512x40", "256x256x90"), ("kész", "hiányos")]
    follows = table["y"].to_numpy(bool) ^ (rng.random(len(table)) < rng.uniform(0.05, 0.2))
    return with_columns(table, rng, np.where(follows, *pairs[rng.integers(len(pairs))]))


def repeated(table: pd.DataFrame, rng: Generator) -> tuple[pd.DataFrame, np.ndarray]:
    """Several rows for each of some patients, who get an outcome at random."""
    some = table.drop_duplicates(table.columns[:-1]).head(int(rng.integers(40, 150)))
    patients = np.repeat(np.arange(len(some)), rng.integers(2, rng.integers(3, 9), len(some)))
    patients = rng.permutation(patients) if rng.random() < 0.5 else patients
    return some.assign(y=rng.integers(2, size=len(some))).iloc[patients].reset_index(drop=True), patients


def measured(table: pd.DataFrame) -> list[str]:
    return [name for name in table.select_dtypes("number") if table[name].nunique() > 10]


def jittered(table: pd.DataFrame, share: float, rng: Generator) -> pd.DataFrame:
    spread = table[measured(table)].quantile([0.16, 0.84]).diff().iloc[1] / 2
    return table.assign(**{n: (table[n] + rng.normal(0, share * s, len(table))).round(4) for n, s in spread.items()})


def patient_codes(table: pd.DataFrame, rng: Generator) -> Planted:
    visits, patients = repeated(table, rng)
    form = CODES[rng.integers(len(CODES))]
    codes = np.array([form(patient, rng) for patient in range(patients.max() + 1)])
    return Planted(
        with_columns(jittered(visits, rng.uniform(0.05, 0.4), rng), rng, codes[patients]).table, (), patients
    )


def visits_without_a_code(table: pd.DataFrame, rng: Generator) -> Planted:
    visits, patients = repeated(table, rng)
    return Planted(jittered(visits, rng.uniform(0.02, 0.15), rng), (), patients)


def edited_copies(table: pd.DataFrame, rng: Generator) -> Planted:
    """Copies in which one column is changed, and a few cells are blank."""
    copies, patients = repeated(table, rng)
    changed = rng.choice(measured(copies) or copies.columns[:1])
    copies[changed] = rng.permutation(copies[changed])
    gaps = (rng.random(copies.shape) < 0.02) & (copies.columns != "y")
    return Planted(copies.mask(gaps), (), patients)


def oversampled(table: pd.DataFrame, rng: Generator) -> Planted:
    numbers = table.select_dtypes("number").dropna()
    common = numbers[numbers["y"] == 0]
    rare = numbers[numbers["y"] == 1].head(max(8, len(common) // 3)).to_numpy(float)
    first = rng.integers(len(rare), size=len(common) - len(rare))
    second = KDTree(rare).query(rare[first], 6)[1][np.arange(len(first)), rng.integers(1, 6, len(first))]
    made = rare[first] + rng.random((len(first), 1)) * (rare[second] - rare[first])
    return Planted(pd.concat([common, pd.DataFrame(np.vstack([rare, made]).round(4), columns=common.columns)]))


KINDS = (
    follow_up_time, other_outcome, endpoints_and_times, filled_in_one_class, bookkeeping,
    patient_codes, visits_without_a_code, edited_copies, oversampled,
)  # fmt: skip


def guarded(table: pd.DataFrame, target: str = "y") -> Dataset:
    return make_dataset(read_table(table.to_csv(index=False).encode(), "table.csv"), Choices(target))


def fate(planted: Planted) -> str:
    """Whether the leak is stopped, asked about or missed."""
    dataset = guarded(planted.table)
    serious = [finding for finding in dataset.findings if finding.severity == "serious"]
    if planted.columns:
        kept = {part for name in planted.columns for part in (name, *dataset.table.parts(name))} & {*dataset.features}
        named = {column for finding in serious for remedy in finding.remedies for column in remedy.columns}
        return "stopped" if not kept else "asked" if kept <= named else "missed"
    if planted.patients is None:
        return "asked" if any(finding.code == "oversampled" for finding in serious) else "missed"
    units = np.arange(len(planted.patients)) if dataset.units is None else dataset.units
    whole = pd.Series(units).groupby(planted.patients).nunique() == 1
    if whole.mean() >= 0.9 and len(set(units)) >= len(whole) / 2:
        return "stopped"
    return "asked" if not dataset.questions.patient.sure else "missed"


def two_classes(table: pd.DataFrame, rng: Generator) -> pd.DataFrame:
    """Some rows of the two commonest classes, of which the rarer is the event."""
    common, rare = table.iloc[:, -1].value_counts().index[:2]
    rows = table[table.iloc[:, -1].isin([common, rare])].sample(frac=1, random_state=rng).head(MOST_ROWS)
    return rows.iloc[:, :-1].assign(y=(rows.iloc[:, -1] == rare).astype(int)).reset_index(drop=True)


def is_false_alarm(table: pd.DataFrame) -> bool:
    dataset = guarded(table, table.columns[-1])
    codes = {finding.code for finding in dataset.findings}
    return dataset.groups is not None or bool(codes & {"afterwards", "follow_up_time", "oversampled"})


def growth(rng: Generator) -> None:
    """The guards' time on near copies, where they have most to do, beside the time to read the same file."""
    for rows in (2_000, 20_000, 200_000):
        patients = rng.integers(rows // 8, size=rows)
        values = rng.normal(size=(rows // 8, 12))[patients] + rng.normal(0, 0.03, (rows, 12))
        data = pd.DataFrame(values.round(3)).add_prefix("x").assign(y=patients % 2).to_csv(index=False).encode()
        start = time.process_time()
        table = read_table(data, "table.csv")
        read = time.process_time()
        found = inspect(make_dataset(table))["groups"]
        print(
            f"{rows:,} rows of {len(set(patients)):,} patients: {found:,} sets in {time.process_time() - read:.2f} s "
            f"of CPU time, after {read - start:.2f} s of reading"
        )


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path)
    parser.add_argument("--seed", type=int, default=2)
    parser.add_argument("--times", type=int, default=5, help="how often each kind is planted into each table")
    arguments = parser.parse_args()
    if not (tables := [pd.read_csv(path) for path in sorted(arguments.folder.glob("*.csv"))]):
        parser.error(f"{arguments.folder} holds no CSV file")
    rng = np.random.default_rng(arguments.seed)
    trials = [(kind, table) for kind in KINDS for table in tables for _ in range(arguments.times)]
    fates = pd.Series([fate(kind(two_classes(table, rng), rng)) for kind, table in trials], name="")
    counts = pd.crosstab(pd.Series([kind.__name__ for kind, _ in trials], name="leak"), fates, margins=True)
    print(counts, end="\n\n")
    report(f"caught of {len(fates)} planted leaks", 100 * (fates != "missed").mean(), "%", at_least=95)
    report(f"false alarms on {len(tables)} untouched tables", sum(map(is_false_alarm, tables)), "", under=1)
    growth(rng)


if __name__ == "__main__":
    main()
