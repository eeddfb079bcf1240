import pytest
from serving import Site


@pytest.fixture
def site(tmp_path):
    with Site(tmp_path / "store") as one:
        yield one
