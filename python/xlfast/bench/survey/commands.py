"""The commands to time, as programs.

In a command line, `{x.vec}` is a generated file, `{@map}` is the output of the case of that name, `{out}` is the
case's own, and `{width}` and `{steps}` are numbers. A peer's line follows the program that `running` gives it.
"""

from collections.abc import Mapping
from dataclasses import dataclass, field


@dataclass(frozen=True)
class Command:
    name: str
    line: str
    peers: Mapping[str, str] = field(default_factory=dict)
    calls: str = ""
    """The public functions that do its work, and so need no case of their own."""


_UNALIGNED, _ALIGNED = "{source.vec} {y.vec}", "{x.vec} {y.vec}"
_REFERENCES, _TOY = "{reference.fr} {reference.en}", "{toy.fr} {toy.en}"
_MAP = f"map_embeddings --supervised {{train.pairs}} {_UNALIGNED} {{out}} {{out}}.target"
_TRANSLATION = f"eval_translation {_ALIGNED} -d {{test.pairs}} --retrieval"
_SIMILARITY = "eval_similarity {x.vec} -i {rated.txt}"
_ANALOGY = "eval_analogy {x.vec} -i {questions.txt}"
_MUSE = "--src_lang fr --tgt_lang en --emb_dim {width} --dico_eval {test.pairs} --cuda false --exp_path {out}"
_MUSE_TRAINING = f"--src_emb {{source.vec}} --tgt_emb {{y.vec}} {_MUSE} --n_refinement 0"
_SMT = "dim=32 epochs=10 sample=0 phrases=150 held_out=100 candidates=10 rounds=1 sentences=600"


def _drop_in(peer: str, name: str, line: str) -> Command:
    return Command(f"{peer.lower()}-{name}", f"{peer.lower()} {line}", {peer: line})


COMMANDS = [
    Command("help", "--help"),
    Command("help-map", "map --help"),
    Command("info", "info"),
    Command("demo", "demo --words 1001 --width {width}"),
    Command("convert", "convert {x.vec} {out} --format binary", {"gensim": "convert {x.vec} {out}"}),
    Command("map", f"map {_UNALIGNED} --out {{out}}"),
    Command(
        "map-supervised",
        f"map {_UNALIGNED} -d {{train.pairs}} --method vecmap --lexicon 0 --out {{out}}",
        {"VecMap": _MAP},
    ),
    Command(
        "map-cutoff", f"map {_UNALIGNED} -d {{toy.pairs}} --method procrustes --cutoff 1000 --lexicon 0 --out {{out}}"
    ),
    Command("apply", "apply {@map-cutoff} {source.vec} --out {out}"),
    Command("lexicon", f"lexicon {_ALIGNED} --out {{out}}"),
    Command("lookup", "lookup {@map} be cé dibe", calls="lookup"),
    Command(
        "translate",
        "translate {@map} {raw.fr} --langs fr en --out {out}",
        calls="smt.translate_words smt.WordTranslator",
    ),
    Command("plot", "plot {@map} --out {out}"),
    Command(
        "evaluate-translation", f"evaluate translation {_ALIGNED} -d {{test.pairs}}", {"VecMap": f"{_TRANSLATION} csls"}
    ),
    Command("evaluate-similarity", "evaluate similarity {x.vec} --pairs {rated.txt}", {"VecMap": _SIMILARITY}),
    Command("evaluate-analogy", "evaluate analogy {x.vec} --questions {questions.txt}", {"VecMap": _ANALOGY}),
    Command("evaluate-sentences", f"evaluate sentences {_ALIGNED} --text {_REFERENCES}"),
    Command(
        "evaluate-transfer",
        f"evaluate transfer {_ALIGNED} --train {{reference.fr}} {{labels.txt}} --test {{good.en}} {{labels.txt}}",
    ),
    Command("search", "search {x.npy} {y.npy} --out {out}", {"faiss": "search {x.npy} {y.npy} {out} 10"}),
    Command(
        "mine",
        "mine {words.fr} {words.en} --src-embeddings {x.npy} --trg-embeddings {y.npy} --out {out}",
        {"faiss": "search_both {x.npy} {y.npy} {out} 4"},
    ),
    Command("prepare", "prepare {raw.fr} --out {out}", {"sacremoses": "tokenise {raw.fr} {out} fr"}, "prepare"),
    Command("prepare-parallel", "prepare {raw.fr} {raw.en} --case true --out {out}", calls="prepare_parallel"),
    Command(
        "restore",
        "restore {@prepare} --lang fr --out {out}",
        {"sacremoses": "detokenise {@prepare} {out} fr"},
        "restore",
    ),
    Command(
        "bpe-learn",
        "bpe learn {tokens.fr} --merges 500 --out {out}",
        {"fastBPE": "learnbpe 500 {tokens.fr}"},
        "learn_subwords",
    ),
    Command(
        "bpe-learn-unigram",
        "bpe learn {tokens.fr} --method unigram --pieces 200 --out {out}",
        {"sentencepiece": "unigram {tokens.fr} {out} 200"},
    ),
    Command(
        "bpe-apply",
        "bpe apply {tokens.fr} --codes {@bpe-learn} --out {out}",
        {"fastBPE": "applybpe {out} {tokens.fr} {@bpe-learn}"},
        "apply_subwords",
    ),
    Command("bpe-vocab", "bpe vocab {tokens.fr} --out {out}", {"fastBPE": "getvocab {tokens.fr}"}),
    Command(
        "bpe-undo", "bpe undo {@bpe-apply} --out {out}", {"sed": r"-E s/@@\x20|@@$//g {@bpe-apply}"}, "undo_subwords"
    ),
    Command(
        "phrases-merge",
        "phrases merge {tokens.fr} --out {out}",
        {"gensim": "merge_phrases {tokens.fr} {out}"},
        "merge_phrases",
    ),
    Command("phrases-list", "phrases list {tokens.fr} --out {out}", calls="frequent_phrases"),
    Command("phrases-average", "phrases average {x.vec} --phrases {phrases.txt} --out {out}", calls="average_phrases"),
    Command(
        "embed", "embed {tokens.fr} --epochs 2 --out {out}", {"gensim": "word2vec {tokens.fr} {out} 2"}, calls="embed"
    ),
    Command(
        "embed-joint", "embed {tokens.fr} {tokens.en} --joint --epochs 1 --out {out} --out {out}.en", {}, "embed_joint"
    ),
    Command("embed-phrases", "embed {tokens.fr} --phrases {phrases.txt} --epochs 1 --out {out}", {}, "embed_phrases"),
    Command("pipeline", f"pipeline {_TOY} --dim 32 --sample 0 --epochs 10 --out {{out}}", calls="pipeline"),
    Command(
        "score",
        "score {good.en} -r {reference.en}",
        {"sacrebleu": "{reference.en} -i {good.en} -m bleu chrf --confidence"},
    ),
    Command(
        "score-paired",
        "score {good.en} {bad.en} -r {reference.en}",
        {"sacrebleu": "{reference.en} -i {good.en} {bad.en} -m bleu chrf --paired-bs -f text"},
        "compare_systems",
    ),
    Command("smt-train", f"smt train {_TOY} --set {' --set '.join(_SMT.split())} --out {{out}}", calls="smt.train"),
    Command(
        "smt-translate", "smt translate {@smt-train} {toy-train.fr} --out {out}", calls="smt.translate smt.Translator"
    ),
    Command("smt-score", "smt score {@smt-train} {toy-test.fr} {toy-test.en}", calls="smt.score_stages"),
    Command("smt-export", "smt export {@smt-train} --out {out}", calls="smt.export"),
    Command(
        "nmt-train",
        "nmt train --train {toy-train.fr} {toy-train.en} --dev {toy-test.fr} {toy-test.en} --embeddings {@pipeline} "
        "--steps {steps} --out {out}",
        calls="nmt.train",
    ),
    Command(
        "nmt-translate", "nmt translate {@nmt-train} {toy-test.fr} --out {out}", calls="nmt.translate nmt.Translator"
    ),
    Command(
        "nmt-export",
        "nmt export --embeddings {x.vec} --embeddings {y.vec} --vocab {words.fr} {words.en} --out {out}",
        calls="nmt.export",
    ),
    Command("experiment", "experiment {study.toml} --out {out}", calls="study.experiment"),
    Command("experiment-dry-run", "experiment {study.toml} --dry-run", calls="study.study_cells"),
    _drop_in("VecMap", "map", _MAP),
    _drop_in("VecMap", "normalize", "normalize_embeddings unit center -i {x.vec} -o {out}"),
    _drop_in("VecMap", "translation", f"{_TRANSLATION} csls"),
    _drop_in("VecMap", "similarity", _SIMILARITY),
    _drop_in("VecMap", "analogy", _ANALOGY),
    _drop_in("MUSE", "evaluate", f"evaluate --src_emb {{x.vec}} --tgt_emb {{y.vec}} {_MUSE}"),
    _drop_in("MUSE", "supervised", f"supervised {_MUSE_TRAINING} --dico_train {{train.pairs}}"),
    _drop_in(
        "MUSE",
        "unsupervised",
        f"unsupervised {_MUSE_TRAINING} --n_epochs 1 --epoch_size 320 --dis_most_frequent 0 --max_vocab 5000 "
        "--dico_eval {toy.pairs}",
    ),
]
