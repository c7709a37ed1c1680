"""Parallel text as a model reads it, prepared as its vectors' text was."""

import warnings
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

from xlfast.corpus.accents import usual_accents
from xlfast.corpus.casing import Truecaser, check_case
from xlfast.corpus.cleaning import Limits
from xlfast.corpus.forms import TextForm
from xlfast.corpus.languages import UNDETERMINED, check_order, language_code, language_in_name, language_of
from xlfast.corpus.preparation import Preparation, prepare_parallel
from xlfast.corpus.subwords import PIECE_MARK, learn_subwords
from xlfast.errors import InputError, XlfastWarning
from xlfast.io import Embeddings, StrPath
from xlfast.mapping.alignment import SIDES
from xlfast.nmt.settings import Settings
from xlfast.workflow.text_record import TextRecord

_WORDS_INSPECTED = 5000


@dataclass(frozen=True)
class Recipe:
    """How to prepare text. A truecasing model that is missing is learned from the training text."""

    languages: list[str]
    case: str
    truecase_models: Sequence[StrPath | None]
    codes: StrPath | None
    learns_codes: bool = False


def recorded_recipe(record: TextRecord, train: Sequence[StrPath], langs: Sequence[str | None]) -> tuple[Recipe, bool]:
    """Return a pipeline's recipe, and whether the model translates from the pipeline's target to its source."""
    if UNDETERMINED in record.languages:  # Tokens must be cut as the vectors' were, whatever the language is.
        return Recipe(record.languages, record.case, record.truecase_models, record.codes), False
    wanted = [language_code(lang) if lang else language_in_name(path) for path, lang in zip(train, langs, strict=True)]
    for step in (1, -1):
        languages = record.languages[::step]
        if all(code in (None, recorded) for code, recorded in zip(wanted, languages, strict=True)):
            return Recipe(languages, record.case, record.truecase_models[::step], record.codes), step < 0
    raise InputError(f"the pipeline is for {'-'.join(record.languages)}, but the text is {wanted[0]}-{wanted[1]}")


def given_recipe(
    train: Sequence[StrPath],
    langs: Sequence[str | None],
    vectors: Sequence[Embeddings],
    case: str | None,
    truecase_models: Sequence[StrPath | None],
    codes: StrPath | None,
) -> Recipe:
    """Return the recipe that the options spell out. The case, if not given, is the one that fits the vectors."""
    words = [word for table in vectors for word in table.words[:_WORDS_INSPECTED]]
    if codes is None and sum(word.endswith(PIECE_MARK) for word in words) > len(words) / 100:
        raise InputError("these vectors are of subword pieces; give the codes that made them with --codes")
    if case is None and (any(truecase_models) or not vectors):
        case = "true"
    elif case is None:
        case = "keep" if sum(word != word.lower() for word in words) > len(words) / 100 else "lower"
    check_case(case)
    languages = list(map(language_of, train, langs))
    return Recipe(languages, case, truecase_models, codes, learns_codes=codes is None and not vectors)


@dataclass(frozen=True)
class PreparedText:
    """Files of tokens, not yet segmented, and all that is needed to prepare more text alike."""

    train: list[Path]
    dev: list[Path]
    forms: list[TextForm]
    codes: Path | None
    cleaning: Preparation


def prepare_text(
    train: Sequence[StrPath],
    dev: Sequence[StrPath],
    recipe: Recipe,
    vectors: Sequence[Embeddings],
    settings: Settings,
    work: Path,
    encoding: str,
) -> PreparedText:
    """Tokenise and clean the training and dev pairs into the folder `work`, with the accents of the vectors."""
    for pair in (train, dev):
        check_order(pair, recipe.languages)
    for path in filter(None, (*dev, recipe.codes, *recipe.truecase_models)):
        if path != "-":
            Path(path).stat()  # A mistyped name should not wait for the training text.
    casings = [given or work / f"{side}.truecase" for side, given in zip(SIDES, recipe.truecase_models, strict=True)]

    accents = [usual_accents(table.words[:_WORDS_INSPECTED]) or "composed" for table in vectors]

    def prepare(raw: Sequence[StrPath], name: str) -> tuple[list[Path], Preparation]:
        outs = [work / f"{name}.{side}" for side in SIDES]
        known = [path if Path(path).exists() or path in recipe.truecase_models else None for path in casings]
        cleaning = prepare_parallel(
            raw,
            outs,
            langs=recipe.languages,
            case=recipe.case,
            limits=Limits(max_tokens=settings.max_tokens),
            truecase_models=known if recipe.case == "true" else None,
            save_truecase_models=[None if model else path for model, path in zip(known, casings, strict=True)],
            accents=accents or ["composed", "composed"],
            encoding=encoding,
        )
        if not cleaning.kept:
            raise InputError(f"{raw[0]} and {raw[1]} hold no usable pair ({cleaning})")
        return outs, cleaning

    train_files, cleaning = prepare(train, "train")
    dev_files, _ = prepare(dev, "dev")
    codes: Path | None = work / "codes"
    if recipe.codes is not None:
        codes = Path(recipe.codes)
    elif recipe.learns_codes and settings.merges:
        with warnings.catch_warnings():
            warnings.simplefilter("ignore", XlfastWarning)  # A small text may have fewer merges.
            learn_subwords(train_files, work / "codes", size=settings.merges)
    else:
        codes = None
    forms = [
        TextForm(lang, recipe.case, Truecaser.load(path)) for lang, path in zip(recipe.languages, casings, strict=True)
    ]
    return PreparedText(train_files, dev_files, forms, codes, cleaning)
