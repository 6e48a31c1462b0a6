"""Audits in other processes, which outlive a solver that hangs or crashes."""
