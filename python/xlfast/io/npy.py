"""NumPy's .npy files, where NumPy's own calls are not safe enough."""

import io
import math
from typing import IO, Any

import numpy as np
from numpy.typing import NDArray

from xlfast.io.inputs import StrPath
from xlfast.io.outputs import atomic_output

_MAX_HEADER = 10_012  # NumPy's own limit, which it checks only after reading a header of any length.


def stored_size(file: IO[bytes]) -> int:
    """Return the size that a file must have, by its header. A ValueError says that it has none."""
    start = io.BytesIO(file.read(_MAX_HEADER))
    try:
        is_first_version = np.lib.format.read_magic(start) == (1, 0)
        read = np.lib.format.read_array_header_1_0 if is_first_version else np.lib.format.read_array_header_2_0
        shape, _, dtype = read(start)
    except Exception:  # The header is parsed as Python, which can raise nearly anything.
        raise ValueError("its header is damaged") from None
    if dtype.hasobject or min(shape, default=0) < 0:
        raise ValueError("it holds no plain array")
    return start.tell() + math.prod(shape) * int(dtype.itemsize)


def write_array(path: StrPath, array: NDArray[Any]) -> None:
    """Do as `numpy.save`, which on a full disk gives no cause or no error at all."""
    array = np.ascontiguousarray(array)
    with atomic_output(path) as file:
        np.lib.format.write_array_header_1_0(file, np.lib.format.header_data_from_array_1_0(array))
        file.write(array.data)
