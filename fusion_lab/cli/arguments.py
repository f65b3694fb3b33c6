"""The command line's grammar."""

import sys
from argparse import SUPPRESS, ArgumentParser, ArgumentTypeError
from importlib import import_module
from typing import Any

from fusion_core import __version__

_CATALOGUES = (
    ("Base classifiers", "training.members", "KINDS"),
    ("Pools", "training.pools", "POOLS"),
    ("Fusion rules", "fusion.rules", "RULES"),
    ("Validation schemes", "training.splits", "SCHEMES"),
    ("Diversity measures", "fusion.diversity", "DIVERSITY"),
)


class _Parser(ArgumentParser):
    """Ends the help of the training commands with the catalogues, which are loaded only if help is asked for."""

    def parse_known_args(self, args: Any = None, namespace: Any = None) -> Any:
        """Codes such as -99,-98 look like flags, so they are tied to theirs first."""
        words = list(sys.argv[1:] if args is None else args)
        for at in reversed(range(len(words) - 1)):
            if words[at] == "--missing" and not words[at + 1].startswith("--"):
                words[at : at + 2] = [f"--missing={words[at + 1]}"]
        return super().parse_known_args(words, namespace)

    def format_help(self) -> str:
        if self.get_default("seed") is not None:
            catalogues = (
                (title, getattr(import_module(f"fusion_core.{home}"), name)) for title, home, name in _CATALOGUES
            )
            self.epilog = " ".join(f"{title}: {', '.join(keys)}." for title, keys in catalogues)
        return super().format_help()


_MANY: dict[str, Any] = {"action": "append", "default": []}


def _positive(text: str) -> int:
    if not text.isdecimal() or int(text) < 1:
        raise ArgumentTypeError(f"{text!r} is not a whole number above 0")
    return int(text)


def _reading(parser: ArgumentParser, training: bool = True) -> None:
    add = parser.add_argument_group("reading (worked out unless given)").add_argument
    add("--separator", metavar="S", help="a character, or tab, or space")
    add("--decimal", choices=(".", ","), help="the decimal mark")
    add("--header-row", type=int, metavar="N", help="the row of column names, from 1; 0 for none")
    add("--sheet", metavar="NAME", help="a workbook's sheet")
    add("--encoding", metavar="NAME", help="such as utf-8 or cp1253")
    add("--missing", metavar="V,...", help="more codes for a missing value; C=V in one column alone", **_MANY)
    add("--transpose", action="store_true", help="the file has a column for each patient")
    add("--percentages", metavar="C,...", help="columns to divide by 100", **_MANY)
    add("--join", metavar="FILE", help="another file of the same patients, as a source named after it", **_MANY)
    if training:  # a saved study looks for its own sheets
        add("--join-sheet", metavar="NAME", help="another sheet of the same workbook, likewise", **_MANY)
    add("--on", metavar="C", help="the column that names the patient in every file")


def _table(parser: ArgumentParser, required: bool = False) -> None:
    parser.add_argument(
        "file", metavar="FILE", help="a table: CSV, TSV, text, Excel, ods, ARFF, Orange, SPSS, Stata or SAS"
    )
    parser.add_argument("--json", action="store_true", help="print one JSON object")
    _reading(parser)
    add = parser.add_argument_group("columns and classes (proposed unless given)").add_argument
    add("--target", metavar="C", required=required, help="the outcome column")
    add("--positive", metavar="V", required=required, help="the positive class; with --time, the event values V,...")
    add("--group", metavar="C", help="the column that names the patient, or none")
    add("--exclude", metavar="C,...", help="columns to leave out", **_MANY)
    add("--include", metavar="C,...", help="columns to use although a guard left them out", **_MANY)
    add("--where", metavar="EXPR", help="keep the rows where this is true", **_MANY)
    add("--derive", metavar="NAME=EXPR", help="a new column, worked out from each row's values", **_MANY)
    add("--one-row", choices=("first", "last", "mean"), help="one row for each patient, from these filled values")
    add("--label", metavar="C=TEXT", help="what to call a column", **_MANY)
    add("--unit", metavar="C=TEXT", help="a column's unit", **_MANY)
    add("--competing", metavar="V,...", help="values that rule the event out: the outcome's, C=V, or none", **_MANY)
    add("--afterwards", metavar="C,...", help="all the columns known only after the outcome, or none", **_MANY)
    add("--categorical", metavar="C,...", help="number codes that are categories", **_MANY)
    add("--numeric", metavar="C,...", help="columns that are numbers", **_MANY)
    add("--order", metavar="C=A,B,...", help="a column's categories, from low to high", **_MANY)
    add("--merge", metavar="A=B", help="count class A as B", **_MANY)
    add("--leave-out", metavar="CLASS", help="drop the rows of a class", **_MANY)
    add = parser.add_argument_group("more that is known of the patients").add_argument
    add("--time", metavar="C", help="the follow-up time, or the date on which it ended")
    add("--time-from", metavar="C", help="the date on which follow-up began")
    add("--horizon", metavar="N", help='predict the event by then: in the unit of --time, or such as "5 years"')
    add("--source", metavar="NAME=C,...", help="one source of evidence; C may be ECG* or first..last", **_MANY)
    add(
        "--given",
        metavar="NAME=C,...",
        help="another program's probabilities, one column a class, or its labels",
        **_MANY,
    )
    add("--trained-here", choices=("yes", "no"), help="whether those programs were trained on these rows")
    add("--centre", metavar="C", help="the centre, for --validation centres")
    add("--period", metavar="C", help="the year or date, for --validation temporal")
    add("--against", metavar="C", help="an existing score to beat, which is then no feature")


def _workers(parser: ArgumentParser, default: Any) -> None:
    parser.add_argument("--jobs", type=_positive, metavar="N", default=default, help="worker processes")
    parser.add_argument("--scheduler", metavar="ADDRESS", default=default, help="send the fits to a Dask cluster")


def _study(parser: ArgumentParser) -> None:
    _table(parser)
    _workers(parser, SUPPRESS)
    add = parser.add_argument_group("the study").add_argument
    add(
        "--members", metavar="K,...", help="base classifiers, a pool, or all; with settings as in knn:k=5:vote=distance"
    )
    add("--generate", metavar="HOW", help="turn each into many: pairs, subspaces:N or bootstraps:N")
    add("--rivals", metavar="K,...", help="classifiers that are compared, and never fused")
    add("--columns", metavar="K=C,...", **_MANY, help="give one base classifier its own columns")
    add("--tune", action="store_true", help="choose the main settings inside each split")
    add("--select", type=int, metavar="N", help="keep the N best features in each training set; 0 is off")
    add("--components", type=int, metavar="N", help="reduce to N principal components; 0 is off")
    add("--rules", metavar="K,...", help="fusion rules, or all")
    add("--headline", metavar="K", help="the rule that the verdict judges (blend; with sources, evidence)")
    add("--crisp", action="store_true", help="templates work on votes instead of supports")
    add("--validation", metavar="SCHEME", default="stratified")
    add("--folds", type=int, metavar="N", default=5)
    add("--repeats", type=int, metavar="N", help="5, or fewer on a large table")
    add("--test-share", type=float, metavar="S", default=0.3, help="the share that a hold-out tests")
    add("--train-rows", type=_positive, metavar="N", help="a hold-out trains on this many rows, and tests the rest")
    add("--until", metavar="V", help="the last period to train on, as it is written, for --validation temporal")
    add("--threshold", metavar="T", help="a risk such as 0.2, or youden, or sensitivity=0.9")
    add("--use", metavar="K", help="the model that risks, predictions, the report and a saved study are about")
    add(
        "--bands", metavar="LOW,HIGH", help="rule out below LOW, rule in from HIGH; or sensitivity=0.95,specificity=0.9"
    )
    add("--seed", type=int, metavar="N", default=0)
    add = parser.add_argument_group("files to write").add_argument
    add("--save", metavar="STUDY", help="a .fusion file, which contains the data")
    add("--report", metavar="HTML", help="a report that works offline; for Word, end the name in .docx")
    add("--report-rows", action="store_true", help="put the individual predictions in the report")
    add("--workbook", metavar="XLSX", help="every table, and the held-out predictions")
    add("--script", metavar="PY", help="a Python script that reproduces the numbers")
    add("--calculator", metavar="HTML", help="the logistic equation as an offline page that holds no patient")


def _new_patients(parser: ArgumentParser) -> None:
    parser.add_argument("study", metavar="STUDY")
    parser.add_argument("file", metavar="FILE")
    parser.add_argument("--model", metavar="K", help="the study's model in use unless given")
    _reading(parser, training=False)
    _workers(parser, SUPPRESS)


def build_parser() -> ArgumentParser:
    about = "Fuse classifiers on your own table. With no command, this starts the dashboard."
    parser = _Parser(prog="fusion-lab", description=about)
    parser.add_argument("--version", action="version", version=f"Fusion Lab {__version__}")
    parser.add_argument("--host", default="127.0.0.1", metavar="H", help="any address but loopback implies --shared")
    parser.add_argument("--port", type=_positive, metavar="N", help="8501, or the next free one")
    parser.add_argument("--shared", action="store_true", help="visitors are strangers to each other")
    parser.add_argument("--no-browser", action="store_true", help="do not open a browser")
    parser.add_argument("--study", dest="study_file", metavar="FILE", help="every visitor starts from this saved study")
    _workers(parser, None)
    command = parser.add_subparsers(dest="command").add_parser

    _table(command("inspect", help="how a file is read, and what the guards find"))
    evaluate = command("evaluate", help="train, fuse and say whether combining helped")
    _study(evaluate)
    judged = "what the verdict judges: auc, accuracy, balanced_accuracy or brier"
    evaluate.add_argument("--measure", dest="verdict_measure", metavar="K", default="auc", help=judged)
    search = command("search", help="the best combination, with its honest score")
    _study(search)
    search.set_defaults(verdict_measure="auc")
    search.add_argument("--measure", metavar="K", default="auc", help="auc, accuracy, balanced_accuracy, f1 or mcc")
    search.add_argument("--diversity", metavar="K", default="disagreement", help="ranks the subsets by diversity")
    search.add_argument("--size", type=int, metavar="N", default=3, help="the size of those subsets")
    score = command("score", help="judge and compare scores that the table already holds")
    _table(score, required=True)
    score.add_argument("--scores", metavar="C,...", action="append", required=True, help="higher means positive")

    predict = command("predict", help="score new rows with a saved study, as CSV")
    _new_patients(predict)
    predict.add_argument("--details", action="store_true", help="add what each base classifier said")
    predict.add_argument("--explain", action="store_true", help="add each column's contribution to the probability")
    validate = command("validate", help="test a saved study on other patients, who have the outcome")
    _new_patients(validate)
    validate.add_argument("--json", action="store_true", help="print one JSON object")
    add = validate.add_argument_group("files to write, which hold the study and this validation").add_argument
    add("--save", metavar="STUDY", help="a .fusion file, which contains the data")
    add("--report", metavar="HTML", help="a report that works offline; for Word, end the name in .docx")
    add("--workbook", metavar="XLSX", help="every table, and the held-out predictions")
    add("--script", metavar="PY", help="a Python script that reproduces the numbers")
    validate.set_defaults(report_rows=False)

    compare = command("compare", help="rank the models of several saved studies in one table")
    compare.add_argument("studies", metavar="STUDY", nargs="+")
    compare.add_argument("--measure", metavar="K", default="auc", help="auc, accuracy, brier or any other measure")
    compare.add_argument("--report", metavar="FILE", help="write the table as .html, .docx, .xlsx or .tex")
    compare.add_argument("--json", action="store_true", help="print one JSON object")
    return parser
