"""Chen, Sidky and Ferguson (2019): time-lagged autoencoders and SRVs."""
