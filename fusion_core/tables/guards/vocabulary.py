"""What the words in a column's name or a class label suggest. They are evidence, and the values have a say too."""

import re

from fusion_core.tables.spelling import words


def _set(text: str) -> frozenset[str]:
    return frozenset(words(text))


OUTCOME = _set(
    "outcome target class label y endpoint groundtruth έκβαση αποτέλεσμα κλάση στόχος ergebnis klasse classe clase "
    "desfecho esito исход"
)
OUTCOME_LIKE = _set(
    "diagnosis classification status result response decision event death died dead deceased mortality survived "
    "survival relapse relapsed recurrence recurred remission readmitted readmission malignant malignancy disease "
    "διάγνωση υποτροπή θάνατος επιβίωση ανταπόκριση diagnose diagnóstico diagnostic resultado résultat décès"
)
POSITIVE = _set(
    "yes y true t positive pos + present malignant cancer tumor tumour dead died death deceased relapse relapsed "
    "recurrence recurred event case cases disease diseased sick ill abnormal patient high ναι θετικό θετικός θετική "
    "κακοήθης κακοήθεια υποτροπή θάνατος ασθενής ja oui sí sim да"
)
NEGATIVE = _set(
    "no n false negative neg absent benign alive survived survivor control controls healthy normal none low remission "
    "censored όχι αρνητικό αρνητικός αρνητική καλοήθης υγιής φυσιολογικό ύφεση nein non não нет"
)
NEGATION = _set("no not non without un μη όχι χωρίς kein keine nicht sin sans")

PERSON = _set(
    "patient pat pt subject subj participant person individual animal mouse rat mrn pid sid ptid usubjid subjid nhs "
    "ssn ασθενής ασθενή ασθενούς ασθενών αμ αμκα μητρώο μητρώου paciente paziente pacjent patienten proband sujet "
    "sujeto hasta пациент пациента name surname fullname όνομα επώνυμο ονοματεπώνυμο nom nombre nome"
)
RECORD = _set(
    "id ids identifier identification ident uid uuid guid record case sample specimen accession serial row index "
    "barcode encounter unnamed δείγμα δείγματος"
)
NUMBER = _set(
    "no nr num number n # code key study unique medical first last full αριθμός αρ α μ κωδικός κωδ numero nummer "
    "código номер de del du do"
)
CATEGORY = _set(
    "hospital site centre center clinic ward unit department dept region country state city county district zip "
    "postcode postal doctor physician surgeon provider nurse batch plate scanner device diagnosis icd drug medication "
    "treatment procedure type category group stage tnm occupation job nationality gene mutation allele hla visit "
    "νοσοκομείο κέντρο κλινική περιοχή πόλη νομός ιατρός διάγνωση επάγγελμα φάρμακο επίσκεψη "
    "klinik zentrum hôpital centro"
)
MEASUREMENT = _set(
    "age weight height bmi dose score count time duration day days week weeks month months year years hour hours "
    "minutes size volume area length level rate pressure bp sbp dbp hr pulse glucose cholesterol chol "
    "platelet thrombocytes leukocytes erythrocytes rbc copies load αιμοπετάλια λευκά ερυθρά "
    "platelets plt wbc income salary cost price amount total mean percent kg cm mm mg ml ηλικία βάρος ύψος δόση ημέρες "
    "μήνες έτος έτη πίεση alter gewicht edad peso âge poids età"
)
TRAIT = _set("sex gender φύλο geschlecht sexe sexo sesso visit site centre center hospital")
DATE = _set("date dob dt datetime timestamp birthdate ημερομηνία ημ datum fecha")
DURATION = _set("days since until ημέρες")
REMARK = _set("note notes comment comments remark remarks σχόλια σημειώσεις παρατηρήσεις")
# Alone, these may be a prothrombin time, a strong ion difference or a score.
_DOUBTFUL = _set("pt pat sid pid index case sample record row serial")


def names_person(name: str) -> bool:
    """patient, Subject No., ΑΜΚΑ or patientid, but not patient_age."""
    parts = _parts(name)
    return bool(parts & PERSON) and parts <= PERSON | RECORD | NUMBER


def names_identifier(name: str) -> bool:
    """The above, and id, Case # or lesion_id."""
    parts = _parts(name)
    if "id" in parts:
        return not parts & MEASUREMENT
    return bool(parts & (PERSON | RECORD)) and parts <= PERSON | RECORD | NUMBER


def is_doubtful(name: str) -> bool:
    """Whether a name that suggests an identifier has another common meaning."""
    parts = words(name)
    return len(parts) == 1 and parts[0] in _DOUBTFUL and "#" not in name


def names_number(name: str) -> bool:
    """No., Code or Κωδικός, with nothing to say of what."""
    parts = _parts(name)
    return bool(parts) and parts <= NUMBER


def mentions(name: str, vocabulary: frozenset[str]) -> bool:
    """Whether any word of the name is in the vocabulary."""
    return not vocabulary.isdisjoint(words(name))


def _parts(name: str) -> set[str]:
    parts: set[str] = set()
    if re.fullmatch(r"[A-Za-z]+\d+", name):
        # Genes are called ID1 and PID1.
        return parts
    for word in words(name):
        ending = next((e for e in ("id", "no", "nr", "number", "nummer", "code") if word.endswith(e)), "")
        stem = word.removesuffix(ending)
        parts |= {stem, ending} if ending and (stem in PERSON or stem in RECORD) else {word}
    return parts
