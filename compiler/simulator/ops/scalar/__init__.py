"""The scalar `pto` ops that are not rewritten to standard ones before a run."""
