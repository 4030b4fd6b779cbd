"""From stored measurements to answers: ranks, ties, premiums, budgets."""
