"""Where subsets are scored: in threads, in processes or on a Dask cluster."""
