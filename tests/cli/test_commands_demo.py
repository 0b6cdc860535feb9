import subprocess

from scripts.locations import ROOT


def test_the_demo_shows_all_three_commands(faro):
    shown = subprocess.check_output([ROOT / "examples/demo.sh"], text=True)
    for line in ("500004 total", "500005 total", "2026-01-01", "city,count,sum_amount,max_amount"):
        assert line in shown
