"""CourtNet as pure functions. Equation numbers are the paper's."""
