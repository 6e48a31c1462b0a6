"""The linear regression sets of NIST's Statistical Reference Datasets."""
