"""Negative-selection density clustering (NSDC; Qiu, Shen, Wang and Wang)."""
