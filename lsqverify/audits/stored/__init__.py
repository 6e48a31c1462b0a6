"""Problems that come from files: counterexamples, baselines, exports and NIST's sets."""
