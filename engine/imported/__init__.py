"""Other recognisers' output as runs: scored, rescored, and combined with any other run."""
