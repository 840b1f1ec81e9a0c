import pytest

from tests.compiler.pipeline.vpto.addresses.scopes import ABSORB, ALL, POST_UPDATE, SPLIT
from tests.random_addresses import RandomKernel
from tests.support import compiled, printed


@pytest.mark.parametrize("passes", [[SPLIT], [ABSORB], [POST_UPDATE], ALL], ids=" ".join)
def test_no_address_changes(passes):
    changed = 0
    for made in map(RandomKernel, range(12)):
        after = compiled(made.text, "a5", passes=passes)
        made.assert_same_addresses(after)
        changed += after != printed(made.text, "a5")
    assert changed >= 3
