"""Classical tests of one factor: of means, proportions and ranks."""
