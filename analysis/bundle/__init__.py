"""The replication bundle: de-identified data, the protocol, an R script, and rebuilding from them."""
