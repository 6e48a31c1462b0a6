import pytest

from lsqverify.exact import blas


@pytest.fixture(params=["whole", "in tiles"])
def either_kernel(request, monkeypatch):
    """Both ways to call BLAS, whichever this processor would get."""
    monkeypatch.setattr(blas, "has_direct_kernel", lambda: request.param == "in tiles")
