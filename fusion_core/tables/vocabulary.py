"""What the words in a column's name or a class label suggest. They are evidence, and the values have a say too."""

import re

from fusion_core.tables.coding import Coded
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
    "progressed progression recurrence recurred event case cases disease diseased sick ill abnormal patient high ναι "
    "θετικό θετικός θετική κακοήθης κακοήθεια υποτροπή θάνατος ασθενής ja oui sí sim да"
)
NEGATIVE = _set(
    "no n false negative neg absent benign alive living survived survivor control controls healthy normal none low "
    "remission censored όχι αρνητικό αρνητικός αρνητική καλοήθης υγιής φυσιολογικό ύφεση nein non não нет"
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
    "klinik zentrum hôpital centro plz postleitzahl birthplace"
)
MEASUREMENT = _set(
    "age weight height bmi dose score count time duration day days week weeks month months year years hour hours "
    "minutes size volume area length level rate pressure bp sbp dbp hr pulse glucose cholesterol chol "
    "platelet thrombocytes leukocytes erythrocytes rbc copies load αιμοπετάλια λευκά ερυθρά "
    "platelets plt wbc income salary cost price amount total mean percent kg cm mm mg ml ηλικία βάρος ύψος δόση ημέρες "
    "μήνες έτος έτη πίεση alter gewicht edad peso âge poids età"
)
TRAIT = _set(
    "sex gender φύλο geschlecht sexe sexo sesso ancestry race ethnicity ethnic visit site centre center hospital"
)
OF_A_PATIENT = _set(
    "patient patients age sex gender diagnosis disease tumor tumour bmi ηλικία φύλο alter geschlecht edad sexo âge sexe"
)
SEXES = ({"m", "f"}, {"m", "w"}, {"male", "female"}, {"man", "woman"}, {"männlich", "weiblich"}, {"homme", "femme"})
DATE = _set("date dob dt datetime timestamp birthdate ημερομηνία ημ datum fecha")
DURATION = _set("days since until ημέρες")
REMARK = _set("note notes comment comments remark remarks σχόλια σημειώσεις παρατηρήσεις")
PERSONAL_NAME = _set("name surname fullname όνομα επώνυμο ονοματεπώνυμο nom nombre nome")

DEATH = _set(
    "death deaths died dead deceased mortality survived survival alive tod verstorben gestorben décès décédé "
    "muerte fallecido óbito morte decesso exitus θάνατος θανάτου επιβίωση"
)
DEAD = DEATH - _set("survived survival alive επιβίωση")
# What a status says of a patient whose follow-up just stopped.
CENSORED = NEGATIVE | _set(
    "lost ltfu withdrawn withdrew dropout emigrated ongoing free well ned lebt lebend vivant vivo"
)
EVENT = _set(
    "event relapse relapsed recurrence recurred recur progression progressed readmission readmitted "
    "censor censored cens mace rezidiv progress ereignis récidive rechute recidiva recaída υποτροπή υποτροπής"
)
ENDPOINT = _set("os dss dfs pfs rfs efs mfs dmfs css pfi dfi ttp ttr tte")
# What a value says of a patient's fate.
FATE = DEATH | _set("living lebt lebend vivant vivo censored progressed progression recurred relapsed recurrence")
FOLLOW_UP = _set("follow followup fu fup surv survival futime seguimiento suivi παρακολούθηση παρακολούθησης")
TIME = _set("time times t duration zeit dauer temps durée délai tiempo tempo tijd czas χρόνος διάρκεια время")
# Words that put something before the outcome, or in somebody else.
EARLIER = _set(
    "prior previous prev pre past history hx baseline initial before since family familial father mother parent "
    "sibling spouse donor fetal risk score predicted expected vor vorherig früher seit anamnese familie antécédent "
    "previo previa ιστορικό προηγούμενη"
)
CENSORING_FLAG = _set("censor censored cens cnsr")
STATUS = _set("status delta")
# German and other names join their words.
_JOINED = {"nachbeob": "follow", "nachsorge": "follow", "beobachtungs": "follow", "uberleb": "survival", "todes": "tod"}
_JOINED |= {"sterbe": "tod", "rezidiv": "rezidiv", "progression": "progression"}
# Alone, these may be a prothrombin time, a strong ion difference or a score.
_DOUBTFUL = _set("pt pat sid pid index case sample record row serial")


def names_person(name: str) -> bool:
    """patient, Subject No., ΑΜΚΑ or patientid, but not patient_age."""
    parts = _parts(name)
    return bool(parts & PERSON) and parts <= PERSON | RECORD | NUMBER


def names_patient(name: str) -> bool:
    """The above, but not a person's own name, which many share."""
    return names_person(name) and not is_personal_name(name)


def is_personal_name(name: str) -> bool:
    """name, First name or Όνομα."""
    return names_person(name) and mentions(name, PERSONAL_NAME)


def meanings(name: str) -> set[str]:
    """A name's words, and those joined in them: Überlebenszeit has survival and time, and rfstime rfs and time."""
    # Genes are called OS9 and FUT2.
    found = set() if re.fullmatch(r"[A-Z]+\d+", name) else set(words(name))
    for word in [word for word in found if len(word) > 4]:
        found |= {meaning for part, meaning in _JOINED.items() if part in word}
        for ending in ("time", "zeit", "dauer", "days", "months"):
            found |= {ending, word.removesuffix(ending)} - {""} if word.endswith(ending) else set()
    return found


def tells_fate(column: Coded) -> bool:
    """Whether the values are words such as alive, deceased or progressed."""
    return column.distinct <= 6 and mentions(" ".join(column.levels), FATE)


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


def resembles(name: str, vocabulary: frozenset[str]) -> bool:
    """Whether any word of the name begins with the same six letters as one in the vocabulary."""
    return any(word[:6] == known[:6] for word in words(name) for known in vocabulary)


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
