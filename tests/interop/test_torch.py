import numpy as np
import pytest
import torch
from numpy.testing import assert_array_equal

import shapes
import xlfast
from xlfast import backends
from xlfast.search.operands import as_given, as_unit


@pytest.mark.parametrize("check", [as_given, as_unit])
@pytest.mark.parametrize("requires_grad", [False, True])
def test_a_float32_tensor_is_read_in_place(check, requires_grad):
    tensor = torch.ones(5, 8, requires_grad=requires_grad)
    assert check(backends.cpu_engine(), "x", tensor).rows.ctypes.data == tensor.data_ptr()


@pytest.mark.parametrize("dtype", [torch.float32, torch.float64, torch.float16, torch.bfloat16])
def test_tensors_in_give_tensors_out(dtype):
    x, y = (torch.tensor(np.asfortranarray(side), dtype=dtype, requires_grad=True) for side in shapes.pair(9, 300, 16))
    index = xlfast.Index(16)
    index.add(y)
    scores, indices = index.search(x, 4)
    assert (scores.dtype, indices.dtype) == (torch.float32, torch.int64)
    expected = (x.double() @ y.double().T).topk(4)
    assert torch.equal(indices, expected.indices)
    assert torch.allclose(scores.double(), expected.values, atol=1e-5)
    assert_array_equal(xlfast.topk(x, y, 4).indices, indices)
