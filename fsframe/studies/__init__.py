"""Work that takes many searches or scores: a validated search, a comparison and a tuning run."""
