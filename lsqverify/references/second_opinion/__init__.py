"""The same problems solved in plain mpmath, which shares no numerics with the kernel."""
