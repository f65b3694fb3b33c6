"""A short Python program that reproduces a study. Users' text appears in it only inside string literals."""

import re
from collections.abc import Iterator
from dataclasses import replace
from textwrap import fill

import pandas as pd

import fusion_core
from fusion_core.analysis.bands import band_table
from fusion_core.analysis.groups import centre_table
from fusion_core.analysis.scores import compare_scores
from fusion_core.analysis.sources import left_out_table
from fusion_core.study.study import Study
from fusion_lab.export import contents
from fusion_lab.export.literals import source
from fusion_lab.export.sections.settings import subgroup_tables

_SCRIPT = '''"""Reproduce a Fusion Lab study.

    python THIS_SCRIPT [TABLE] [--partly]

TABLE is the study's table, or the .fusion file that holds it. Any other file is looked for in TABLE's folder. Every
base classifier is trained again, and the results are checked against those recorded here. It holds no patient's row.
It exits with 1 if a result differs, and with 3 if some could not be checked, unless --partly accepts that.
"""

import sys
from pathlib import Path

{imports}

RECORDED_FROM = {origin}
RECORDED_WITH = {versions}
RECORDED_AUC = {areas}

sys.stdout.reconfigure(errors="backslashreplace")
paths = [argument for argument in sys.argv[1:] if argument != "--partly"]
source = Path(paths[0] if paths else {name})
if not source.is_file():
    sys.exit(f"There is no file {{source}}. Run this beside the table, or give its path.")
{steps}

table = study.results.table
print(RECORDED_FROM, study.verdict.text, sep="\\n")
print(table[["auc", "auc_low", "auc_high", "accuracy", "sensitivity", "specificity", "brier"]].round(4).to_string())
moved = [key for key, auc in RECORDED_AUC.items() if not abs(table["auc"].get(key, -1) - auc) < 1e-6]
{further}if moved:
    sys.exit(f"These AUCs differ from the study's: {{moved}}. Check the table, and the versions: {{RECORDED_WITH}}")
{ending}
'''
_MATCHED = 'print("Every AUC matches the study.")'
_PARTLY = f"""if unchecked:
    print(f"Only PARTLY checked. What could be worked out again matches. NOT CHECKED: {{'; '.join(unchecked)}}.")
    if "--partly" not in sys.argv:
        sys.exit(3)
else:
    {_MATCHED}"""
_READ = """if source.suffix == ".fusion":
    dataset = open_study(source).whole
else:
    dataset = load_dataset(source, choices, options)"""
_JOIN = """joined = {joined}
if source.suffix == ".fusion":
    dataset = open_study(source).whole
else:
    others = [read_path(source.parent / name if name else source, how) for name, how in joined]
    dataset = make_dataset(join_tables(read_path(source, options), others, {on}), choices)"""
_CHECK = '''unchecked = []


def check(what, found, column, recorded):
    """Print a table, and note it if that column is not as recorded. Undefined figures are not compared."""
    print(f"\\n{what}", found.round(4).to_string(), sep="\\n")
    values = found[column].dropna().tolist()
    if len(values) != len(recorded) or any(abs(now - then) > 1e-6 for now, then in zip(values, recorded)):
        moved.append(what)


'''
_VALIDATE = """path, *others = (source.parent / name for name in {files})
options = {options}
recorded = {recorded}
if all(one.is_file() for one in (path, *others)):
    predictor = Predictor.fit(study)
    outside = predictor.validate(predictor.read(path, options, others), {model}, path.name)
    print(outside.text)
    check(f"External validation on {{path.name}}", outside.table, "auc", recorded)
else:
    print(f"NOT CHECKED: the external validation, for lack of {{path}} or a file joined to it.")
    unchecked.append(f"the external validation on {{path.name}}")"""
_SEARCH = """settings = {settings}
found = search(study.results, settings)
print(found.text)
check("The search's best candidates", found.ranking.head(5), "value", {recorded})"""
_HONEST = """if not abs(found.best.honest.value - {honest}) < 1e-6:
    moved.append("The search's honest score")"""


def script_text(study: Study, run: str = "") -> str:
    """``run`` is what to call the run, if not ``Study.name``."""
    steps, further = "\n".join(_steps(study)), "\n\n".join(_further(study))
    # Names are looked for in our own code alone, with the string literals taken out.
    code = re.sub(r"""'(?:\\.|[^'\\])*'|"(?:\\.|[^"\\])*\"""", "", f"{steps} {further}")
    used = ", ".join(sorted(set(re.findall(r"(?<![\w.])\w+(?=[(.])", code)) & set(dir(fusion_core))))
    imports = [f"from fusion_core import (\n{fill(used, 110, initial_indent=' ' * 4, subsequent_indent=' ' * 4)},\n)"]
    if study.dataset.table.joined:
        imports.append("from fusion_core.tables import join_tables, make_dataset, read_path")
    return _SCRIPT.format(
        imports="\n".join(imports),
        origin=source(contents.origin(study, run)),
        versions=source(study.training.versions),
        areas=source(study.results.table["auc"].dropna().round(9).to_dict()),
        name=source(study.dataset.table.name),
        steps=steps,
        further=further and f"{_CHECK}{further}\n\n",
        ending=_PARTLY if further else _MATCHED,
    )


def _steps(study: Study) -> Iterator[str]:
    table, run = study.dataset.table, study.training
    yield f"choices = {source(study.whole.settled_choices)}"
    yield f"options = {source(table.rereading)}"
    # A further sheet of the first file has no name here, so that it follows that file wherever it is.
    joined = [(file.name if file.name != table.name else "", file.options) for file in table.joined]
    yield _JOIN.format(joined=source(joined), on=source(table.joined_on)) if joined else _READ
    yield f"recipe = {source(replace(study.recipe, validation=run.validation, reduction=run.reduction))}"
    if study.fuses_scores:
        scores = [column for member in study.members for column in member.columns or ()]
        yield f"dataset, _ = as_members(dataset, {source(scores)}, recipe)"
    if study.recipe.sources and set(study.recipe.names) != set(run.recipe.names):
        # The model on all columns is made of the classifiers that were trained, even if some were unticked since.
        yield f"trained = {source(replace(run.recipe, validation=run.validation, reduction=run.reduction))}"
        yield "study = Study.run(dataset, trained).with_recipe(recipe)"
    else:
        yield "study = Study.run(dataset, recipe)"


def _figures(values: pd.Series) -> str:
    return source(values.dropna().round(9).tolist())


def _check(what: str, call: str, column: str, table: pd.DataFrame) -> str:
    return f"found = {call}\ncheck({source(what)}, found, {source(column)}, {_figures(table[column])})"


def _further(study: Study) -> Iterator[str]:
    """Whatever else the study holds, each worked out again and checked."""
    results, dataset, extras = study.results, study.dataset, study.extras
    if results.sources:
        yield _check("What each source adds", "left_out_table(study.results)", "difference", left_out_table(results))
    if results.bands is not None:
        yield _check("Bands", "band_table(study.results)", "observed", band_table(results))
    if dataset.centres is not None:
        call = "centre_table(study.results, dataset.centres)"
        yield _check("Centres", call, "auc", centre_table(results, dataset.centres))
    for column, key, k, table in subgroup_tables(study):
        call = f"subgroup_table(study.results, {source(key)}, subgroups(dataset, {source(column)}), {k})"
        yield _check(f"Subgroups by {column}, for {results.classes[k]}", call, "auc", table)
    if extras.scores:
        call = f"compare_scores(study.whole, {source(extras.scores)}).table"
        yield _check("Existing scores", call, "auc", compare_scores(study.whole, extras.scores).table)
    for key, table in extras.importance.items():
        yield _check(f"Importance for {key}", f"column_importance(study, {source(key)})", "fall", table)
    if found := extras.search:
        yield _SEARCH.format(settings=source(found.settings), recorded=_figures(found.ranking["value"].head(5)))
        if pd.notna(found.best.honest.value):
            yield _HONEST.format(honest=round(found.best.honest.value, 9))
    for earlier in extras.winners:
        if not found or earlier.winner not in (found.best, found.most_diverse):
            said = f"NOT CHECKED: an earlier search chose {earlier.winner.description}. {earlier.text}"
            yield f'print({source(said)})\nunchecked.append("the honest score of an earlier search")'
    for one in extras.validations:
        given = {"files": source([one.name, *one.joined]), "options": source(one.options), "model": source(one.model)}
        yield _VALIDATE.format(**given, recorded=_figures(one.table["auc"]))
