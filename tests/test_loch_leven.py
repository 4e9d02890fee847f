import runpy
from pathlib import Path

import numpy as np

EXAMPLE = Path(__file__).parent.parent / "examples/loch_leven.py"


def test_the_example_gives_the_figures_of_an_independent_implementation(shared, capsys):
    transfers, tests = runpy.run_path(str(EXAMPLE))["main"](shared / "data/loch_leven/samples.csv")
    printed = capsys.readouterr().out
    np.testing.assert_allclose(transfers[2]["drivers joined up"], [3.94, -0.16, -0.11, 0.58], atol=0.01)
    np.testing.assert_allclose(transfers[3]["all imputed"][0], 0.107, atol=0.003)
    no_effect = tests[tests["hypothesis"] == "no effect"].set_index("model")
    np.testing.assert_allclose(no_effect.loc[15, "p_f"], [0.009, 0.491, 0.061, 0.004], atol=0.001)
    np.testing.assert_allclose(no_effect.loc[8, "p_f"].iloc[-1], 0.33, atol=0.01)
    assert no_effect.loc[17, "flag"].iloc[-1] == "negative F"
    assert "paper 0.45, published 0.46" in printed
    assert "calibrated 1.37 0.23 0.44 0.93 2.00 0.65" in printed
    assert "Model 8, s(lag(log(daphnia), 1))" in printed.split("What does not reproduce")[1]
