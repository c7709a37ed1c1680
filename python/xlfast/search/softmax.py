"""The normaliser of a softmax over a whole table."""

from typing import cast

import numpy as np
from numpy.typing import ArrayLike

from xlfast import backends
from xlfast.errors import InputError
from xlfast.search.operands import MAX_BIAS, Float32, as_given, require_rows, require_same_width, returned


def logsumexp(x: ArrayLike, y: ArrayLike, *, scale: float = 1.0, exact: bool = True, device: str = "auto") -> Float32:
    """Return ln sum_j exp(scale * x_i . y_j) for each row of `x` (n, d), over all rows of `y` (m, d).

    By default every term is computed in float32. With `exact=False` only the large terms are, and the rest come
    from the int8 screen: on unit vectors with `scale` up to 100, the result is then within about 0.01.
    """
    engine = backends.engine(device, x, y)
    queries, candidates = as_given(engine, "x", x), as_given(engine, "y", y)
    require_same_width(queries, candidates)
    require_rows(y=candidates)
    if not len(queries.rows):
        return returned(engine, np.empty(0, np.float32), x, y)
    if not abs(scale) * max(1, queries.longest * candidates.longest) <= MAX_BIAS:
        raise InputError(f"scale must be finite and keep the exponents inside float32, not {scale}")
    return returned(engine, cast(Float32, engine.log_sum_exp(queries.rows, candidates.rows, scale, exact)), x, y)
