"""What every mapping method is given, and what it returns."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import TYPE_CHECKING, Any

from xlfast.dense import Floats, Indices
from xlfast.mapping.checkpoints import Checkpoints

if TYPE_CHECKING:
    from xlfast.mapping.verdict import Judge

# One step of training: "stage", "iteration" and "objective", and any other plain figures.
Record = dict[str, Any]


@dataclass(frozen=True, eq=False)
class Problem:
    """Two normalised tables to align. Their sizes and widths may differ.

    Rows come most frequent first, up to the training cutoff; dictionary words from beyond it follow.
    """

    x: Floats
    z: Floats
    source_words: Sequence[str]
    target_words: Sequence[str]
    pairs: Indices | None = None
    """The user's dictionary as (source row, target row); never empty."""
    normalisation: tuple[str, ...] = ()
    """The steps that `x` and `z` have been through."""
    seed: int = 0
    spelling: bool = True
    """Whether the method may look at the words' forms."""
    fixed_target: bool = False
    """Whether the method must leave the target where it is, and so return no `target_map`."""
    device: str = "auto"
    checkpoints: Checkpoints = field(default_factory=Checkpoints)

    @property
    def dictionary(self) -> Indices:
        """`pairs`, for methods that are registered as needing them."""
        assert self.pairs is not None
        return self.pairs


@dataclass(frozen=True, eq=False)
class Solution:
    """The shared space is `x @ source_map` and `z @ target_map`, or `z` itself if there is no target map."""

    source_map: Floats
    target_map: Floats | None = None
    details: dict[str, Any] = field(default_factory=dict)
    """Plain values for the report."""
    history: list[Record] = field(default_factory=list)
    judge: "Judge | None" = None
    """Of the frequent words, if the method made one; the verdict reuses its work."""
