"""What a study's exports will hold, and what they will not. It computes nothing."""

from fusion_core.analysis.models import AGAINST
from fusion_core.study.study import Study
from fusion_core.tables.wording import named
from fusion_lab.text.phrases import and_list


def _parts(study: Study) -> dict[str, str]:
    """For each thing that a user may make from a study, how to name it once it is made."""
    extras, results = study.extras, study.results
    outside, relying = [one.name for one in extras.validations], [results.model(key).label for key in extras.importance]
    return {
        "an external validation": f"the external validation on {named(outside)}" if outside else "",
        "a table of scores": f"the table of scores for {named(extras.scores)}" if extras.scores else "",
        "subgroups": f"subgroups by {named(extras.subgroups)}" if extras.subgroups else "",
        "the columns that matter": f"the columns that matter to {and_list(relying)}" if relying else "",
        "a search": "the search" if extras.search or study.searched else "",
    }


def held(study: Study) -> list[str]:
    """What the exports hold beyond the verdict, the results and the methods."""
    dataset, score = study.dataset, study.results.models.get(AGAINST)
    given = [
        f"follow-up {dataset.by_horizon}" if dataset.follow_up is not None else "",
        f"{len(dataset.sources)} sources" if len(dataset.sources) > 1 else "",
        "" if dataset.centres is None else f"{dataset.centres.nunique()} centres",
        "" if study.recipe.bands is None else "the bands of risk",
        f'the comparison with "{score.label}"' if score else "",
    ]
    return [part for part in (*given, *_parts(study).values()) if part]


def not_made(study: Study) -> list[str]:
    """What the exports would hold too, had the user made it."""
    return [what for what, made in _parts(study).items() if not made]
