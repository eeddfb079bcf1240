"""Jobs in other processes, or on Ray."""
