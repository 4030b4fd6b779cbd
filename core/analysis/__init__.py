"""From stored measurements to answers: ranks, ties, premiums, budgets. Only `evidence` encodes text."""
