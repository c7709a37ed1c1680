import pytest

from xlfast import _kernels, backends


@pytest.fixture(
    params=[(name, screening) for name in _kernels.kernel_names() for screening in ("ALWAYS", "NEVER")],
    ids=lambda path: f"{path[0]}-{'screened' if path[1] == 'ALWAYS' else 'brute'}",
)
def path(request, monkeypatch):
    """Sends searches of any size through each micro-kernel that this CPU has, screened and by brute force."""
    name, screening = request.param
    engine = _kernels.Engine(name, 3, getattr(_kernels.Screening, screening))
    monkeypatch.setattr(backends, "engine", lambda device: engine)
    return engine
