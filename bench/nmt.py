"""Time training beside plain OpenNMT-py, and decoding by each engine.

python bench/nmt.py train TRAIN.fr TRAIN.en --embeddings aligned/
python bench/nmt.py decode TEST.fr TEST.en --model model/
"""

import argparse
import json
import re
import sys
import tempfile
from functools import partial
from pathlib import Path
from unittest.mock import patch

import xlfast
from xlfast import nmt
from xlfast.backends import thread_count
from xlfast.bench.timing import Timed, run
from xlfast.corpus.lines import block_of, lines_of
from xlfast.evaluation.bleu import bleu
from xlfast.nmt.model_file import Model
from xlfast.nmt.runtime import opennmt, torch_device
from xlfast.nmt.tables import SPECIALS

DEV_PAIRS = 50


def plain_opennmt_rate(model, texts, steps, work):
    """Run `onmt_train` on the same pieces, model and batch size; return its target tokens a second when warm."""
    with opennmt():
        from xlfast.nmt.network import chosen_options

    (work / "codes").write_bytes(model.codes or b"")
    for name, text, form, tokens in zip(("src", "tgt"), texts, model.forms, model.tokens, strict=True):
        lines = form.set_case(form.tokenise(lines_of(text.read_bytes())))
        (work / name).write_bytes(
            block_of(xlfast.Segmenter(work / "codes", tokens).segment(lines) if model.codes else lines)
        )
        (work / f"{name}.vocab").write_bytes(block_of(tokens[len(SPECIALS) :]))
    config = chosen_options(model.settings, torch_device("cpu")) | {
        "data": {"corpus_1": {"path_src": "src", "path_tgt": "tgt"}},
        **{f"{side}_vocab": f"{side}.vocab" for side in ("src", "tgt")},
        **{f"{side}_vocab_size": model.settings.vocabulary for side in ("src", "tgt")},
        "label_smoothing": model.settings.label_smoothing,
        "learning_rate": 0.0005,
        "batch_type": "tokens",
        "batch_size": model.settings.batch_tokens,
        "normalization": "tokens",
        "bucket_size": len(lines),
        "num_workers": 0,
        "train_steps": 2 * steps,
        "report_every": steps,
    }
    (work / "config.yaml").write_text(json.dumps(config))
    program = f"import torch; torch.set_num_threads({thread_count()}); from onmt.bin.train import main; main()"
    log = run(sys.executable, "-c", program, "-config", "config.yaml", cwd=work).output
    return float(re.findall(r"/ *(\d+) tok/s", log)[-1])


def train(arguments, work):
    dev = [work / f"dev.{path.name}" for path in arguments.texts]
    for path, copy in zip(arguments.texts, dev, strict=True):
        copy.write_bytes(block_of(lines_of(path.read_bytes())[:DEV_PAIRS]))
    rates = {}
    for name, joint in (("xlfast", 0.0), ("xlfast, joint objective", 1.0)):
        settings = nmt.preset(steps=2 * arguments.steps, validate_every=arguments.steps, joint=joint)
        record = nmt.train(
            arguments.texts, dev, work / name, embeddings=arguments.embeddings, settings=settings, device="cpu"
        )
        rates[name] = record["validations"][-1]["tokens"] / record["validations"][-1]["seconds"]
    peer = plain_opennmt_rate(Model.load(work / "xlfast"), arguments.texts, arguments.steps, work)
    for name, rate in {"OpenNMT-py": peer, **rates}.items():
        print(f"| {name} | {rate:,.0f} tokens/s | {rate / peer:.2f}x |")


def decode(arguments, work):
    source, reference = (lines_of(path.read_bytes()) for path in arguments.texts)
    for name, has_ctranslate2 in (("CTranslate2", True), ("OpenNMT-py", False)):
        with patch("xlfast.nmt.translation._can_import_ctranslate2", return_value=has_ctranslate2):
            translator = nmt.Translator(arguments.model, device="cpu")
        timed = Timed(partial(translator.translate, source))
        print(f"| {name} | {timed.seconds[0]:.1f} s | BLEU {bleu(timed.result, reference):.2f} |")


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("job", choices=["train", "decode"])
    parser.add_argument("texts", nargs=2, type=Path)
    parser.add_argument("--embeddings")
    parser.add_argument("--model")
    parser.add_argument("--steps", type=int, default=40)
    parser.add_argument("--threads", type=int)
    chosen = parser.parse_args()
    with tempfile.TemporaryDirectory() as folder, xlfast.using(threads=chosen.threads):
        {"train": train, "decode": decode}[chosen.job](chosen, Path(folder))
