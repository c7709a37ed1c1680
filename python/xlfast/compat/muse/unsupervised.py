"""MUSE's unsupervised.py."""

import argparse
import logging
import secrets
import time

from xlfast.compat.muse._criterion import CRITERION
from xlfast.compat.muse._experiment import boolean, open_experiment
from xlfast.compat.muse._trainer import Trainer, checked_rule, trainer_parser
from xlfast.mapping.adversarial.game import Game, find_device
from xlfast.mapping.adversarial.rules import Rate, Rules

# Each flag, the field of `Rules` that it sets, and what it means.
_RULE_FLAGS = (
    ("map_id_init", "identity_start", "start from the identity"),
    ("map_beta", "orthogonality", "strength of the pull towards a rotation"),
    ("dis_layers", "layers", "hidden layers of the discriminator"),
    ("dis_hid_dim", "hidden", "their width"),
    ("dis_dropout", "dropout", "their dropout"),
    ("dis_input_dropout", "input_dropout", "dropout of its input"),
    ("dis_steps", "discriminator_steps", "its updates for each of the map's"),
    ("dis_lambda", "loss_weight", "weight of the map's loss"),
    ("dis_most_frequent", "frequent", "words that batches come from; 0 is all"),
    ("dis_smooth", "smoothing", "label smoothing"),
    ("dis_clip_weights", "clip", "bound on its parameters; 0 is none"),
    ("n_epochs", "epochs", "number of epochs"),
    ("epoch_size", "epoch_size", "words in an epoch"),
    ("batch_size", "batch", "words of each language in a batch"),
    ("map_optimizer", "map_optimiser", "name,key=value,..."),
    ("dis_optimizer", "discriminator_optimiser", "name,key=value,..."),
    ("lr_decay", "decay", "multiplies the map's rate after each epoch, under SGD"),
    ("min_lr", "min_rate", "the rate at which training stops"),
    ("lr_shrink", "shrink", "multiplies the rate when the criterion falls"),
)
_WORDS_PER_LINE = 500


def main(arguments: list[str]) -> None:
    flags = _parser().parse_args(arguments)
    rule = checked_rule(flags)
    chosen = {field: getattr(flags, flag) for flag, field, _ in _RULE_FLAGS}
    rules = Rules(**chosen, torch_device="cuda" if flags.cuda else "cpu")
    find_device(rules.torch_device)

    with open_experiment(flags) as experiment:
        log = experiment.log
        trainer = Trainer(experiment, rule)
        seed = flags.seed if flags.seed >= 0 else secrets.randbits(63)
        game = Game(trainer.source.vectors, trainer.target.vectors, rules, seed)
        if flags.adversarial:
            log.info("----> ADVERSARIAL TRAINING <----\n\n")
            _train(game, trainer, log)
        if flags.n_refinement > 0:
            log.info("----> ITERATIVE PROCRUSTES REFINEMENT <----\n\n")
            space = trainer.best(game.w)
            for number in range(flags.n_refinement):
                log.info("Starting refinement iteration %i...", number)
                space = trainer.refined(space)
                trainer.conclude(space, {"n_iter": number} | trainer.evaluate(space))
                log.info("End of refinement iteration %i.\n\n", number)
        trainer.finish(game.w)


def _parser() -> argparse.ArgumentParser:
    parser = trainer_parser("unsupervised", "Train a map adversarially, and refine it.", build="S2T", max_rank=15_000)
    parser.add_argument("--adversarial", type=boolean, default=True, help="false goes straight to refinement")
    for flag, field, meaning in _RULE_FLAGS:
        default = getattr(Rules, field)
        kind = boolean if isinstance(default, bool) else type(default)
        parser.add_argument(f"--{flag}", type=kind, default=default, help=meaning)
    return parser


def _train(game: Game, trainer: Trainer, log: logging.Logger) -> None:
    rules, optimiser = game.rules, game.map_optimiser
    rate = Rate(optimiser.rate)
    for epoch in range(rules.epochs):
        log.info("Starting adversarial training epoch %i...", epoch)
        _play_epoch(game, epoch, log)
        space = trainer.space(game.w)
        results = {"n_epoch": epoch} | trainer.evaluate(space) | _log_predictions(game, log)
        trainer.conclude(space, results)
        log.info("End of epoch %i.\n\n", epoch)
        if not optimiser.is_sgd:
            continue
        rate = _next_rate(rate, rules, results[CRITERION], trainer.record, log)
        optimiser.rate = rate.value
        if rate.value < rules.min_rate:
            log.info("Learning rate < 1e-6. BREAK.")
            break


def _play_epoch(game: Game, epoch: int, log: logging.Logger) -> None:
    rules = game.rules
    played = 0
    for last in range(rules.rounds):
        prints = last * rules.batch % _WORDS_PER_LINE == 0
        if prints or last == rules.rounds - 1:
            started, count = time.perf_counter(), last + 1 - played
            loss = game.play(epoch * rules.rounds + played, count)
            played += count
            if prints:
                speed = 2 * rules.batch * count / (time.perf_counter() - started)
                log.info("%06i - Discriminator loss: %.4f - %i samples/s", last * rules.batch, loss, speed)


def _log_predictions(game: Game, log: logging.Logger) -> dict[str, float]:
    source, target = game.predictions()
    source_right, target_right = source >= 0.5, target < 0.5
    accuracy = float(source_right.sum() + target_right.sum()) / (len(source) + len(target))
    log.info("Discriminator source / target predictions: %.5f / %.5f", source.mean(), target.mean())
    log.info(
        "Discriminator source / target / global accuracy: %.5f / %.5f / %.5f",
        source_right.mean(),
        target_right.mean(),
        accuracy,
    )
    return {"dis_accu": accuracy, "dis_src_pred": float(source.mean()), "dis_tgt_pred": float(target.mean())}


def _next_rate(rate: Rate, rules: Rules, score: float, record: float, log: logging.Logger) -> Rate:
    decayed = rate.decayed(rules)
    if decayed.value < rate.value:
        log.info("Decreasing learning rate: %.8f -> %.8f", rate.value, decayed.value)
    if score >= record or rules.shrink == 1:
        return decayed
    log.info("Validation metric is smaller than the best: %.5f vs %.5f", score, record)
    shrunk = decayed.after_miss(rules)
    if shrunk.value < decayed.value:
        log.info("Shrinking the learning rate: %.5f -> %.5f", decayed.value, shrunk.value)
    return shrunk
