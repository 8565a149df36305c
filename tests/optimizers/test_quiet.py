import sys

from tqdm import tqdm

from refine.core.console import notice
from refine.optimizers.fit import _quiet


def test_an_optimizers_bars_and_prints_are_hidden_but_notices_and_warnings_are_not(capsys):
    with _quiet():
        for _ in tqdm(range(2), mininterval=0):
            print("a score")
            notice("ours")
        print("a warning", file=sys.stderr)
    assert capsys.readouterr() == ("", "ours\nours\na warning\n")
