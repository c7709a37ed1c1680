"""From raw text to tokens: normalising, tokenising, casing and cleaning."""

from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from contextlib import closing
from dataclasses import dataclass
from functools import lru_cache, partial
from itertools import chain, zip_longest
from typing import BinaryIO

from xlfast.corpus.accents import Accents, with_accents
from xlfast.corpus.casing import CaseCounts, Truecaser, check_case
from xlfast.corpus.cleaning import Limits
from xlfast.corpus.languages import language_of
from xlfast.corpus.lines import BLOCK_BYTES, Blocks, as_paths, block_of, lines_of, read_blocks
from xlfast.corpus.processes import map_in_processes
from xlfast.corpus.tokeniser import Tokeniser
from xlfast.errors import InputError
from xlfast.io import StrPath, atomic_output, check_outputs, input_name
from xlfast.io.outputs import outputs_together
from xlfast.io.scratch import scratch_file

_tokeniser = lru_cache(maxsize=2)(Tokeniser)


@dataclass(frozen=True)
class Preparation:
    """What `prepare` did. `dropped` counts lines, or pairs of lines, by their first fault."""

    languages: list[str]
    read: int
    kept: int
    dropped: dict[str, int]

    def __str__(self) -> str:
        unit = "lines" if len(self.languages) == 1 else "pairs"
        kept = f"{'-'.join(self.languages)}: kept {self.kept:,} of {self.read:,} {unit}"
        reasons = ", ".join(f"{count:,} {reason}" for reason, count in self.dropped.items())
        return f"{kept}; dropped: {reasons}" if reasons else kept


def tokenise_block(lang: str, moses: dict[str, bool], lower: bool, block: bytes) -> bytes:
    lines = map(_tokeniser(lang, **moses), lines_of(block))
    return block_of(map(str.lower, lines) if lower else lines)


def _learn_and_set_case(blocks: Iterable[bytes], case: str, model_out: BinaryIO | None) -> Blocks:
    counts = CaseCounts()
    if case != "true":
        for block in blocks:
            counts.count(block)
            yield block.decode().lower().encode() if case == "lower" else block
        counts.finish(model_out)
        return
    with scratch_file() as waiting:
        for block in blocks:
            counts.count(block)
            waiting.write(block)
        truecaser = counts.finish(model_out)
        waiting.seek(0)
        while lines := waiting.readlines(BLOCK_BYTES):
            yield truecaser.truecase(b"".join(lines).decode()).encode()


def _prepared_blocks(
    source: StrPath,
    lang: str,
    case: str,
    model: StrPath | None,
    model_out: BinaryIO | None,
    accents: Accents | None,
    encoding: str,
    **moses: bool,
) -> Blocks:
    if model is not None and (case != "true" or model_out is not None):
        raise InputError("a truecasing model is applied only with case 'true', and none is then learned to be saved")
    truecaser = None if model is None else Truecaser.load(model)
    learning = model_out is not None or (case == "true" and model is None)
    tokenise = partial(tokenise_block, lang, moses, case == "lower" and not learning)
    raw = read_blocks(source, "preparing", encoding=encoding)
    if accents:
        raw = (with_accents(block.decode(), accents).encode() for block in raw)
    blocks = map_in_processes(tokenise, raw)
    if truecaser:
        return (truecaser.truecase(block.decode()).encode() for block in blocks)
    return _learn_and_set_case(blocks, case, model_out) if learning else blocks


def _write_aligned(
    sides: Sequence[Iterator[bytes]], sources: Sequence[StrPath], files: Sequence[BinaryIO], limits: Limits | None
) -> Counter[str | None]:
    """Write the sides line by line, and return the number of lines with each fault; None stands for those kept."""
    faults: Counter[str | None] = Counter()
    rows = zip_longest(*(chain.from_iterable(block.split(b"\n")[:-1] for block in side) for side in sides))
    for row in rows:
        if None in row:
            extra = Counter(side for late in chain([row], rows) for side, line in enumerate(late) if line is not None)
            counts = [f"{input_name(path)} has {faults.total() + extra[side]}" for side, path in enumerate(sources)]
            raise InputError(f"parallel files must have as many lines as each other, but {' and '.join(counts)}")
        fault = limits.fault(row) if limits else None
        faults[fault] += 1
        if fault is None:
            for file, line in zip(files, row, strict=True):
                file.write(line + b"\n")
    return faults


def prepare_parallel(
    sources: Sequence[StrPath],
    outs: Sequence[StrPath],
    *,
    langs: Sequence[str | None] | None = None,
    case: str = "keep",
    limits: Limits | None = Limits(),  # noqa: B008 (frozen)
    escape: bool = False,
    split_hyphens: bool = False,
    truecase_models: Sequence[StrPath | None] | None = None,
    save_truecase_models: Sequence[StrPath | None] | None = None,
    accents: Sequence[Accents | None] | None = None,
    encoding: str = "utf-8",
) -> Preparation:
    """Do as `prepare` for files whose lines are translations of each other. A pair stays or goes as a whole.

    Unequal numbers of lines are an error, and nothing is then written. `accents` recodes each file's.
    """
    check_case(case)
    sources = as_paths(sources)
    absent = [None] * len(sources)
    langs, models, model_outs = langs or absent, truecase_models or absent, save_truecase_models or absent
    for name, values in {"languages": langs, "outputs": outs, "models": models, "saved models": model_outs}.items():
        if len(values) != len(sources):
            raise InputError(f"{len(sources)} input files need as many {name}, not {len(values)}")
    check_outputs([*sources, *models], [*outs, *model_outs])
    codes, forms = list(map(language_of, sources, langs)), accents or absent

    with outputs_together() as stack:
        files = [stack.enter_context(atomic_output(path)) for path in outs]
        model_files = [stack.enter_context(atomic_output(path)) if path else None for path in model_outs]
        prepared = partial(_prepared_blocks, encoding=encoding, escape=escape, split_hyphens=split_hyphens)
        sides = [
            stack.enter_context(closing(prepared(source, code, case, model, model_out, form)))
            for source, code, model, model_out, form in zip(sources, codes, models, model_files, forms, strict=True)
        ]
        if len(sides) > 1 or limits:
            faults = _write_aligned(sides, sources, files, limits)
        else:
            faults = Counter()
            for block in sides[0]:
                files[0].write(block)
                faults[None] += block.count(b"\n")
    return Preparation(codes, faults.total(), faults[None], {fault: n for fault, n in faults.most_common() if fault})


def prepare(
    source: StrPath,
    out: StrPath,
    *,
    lang: str | None = None,
    case: str = "keep",
    limits: Limits | None = None,
    escape: bool = False,
    split_hyphens: bool = False,
    truecase_model: StrPath | None = None,
    save_truecase_model: StrPath | None = None,
    encoding: str = "utf-8",
) -> Preparation:
    """Normalise the punctuation of a text and tokenise it as Moses does, one line out for each line in.

    `lang` defaults to the code in the file's name. `case` is keep, lower or true; truecasing applies
    `truecase_model`, or else learns a model from this text. Lines outside `limits` are dropped. `escape` writes
    Moses's XML escapes, and `split_hyphens` turns `a-b` into `a @-@ b`. "-" is standard input or output.
    """
    return prepare_parallel(
        [source],
        [out],
        langs=[lang],
        case=case,
        limits=limits,
        escape=escape,
        split_hyphens=split_hyphens,
        truecase_models=[truecase_model],
        save_truecase_models=[save_truecase_model],
        encoding=encoding,
    )
